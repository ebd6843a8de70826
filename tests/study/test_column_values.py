"""Detection limits, sentinel codes, rows in no subgroup, unseen categories and disjoint rows."""

import json
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from studies import compute_results
from study.small_studies import build_small_study

from rocdist import curves
from rocdist.analyses.counts import CountSettings, count_rows
from rocdist.analyses.orders import format_score_range
from rocdist.data.feature_encoding import FeatureEncoding
from rocdist.data.thresholds import format_shortest_threshold
from rocdist.data.views import View
from rocdist.errors import StudyError
from rocdist.io.parquet import load_dataset, save_dataset
from rocdist.report import participants
from rocdist.study.check import check_study, fetch_and_prepare_dataset
from rocdist.study.template.builder import build_template
from rocdist.study.training import scoring

DATA = Path(__file__).parents[1] / "data" / "columns"
EXAMPLES = Path(__file__).parents[2] / "config" / "examples"
CLASSIFIER = {"scores": [], "features": ["x", "noise"], "classifiers": ["LR"]}


def make_study(directory, data, outcome="y", **keys):
    if isinstance(data, pd.DataFrame):
        data = data.to_csv(index=False)
    keys = {"outcome": {"column": outcome, "positive": 1}, "scores": ["x"]} | keys
    return build_small_study(directory, data, **keys)


def make_table(cells):
    noise = np.random.default_rng(0).normal(size=len(cells))
    return pd.DataFrame({"y": np.arange(len(cells)) % 2, "x": cells, "noise": noise})


def read_table(directory, data, **keys):
    return fetch_and_prepare_dataset(make_study(directory, data, **keys), "trial")


def compute_reloaded_results(directory, study):
    """Run the analyses of `study` after a Parquet round trip of its data set."""
    save_dataset(fetch_and_prepare_dataset(study, "trial"), directory / "prepared.parquet")
    scored = scoring.score_dataset(load_dataset(directory / "prepared.parquet"), study, "trial")
    return compute_results(directory / "results", scored, study, "trial")


def compute_row_counts(study):
    scored = scoring.score_dataset(fetch_and_prepare_dataset(study, "trial"), study, "trial")
    [counts] = count_rows(View(scored, study.datasets["trial"].marker_set), CountSettings())
    return counts


def test_censored_scores_are_ranked_and_counted(tmp_path):
    study = make_study(tmp_path, DATA / "detection-limits.csv", "ill", scores=["crp"])
    results = compute_reloaded_results(tmp_path, study)
    assert results.summary_rows["crp"]["auc"] == pytest.approx(28 / 36)
    assert 'crp was "<0.5" in 3 and ">50" in 2' in " ".join(
        participants.describe_exclusions(results)
    )
    measurements = {0.5, 1.2, 2.2, 3.4, 8.1, 12, 50}
    assert set(results.get_table("score_cdfs")["score"]) == measurements
    assert set(results.get_table("accuracy")["threshold"]) <= measurements | {-inf, inf}
    assert "kernel" not in set(results.get_table("curves")["method"])


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (["< 0,5", "0,5", "1,25", "NA"], {}, [-inf, 0.5, 1.25, np.nan]),
        (["<0.3", "<=0.5", "2", "≥9"], {}, [-inf, -inf, 2, inf]),
        (["<-2", "-2", "7", "\uff1e7"], {}, [-inf, -2, 7, inf]),
        (["<1%", "5%", "20%", "30%"], {}, [-inf, 0.05, 0.2, 0.3]),
        (["<9", "10", "9", "ND"], {"missing": [9, "ND"]}, [-inf, 10, np.nan, np.nan]),
        (["<1", "2", "3", ">5"], {"missing": ["<1"]}, [np.nan, 2, 3, inf]),
    ],
)
def test_detection_limit_notations_are_parsed_as_infinite(tmp_path, cells, keys, expected):
    scores = read_table(tmp_path, make_table(cells), **keys).scores["x"]
    np.testing.assert_array_equal(scores, expected)


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["<2", "1", "3", "4"], {}, '"x" .* "<2" in row 2.*against "1" in row 3'),
        (["1", "9", ">5", "4"], {}, '">5" in row 4.*against "9" in row 3'),
        (["<=1", "1", "3", "4"], {}, '"<=1" in row 2.*against "1" in row 3'),
        (["<1", "2", "3", "ND"], {}, '"ND" in row 5, where a number'),
        (["<1", "2", "3", "9999"], {}, "9999 in row 5.*missing-value code"),
        (["<50", ">=50", ">=50", "<50"], {}, "`levels`"),
        (["<1", "2", "3", "4"], {"scores": [{"column": "x", "thresholds": [0.5]}]}, "0.5.*<1 "),
        (["1", "2", "3", ">4"], {"scores": [{"column": "x", "thresholds": [5]}]}, "5.*>4 "),
        (["<.1", ".2", ".3", ".4"], {"scores": [{"column": "x", "risk": True}]}, "limit in row 2"),
    ],
)
def test_detection_limit_with_incompatible_value_or_setting_is_rejected(
    tmp_path, cells, keys, message
):
    with pytest.raises(StudyError, match=message):
        read_table(tmp_path, make_table(cells), **keys)


