"""A ten-row test table, and helpers that build and read a study with one data set."""

from pathlib import Path

import yaml

from rocdist.io.config_loader import load_study
from rocdist.study.check import fetch_and_prepare_dataset

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
CLEAN = (INPUTS / "clean.csv").read_text()
MARKER = [2.5, 0.4, 1.25, 1.25, 0.75, 10.5, 0.1, 3.0, 0.9, 0.35]
GRADE = [14, 9, 11, 10, 13, 21, 8, 10, 12, 7]
POOR = [True, False, False, True, False, True, False, False, True, False]


def build_small_study(directory, data, **keys):
    """Write and load a study of one data set, `trial`. `data` is a path, text or bytes."""
    if not isinstance(data, Path):
        content, data = data, directory / "trial.csv"
        data.write_bytes(content.encode() if isinstance(content, str) else content)
    entry = {"path": str(data), "outcome": {"column": "outcome", "positive": "Poor"}}
    if "features" not in keys:
        entry["scores"] = ["marker", "grade"]
    config = directory / "study.yaml"
    config.write_text(yaml.safe_dump({"datasets": {"trial": entry | keys}}, sort_keys=False))
    return load_study(config)


def read_small_dataset(directory, data, **keys):
    return fetch_and_prepare_dataset(build_small_study(directory, data, **keys), "trial")


def assert_matches_clean_csv(prepared):
    assert prepared.outcome.positive.tolist() == POOR
    assert prepared.scores.to_numpy().T.tolist() == [MARKER, GRADE]
