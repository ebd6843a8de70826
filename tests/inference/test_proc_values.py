"""Agreement with all pROC reference values for the aSAH data."""

import numpy as np
import pytest

import rocdist

MARKERS = ["s100b", "ndka", "wfns"]


def approx_absolute(expected, tolerance=1e-9):
    return pytest.approx(expected, abs=tolerance, rel=0)


@pytest.fixture(params=MARKERS)
def marker(request, asah, proc):
    return asah.poor, asah[request.param], proc["markers"][request.param]


def test_auc_and_delong_interval_match_proc(marker):
    y, scores, expected = marker
    interval = rocdist.auc_interval(y, scores, method="delong")
    assert rocdist.auc(y, scores) == interval.estimate == approx_absolute(expected["auc"])
    assert interval.standard_error**2 == approx_absolute(expected["delong_var"])
    assert [interval.low, interval.high] == approx_absolute(expected["delong_ci95"])


@pytest.mark.parametrize(("key", "high"), [("pauc_spec_1_0.8", 0.2), ("pauc_spec_1_0.9", 0.1)])
def test_partial_aucs_match_proc(marker, key, high):
    y, scores, expected = marker
    curve = rocdist.roc(y, scores)
    assert curve.partial_area(0, high) == approx_absolute(expected[key]["raw"])
    assert curve.partial_area(0, high, standardized=True) == approx_absolute(
        expected[key]["mcclish"]
    )


def test_sensitivity_at_fixed_specificity_matches_proc(marker):
    y, scores, expected = marker
    points = expected["sens_at_spec"]
    fpr = 1 - np.array(points["specificity"])
    assert rocdist.roc(y, scores)(fpr) == approx_absolute(points["sensitivity"])


def test_kernel_curve_matches_reference(marker):
    y, scores, expected = marker
    curve, exact = rocdist.roc(y, scores, method="kernel"), expected["exact_kernel"]
    assert curve.bandwidth == approx_absolute(expected["density"]["bw"])
    assert [curve.area, *curve(exact["fpr"])] == approx_absolute(
        [exact["auc"], *exact["tpr"]], 1e-5
    )


def test_binormal_curve_matches_proc(marker):
    y, scores, expected = marker
    curve, fit = rocdist.roc(y, scores, method="binormal"), expected["binormal"]
    assert [curve.a, curve.b, curve.area] == approx_absolute([fit["a"], fit["b"], fit["auc"]])
    assert [curve.a / curve.b, -1 / curve.b] == approx_absolute(
        [fit["lm_intercept"], fit["lm_slope"]]
    )
    # pROC interpolates its TPRs linearly between 512 points of the curve.
    grid = np.linspace(0, 1, 512)
    assert np.interp(fit["fpr"], curve.inverse()(grid), grid) == approx_absolute(fit["tpr"])
    assert curve(fit["fpr"]) == approx_absolute(fit["tpr"], 1e-5)


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("best_youden", {}),
        ("best_closest_topleft", {"method": "top_left"}),
        ("best_youden_cost2_prev0.2", {"cost": 2, "prevalence": 0.2}),
    ],
)
def test_optimal_cutoffs_match_proc(marker, key, options):
    y, scores, expected = marker
    [cutoff], [best] = rocdist.best_thresholds(y, scores, rng=0, **options), expected[key]
    assert cutoff.threshold == scores[scores > best["threshold"]].min()
    assert [cutoff.sensitivity, cutoff.specificity] == approx_absolute(
        [best["sensitivity"], best["specificity"]]
    )


@pytest.mark.parametrize("pair", ["s100b_vs_ndka", "s100b_vs_wfns", "ndka_vs_wfns"])
def test_paired_and_unpaired_delong_match_proc(asah, proc, pair):
    a, b = pair.split("_vs_")
    result = rocdist.delong_test(asah.poor, asah[a], asah[b])
    paired, unpaired = proc["pairs"][pair]["delong_paired"], proc["pairs"][pair]["delong_unpaired"]
    assert [result.statistic, result.pvalue] == approx_absolute([paired["Z"], paired["p"]])
    assert [result.low, result.high] == approx_absolute(paired["diff_ci95"])
    variances = proc["markers"][a]["delong_var"] + proc["markers"][b]["delong_var"]
    assert (variances - result.standard_error**2) / 2 == approx_absolute(paired["cov"])

    result = rocdist.delong_test(asah.poor, asah[a], asah[b], y_true_b=asah.poor, method="wald")
    assert {"D": result.statistic, "df": result.df, "p": result.pvalue} == approx_absolute(unpaired)


def test_unpaired_delong_by_sex_matches_proc(asah, proc):
    women, men = asah[asah.gender == "Female"], asah[asah.gender == "Male"]
    result = rocdist.delong_test(
        women.poor, women.s100b, men.s100b, y_true_b=men.poor, method="wald"
    )
    expected = proc["s100b_female_vs_male"]
    assert [result.auc_a, result.auc_b] == approx_absolute(expected["auc"])
    assert {"D": result.statistic, "df": result.df, "p": result.pvalue} == approx_absolute(
        expected["delong_unpaired"]
    )