def test_detection_limit_is_validated_against_training_and_test_files(tmp_path):
    make_table(["<2", "5", "3", "4"]).to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(StudyError, match=r'"<2" in row 2 of test\.csv.*"1" in row 3 of trial'):
        read_table(tmp_path, make_table([6, 1, 3, 4]), test_file="test.csv")


@pytest.mark.parametrize(
    ("sign", "direction", "threshold", "ranges"),
    [
        (1, "higher", "0.5123", ["more than 7", "0.5123 to 7", "less than 0.5123"]),
        (-1, "lower", "-0.5123", ["less than -7", "-7 to -0.5123", "more than -0.5123"]),
    ],
)
def test_cutoffs_of_censored_score_are_within_measured_range(sign, direction, threshold, ranges):
    scores = sign * np.array([-inf, 0.5123, 7, inf])
    sample = curves.Sample.from_arrays([0, 1, 0, 1], scores, direction=direction)
    assert format_shortest_threshold(sample, scores[1]) == threshold
    assert [
        format_score_range(sample, stretch) for stretch in curves.ConcaveCurve(sample).stretches
    ] == ranges


@pytest.mark.parametrize(
    ("column", "code", "expected_auc"), [("base_excess", -999, 0.869), ("crp", 9999, 0.805)]
)
def test_sentinel_code_is_rejected_unless_declared(tmp_path, column, code, expected_auc):
    path = DATA / "missing-codes.csv"
    with pytest.raises(StudyError, match=rf'`missing: {{"{column}": \[{code}\]}}`'):
        read_table(tmp_path, path, scores=[column])
    table = pd.read_csv(path).query(f"{column} != {code}")
    assert roc_auc_score(table["y"], table[column]) == pytest.approx(expected_auc, abs=5e-4)
    for codes, rows in ([code], table), ([], pd.read_csv(path)):
        study = make_study(tmp_path, path, scores=[column], missing={column: codes})
        auc = check_study(study)["trial"].scores[0].auc
        assert auc == pytest.approx(roc_auc_score(rows["y"], rows[column]))


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([-3.5, 2, 8, -999.9], "-999.9"),
        ([-3.5, 2, 8, -99, 99999], "-99, 99999"),
        ([120, 135, 99, 160, 997, 998, 999], "997, 998, 999"),
        ([0, 1, 0, 1, 9, 9, 9], "9"),
        ([1, 2, 1, 2, 7, 9, 9, 9], "7, 9"),
        ([12, 30, 25, 888, 888, 888], "888"),
        ([*range(18, 86), *[99] * 12], "99"),
        ([*range(18, 86), *[-1] * 12], "-1"),
    ],
)
def test_conventional_sentinel_codes_are_detected(tmp_path, cells, codes):
    with pytest.raises(StudyError, match=rf'`missing: {{"x": \[{codes}\]}}`'):
        read_table(tmp_path, make_table(cells))


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param([*range(18, 86), 99], id="age"),
        pytest.param([88, 97, 98, 99] * 9, id="oxygen saturation"),
        pytest.param([*range(300, 999, 7), *[999] * 40], id="capped credit score"),
        pytest.param([6, 7, 8, 9] * 9, id="Gleason score"),
        pytest.param([1, 3, 9] * 9, id="dilution series"),
        pytest.param([0, 1, 2, 3] * 9 + [9], id="count"),
        pytest.param([-1, 0, 1] * 9, id="trend"),
        pytest.param([-1, 1, 1] * 9, id="sign"),
        pytest.param([-99, -80, -20, 45, 99], id="change in percent"),
    ],
)
def test_measurements_resembling_sentinel_codes_are_accepted(tmp_path, cells):
    assert read_table(tmp_path, make_table(cells)).scores["x"].tolist() == cells


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.csv")), ids=lambda path: path.name)
def test_examples_have_no_sentinel_codes(tmp_path, path):
    table = pd.read_csv(path).select_dtypes("number").add_prefix("x ")
    doubled = pd.concat([table.assign(y=0), table.assign(y=1)])
    scores = read_table(tmp_path, doubled, scores=list(table), subject="none").scores
    np.testing.assert_allclose(scores[: len(table)], table)


def test_rows_in_no_subgroup_are_counted_with_their_value(tmp_path):
    text = (DATA / "subgroup-named-na.csv").read_text() + "0,0.1,\n1,0.2,\n,0.3,NA\n"
    results = compute_reloaded_results(tmp_path, make_study(tmp_path, text, subgroups=["region"]))
    sizes = results.get_table("subgroups").set_index("group")["n"].to_dict()
    assert sizes == {"1.1": 40, "1.10": 40, "APAC": 40, "EU": 40}
    expected = 'region was "NA" in 40 and empty in 2'
    assert expected in " ".join(participants.describe_exclusions(results))


