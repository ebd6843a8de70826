"""Compatibility with each released format version: a config, a claims file and an output directory.

The stored directories omit the figures and the report.
"""

import shutil

import pandas as pd
import pytest
from commands import ROOT, run_module
from stored_results import audit_directory

from rocdist.io.config_loader import load_study
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.results import read_table
from rocdist.study.training.classifiers import score_split

VERSION1_DIRECTORY = ROOT / "tests/data/version1"
STORED_DIRECTORIES = [VERSION1_DIRECTORY, ROOT / "tests/data/version2"]


def list_tables(directory):
    return sorted((directory / "results").rglob("*.csv"))


@pytest.fixture(params=STORED_DIRECTORIES, ids=lambda path: path.name)
def stored_directory(request):
    return request.param


def test_read_table_loads_all_rows_and_columns_of_stored_tables(stored_directory):
    paths = list_tables(stored_directory)
    assert len(paths) > 10
    for path in paths:
        expected, actual = pd.read_csv(path), read_table(path)
        assert (list(actual), len(actual)) == (list(expected), len(expected))
        numbers = actual.select_dtypes("number")
        pd.testing.assert_frame_equal(numbers, expected[list(numbers)], check_dtype=len(actual) > 0)


def test_audit_of_stored_tables_reproduces_stored_verdicts(stored_directory):
    study = load_study(stored_directory / "study.yaml")
    verdicts = audit_directory(study, stored_directory / "results").verdict
    expected = pd.read_csv(stored_directory / "results/audit/claims.csv").verdict
    assert verdicts.tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore:The default value of the parameter 'scoring'")
def test_classifiers_removed_from_scikit_learn_reproduce_stored_scores():
    study = load_study(VERSION1_DIRECTORY / "withdrawn.yaml")
    scores = score_split(
        fetch_and_prepare_dataset(study, "ward"), study.datasets["ward"], study.seed
    )
    expected = (
        pd.read_csv(VERSION1_DIRECTORY / "withdrawn_scores.csv").query("test == 1").iloc[:, 3:]
    )
    pd.testing.assert_frame_equal(scores.sort_index(), expected, atol=1e-6)


def test_run_in_stored_directory_preserves_tables_and_columns(stored_directory, tmp_path):
    shutil.copytree(stored_directory, tmp_path, dirs_exist_ok=True)
    run_module("rocdist", "run", "study.yaml", cwd=tmp_path)
    for path in list_tables(stored_directory):
        old_table = pd.read_csv(path)
        new_table = pd.read_csv(tmp_path / path.relative_to(stored_directory))
        assert list(new_table)[: old_table.shape[1]] == list(old_table), path
        # Under cross-validation, the ranking now evaluates a score on the classifiers' folds.
        columns = list(old_table.columns.intersection(["auc", "threshold", "verdict"]))
        if columns and path.stem != "ranking":
            pd.testing.assert_frame_equal(new_table[columns], old_table[columns])
