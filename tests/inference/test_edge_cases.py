"""Edge cases that other ROC packages have handled incorrectly."""

import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import rocdist
from rocdist.curves.sample import Sample

CASES = {
    case["id"]: case
    for case in json.loads((Path(__file__).parents[1] / "data/edge_cases.json").read_text())
}


def compute_auc_and_variance(case):
    y, scores = case["labels"], [float(score) for score in case["scores"]]
    curve = rocdist.roc(y, scores, positive=case.get("positive"))
    interval = rocdist.auc_interval(y, scores, positive=case.get("positive"))
    assert curve.partial_area(0, 1) == pytest.approx(interval.estimate)
    return {"auc": curve.area, "var": interval.standard_error**2, "n_curve_points": curve.fpr.size}


def compute_partial_auc(case):
    curve, limits = rocdist.roc(case["labels"], case["scores"]), case["fpr_range"]
    return {
        "raw": curve.partial_area(*limits),
        "mcclish": curve.partial_area(*limits, standardized=True),
    }


def compare_markers(case):
    arrays = case["labels"], case["scores"], case["scores_b"]
    result = rocdist.delong_test(*arrays)
    return {
        "auc_a": result.auc_a,
        "auc_b": result.auc_b,
        "z": result.statistic,
        "p": result.pvalue,
        "venkatraman_E": rocdist.venkatraman_test(*arrays, rng=0).statistic,
    }


def compute_cutoffs(case):
    best = rocdist.best_thresholds(case["labels"], case["scores"], rng=0)
    return {
        "thresholds": [cut.threshold for cut in best],
        "sensitivity": [cut.sensitivity for cut in best],
        "specificity": [cut.specificity for cut in best],
        "youden": best[0].sensitivity + best[0].specificity - 1,
    }


COMPUTE_BY_KEY = {
    "auc": compute_auc_and_variance,
    "raw": compute_partial_auc,
    "auc_a": compare_markers,
    "thresholds": compute_cutoffs,
}


@pytest.mark.parametrize("name", [name for name in CASES if "expected" in CASES[name]])
def test_edge_case_matches_expected_values(name):
    expected = CASES[name]["expected"]
    actual = COMPUTE_BY_KEY[next(iter(expected))](CASES[name])
    for key, value in expected.items():
        assert actual[key] == pytest.approx(value, abs=1e-12), key


def get_case_data(name):
    return CASES[name]["labels"], CASES[name]["scores"]


def test_string_labels_require_positive_class():
    with pytest.raises(ValueError, match=r"'sick', 'well'\. Specify the positive class"):
        rocdist.auc(*get_case_data("positive-class"))


def test_perfect_separation_gives_auc_one_with_nondegenerate_interval():
    interval = rocdist.auc_interval(*get_case_data("auc-above-one"))
    assert (interval.estimate, interval.high) == (1, 1)
    assert interval.low < 0.8


def test_single_class_error_names_column():
    y, scores = get_case_data("one-class")
    with pytest.raises(ValueError, match=r"'fold 3'.* no negatives"):
        rocdist.auc(pd.Series(y, name="fold 3"), scores)


def test_missing_scores_raise_unless_nan_policy_is_omit():
    with pytest.raises(ValueError, match="y_score has 2 missing values"):
        rocdist.auc(*get_case_data("missing-scores"))
    expected = CASES["missing-scores"]["expected_if_dropped"]
    labels, scores = get_case_data("missing-scores")
    sample = Sample.from_arrays(labels, scores, nan_policy="omit")
    dropped = len(scores) - sample.scores.size
    assert {"auc": sample.area, "n_dropped": dropped} == pytest.approx(expected)


def test_constant_score_plots_diagonal_and_has_pvalue_one():
    y, scores = get_case_data("constant-score")
    line = rocdist.roc(y, scores).plot(Figure().subplots())
    assert line.get_xydata().tolist() == [[0, 0], [1, 1]]
    assert rocdist.mann_whitney_test(y, scores).pvalue == 1
    assert rocdist.rossa_chance_test(y, scores).pvalue == 1