def test_decimal_categories_merge_only_across_files(tmp_path):
    make_table(["0.50", "1.0"] * 10).to_csv(tmp_path / "test.csv", index=False)
    keys = CLASSIFIER | {"categorical": ["x"], "allow": ["x", "copies"]}
    table = make_table(["0.5", "1", "2.1", "2.10"] * 10)
    feature = read_table(tmp_path, table, test_file="test.csv", **keys).features["x"]
    assert feature.value_counts().to_dict() == {"0.5": 20, "1": 20, "2.1": 10, "2.10": 10}


@pytest.mark.parametrize("split", ["test_file", "test_rows", "cross_validation"])
def test_frequent_unseen_categories_are_rejected(tmp_path, split):
    paths = [DATA / f"unseen-category-{part}.csv" for part in ("train", "test")]
    table = pd.concat(pd.read_csv(path).assign(part=path.stem) for path in paths)
    data, value = {
        "test_file": (paths[0], str(paths[1])),
        "test_rows": (table, {"column": "part", "value": paths[1].stem}),
        "cross_validation": (table, {"column": "part"}),
    }[split]
    message = r'"sex" has "Male" \(51\), "Female" \(49\) in .* training rows have "[FM]" \(\d+\), "'
    with pytest.raises(StudyError, match=message):
        read_table(tmp_path, data, **CLASSIFIER | {"features": ["sex", "nz"], split: value})


def test_rare_unseen_categories_are_counted_in_the_report(tmp_path):
    make_table(["a", "b", "b"] * 9 + ["new", "new", ""]).to_csv(tmp_path / "test.csv", index=False)
    study = make_study(
        tmp_path, make_table(["a", "a", "b"] * 20), **CLASSIFIER, test_file="test.csv"
    )
    exclusions = " ".join(
        participants.describe_exclusions(compute_reloaded_results(tmp_path, study))
    )
    assert 'x was "new" in 2 and empty in 1' in exclusions


def test_unseen_categories_are_counted_in_random_folds(tmp_path):
    table = make_table(["a", "a", "b"] * 20 + ["c", "d"])
    study = make_study(tmp_path, table, **CLASSIFIER, cross_validation={"folds": 4, "repeats": 2})
    assert json.loads(compute_row_counts(study).unseen_categories) == {"x": {"c": 1, "d": 1}}


@pytest.mark.parametrize("is_fixed", [False, True])
def test_feature_with_many_rare_categories_is_accepted(tmp_path, is_fixed):
    table = make_table(["a", "a", "b"] * 20 + [f"code {k}" for k in range(30)])
    table["part"] = np.where(table.index % 5 < 2, "test", "train")
    keys = {"test_rows": {"column": "part", "value": "test"}} if is_fixed else {}
    study = make_study(tmp_path, table, **CLASSIFIER, **keys)
    is_test = scoring.score_dataset(fetch_and_prepare_dataset(study, "trial"), study, "trial").test
    expected = dict.fromkeys(table["x"][is_test & (table.index >= 60)], 1)
    assert json.loads(compute_row_counts(study).unseen_categories) == {"x": expected}


def test_unseen_category_is_encoded_as_training_mean():
    features = pd.DataFrame({"x": pd.Categorical([*"aaaabbbc", "new", None, "a"])})
    columns = FeatureEncoding.from_features(features[:8]).encode_features(features[8:])
    assert columns.tolist() == [[3 / 8, 1 / 8], [3 / 8, 1 / 8], [0, 0]]


@pytest.mark.parametrize("keys", [{"scores": ["marker"]}, {"scores": [], "features": ["marker"]}])
def test_outcome_and_marker_on_disjoint_rows_are_rejected(tmp_path, keys):
    with pytest.raises(StudyError, match=r'"marker" .* "outcome" are on different rows.*Merge'):
        read_table(
            tmp_path, DATA / "redcap-events.csv", outcome="outcome", subject="record_id", **keys
        )


@pytest.mark.parametrize(("last_cell", "keys"), [("NA", {}), ("7", {"rows": "1-3"})])
def test_column_without_values_is_reported_as_empty(tmp_path, last_cell, keys):
    with pytest.raises(StudyError, match=r'"x" of trial\.csv is empty'):
        read_table(tmp_path, f"y,x,z\n0,,1\n1,,1\n,,1\n,{last_cell},1\n", **keys)


def test_cutoff_at_detection_limit_is_formatted_with_limit_value(tmp_path):
    table = make_table(["<1", ">50", "3", ">50", "20", ">50", "41.5", "<1"])
    results = compute_reloaded_results(tmp_path, make_study(tmp_path, table))
    rules = {results.format_decision_rule(row) for row in results.get_displayed_records("accuracy")}
    assert rules >= {">\N{NO-BREAK SPACE}50", "any value"}


@pytest.mark.parametrize(
    ("name", "outcome", "message"),
    [
        ("redcap-events.csv", "outcome", '"marker" is on different rows from the outcome'),
        ("missing-codes.csv", "y", "code, set `--missing=-999` for every column"),
    ],
)
def test_init_reports_disjoint_rows_and_sentinel_codes(tmp_path, name, outcome, message):
    with pytest.raises(StudyError, match=message):
        build_template(DATA / name, tmp_path / "study.yaml", outcome=outcome, positive="1")
