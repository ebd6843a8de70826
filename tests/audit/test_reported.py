"""Tests of `check_reported`, with exhaustive enumeration of 2 x 2 tables as the oracle."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from rocdist import check_reported

CONSISTENT_REPORT = {"cases": 30, "controls": 70, "sensitivity": "80.0%", "specificity": "90.0%"}


def compute_exact_measures(tp, fp, fn, tn):
    parts = {
        "prevalence": (tp + fn, tp + fp + fn + tn),
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "ppv": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "accuracy": (tp + tn, tp + fp + fn + tn),
        "f1": (2 * tp, 2 * tp + fp + fn),
        "lr_positive": (tp * (fp + tn), fp * (tp + fn)),
        "lr_negative": (fn * (fp + tn), tn * (tp + fn)),
    }
    return {key: Fraction(a, b) if b else np.inf if a else 0 for key, (a, b) in parts.items()}


TOTAL = 14
TABLES = {
    (tp, TOTAL - m - tn, m - tp, tn): compute_exact_measures(tp, TOTAL - m - tn, m - tp, tn)
    for m in range(1, TOTAL)
    for tp, tn in product(range(m + 1), range(TOTAL - m + 1))
}


def enumerate_matching_tables(
    printed, lower_tolerance=Fraction(1, 200), upper_tolerance=Fraction(1, 200)
):
    limits = {
        key: (Fraction(text) - lower_tolerance, Fraction(text) + upper_tolerance)
        for key, text in printed.items()
    }
    return [
        table
        for table, measures in TABLES.items()
        if all(low <= measures[key] <= high for key, (low, high) in limits.items())
    ]


def has_lenient_match(printed):
    return bool(enumerate_matching_tables(printed, Fraction(5, 900), Fraction(9999, 10**6)))


@pytest.mark.parametrize("seed", range(40))
def test_search_matches_exhaustive_enumeration(seed):
    rng = np.random.default_rng(seed)
    measures = list(TABLES.values())[rng.integers(len(TABLES))]
    keys = rng.choice(
        [key for key in measures if measures[key] < np.inf], 4, replace=False
    ).tolist()
    printed = {key: f"{float(measures[key]):.2f}" for key in keys}
    if seed % 2:
        printed[keys[0]] = f"{rng.integers(100) / 100:.2f}"
    result, tables = check_reported(total=TOTAL, **printed), enumerate_matching_tables(printed)
    if tables:
        assert result.table == (tables[0] if len(tables) == 1 else None)
    if "assumed" not in result.reason:
        assert bool(result) == has_lenient_match(printed)
    if result.verdict == "contradicted":
        assert not has_lenient_match({key: printed[key] for key in result.clash})
        smaller_subsets = combinations(printed.items(), len(result.clash) - 1)
        assert all(has_lenient_match(dict(subset)) for subset in smaller_subsets)


def test_reason_names_inconsistent_ppv_and_corrected_value():
    result = check_reported(**CONSISTENT_REPORT, ppv="87.4%", npv="91.3%")
    assert (bool(result), result.verdict, result.clash) == (False, "contradicted", ("ppv",))
    assert "TP 24, FP 7, FN 6, TN 63, which has PPV 77.419%" in result.reason


@pytest.mark.parametrize(
    ("overrides", "possible", "verdict"),
    [
        ({"npv": "91.3% (82.0-96.7)", "auc": "0.88 (0.81-0.95)"}, True, "reproduced"),
        ({"f1": "0.78"}, True, "consistent"),  # 0.787, truncated
        ({"sensitivity": 80, "specificity": "90.0", "auc": 0.88}, True, "reproduced"),
        ({"prevalence": "5%", "ppv": "29.6%"}, True, "consistent"),
        ({"prevalence": "5%"}, False, "contradicted"),
        ({"total": 101}, False, "contradicted"),
        ({"ppv": "120%"}, False, "contradicted"),
        ({"auc": "0.72"}, True, "reproduced"),
        ({"auc": "0.70"}, False, "contradicted"),
        ({"auc": "0.99"}, False, "contradicted"),
        ({"auc": "0.88", "auc_low": "0.90"}, False, "contradicted"),
        ({"npv": "91.3% (92-97)"}, False, "contradicted"),
        ({"auc": "0.88 (0.40-1.00)"}, True, "reproduced"),
        ({"auc": "0.88 (0.87-0.89)"}, True, "not reproduced"),
        ({"auc": "0.880100"}, True, "not reproduced"),
        ({"auc": "0.88", "p_value": "0.3"}, True, "not reproduced"),
        ({"auc": "0.88", "p_value": "0.001"}, True, "reproduced"),
        ({"p_value": "1.3"}, False, "contradicted"),
        ({"specificity": "100%", "lr_positive": "∞"}, True, "reproduced"),
        ({"specificity": "100%", "lr_positive": "112.2"}, False, "not reproduced"),
    ],
)
def test_check_reported_returns_expected_verdict_for_added_or_changed_measures(
    overrides, possible, verdict
):
    result = check_reported(**CONSISTENT_REPORT | overrides)
    assert (bool(result), result.verdict) == (possible, verdict)


def test_likelihood_ratio_from_rounded_rates_is_not_contradicted():
    rates = {"cases": 41, "controls": 72, "sensitivity": "63%", "specificity": "81%"}
    verdicts = [check_reported(**rates, lr_positive=lr).verdict for lr in ("3.26", "3.32", "3.40")]
    assert verdicts == ["reproduced", "not reproduced", "contradicted"]


def test_unattainable_pvalue_is_contradicted():
    report = {"cases": 10, "controls": 10, "auc": "0.55"}
    assert check_reported(**report, p_value="<0.001").clash == ("auc", "p_value")
    assert not check_reported(**report, p_value="<0.001")
    assert check_reported(**report, p_value="0.32")  # A binary test, positive in one case only.


def test_inconsistent_rates_are_detected_without_counts():
    rates = {"sensitivity": "80.0%", "specificity": "90.0%"}
    assert check_reported(**rates, lr_positive="8.0", ppv="50%")
    assert check_reported(**rates, accuracy="95%").clash == (*rates, "accuracy")
    assert check_reported(**rates).verdict == "not checkable"


@pytest.mark.parametrize("sizes", [{"total": 10**6}, {"cases": 123_457, "controls": 876_543}])
def test_table_is_recovered_for_one_million_subjects(sizes):
    table = 100_003, 76_541, 23_454, 800_002
    printed = {key: f"{float(value):.7f}" for key, value in compute_exact_measures(*table).items()}
    assert check_reported(**sizes, **printed).table == table
    assert "npv" in check_reported(**sizes, **printed | {"npv": "0.9725"}).clash


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ({"cases": 30.5}, "cases: .* not an integer count"),
        ({"cases": "1.250"}, "cases: .* not an integer count"),
        ({"ppv": "high"}, "ppv: .* not a number"),
        ({"sensitivity": "81", "ppv": "0.9"}, "ppv: .* a proportion or a percentage"),
        ({"p_value": "0.01-0.05"}, "p_value: .* is an interval"),
    ],
)
def test_unparsable_value_raises_value_error(numbers, message):
    with pytest.raises(ValueError, match=message):
        check_reported(**numbers)
