"""Builders of small synthetic studies for tests."""

from functools import partial

import numpy as np
import pandas as pd
import yaml
from stored_results import (
    load_results,
    write_tables,
)

from rocdist.io.config_loader import load_study
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.tabulate import tabulate_stage
from rocdist.study.training import scoring

OUTCOME = {"column": "status", "positive": "ill"}


def make_patients(row_count=120, seed=0):
    """Simulate binormal markers with mean shifts 2 (`strong`), 0.6 (`weak`) and -1 (`low`)."""
    rng = np.random.default_rng(seed)
    is_case = np.arange(row_count) % 3 == 0
    noise = rng.normal(size=(3, row_count))
    return pd.DataFrame(
        {
            "status": np.where(is_case, "ill", "well"),
            "strong": noise[0] + 2 * is_case,
            "weak": noise[1] + 0.6 * is_case,
            "low": noise[2] - is_case,
        }
    )


def write_study(directory, tables, datasets, **settings):
    """Write each of `tables` as NAME.csv and a config for `datasets`. Return the config's path."""
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)
    entries = {
        name: {"path": f"{name}.csv", "outcome": OUTCOME} | keys for name, keys in datasets.items()
    }
    config = directory / "study.yaml"
    config.write_text(yaml.safe_dump({"resamples": 99, "datasets": entries} | settings))
    return config


def build_scored_study(directory, table, dataset, **settings):
    """Return (scored data, study config, data set name) for a study of the single `table`."""
    study = load_study(write_study(directory, {"trial": table}, {"trial": dataset}, **settings))
    return (
        scoring.score_dataset(fetch_and_prepare_dataset(study, "trial"), study, "trial"),
        study,
        "trial",
    )


compute_estimate_tables = partial(tabulate_stage, "estimate")


def compute_test_table(scored, study, name):
    return tabulate_stage("test", scored, study, name)["tests"]


def compute_results(directory, scored, study, name):
    """Analyse the data set `name`, write its tables under `directory`, and return them reloaded."""
    tables = compute_estimate_tables(scored, study, name) | tabulate_stage(
        "test", scored, study, name
    )
    write_tables(tables, directory / "datasets" / name)
    return load_results(directory, study, name)
