import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.stats import mannwhitneyu

from rocdist import fit_test

CURVES = {
    "phr": lambda u, theta: u**theta,
    "marshall_olkin": lambda u, theta: theta * u / (1 - u + theta * u),
}
THETAS = {"phr": 0.35, "marshall_olkin": 5.0}


def draw_model_sample(rng, model, n_controls, n_cases, levels=None):
    fpr = np.append(rng.random(n_controls), CURVES[model](rng.random(n_cases), 1 / THETAS[model]))
    return np.repeat([0, 1], [n_controls, n_cases]), -(np.floor(fpr * levels) if levels else fpr)


def compute_reference_statistic(y, score, model):
    controls, cases = score[y == 0], score[y == 1]
    n, m, curve = controls.size, cases.size, CURVES[model]
    thresholds = np.unique(score)[::-1, None]
    fpr, tpr = (np.append(0, (rows >= thresholds).mean(axis=1)) for rows in (controls, cases))
    grid = (np.arange(n) + 0.5) / n

    def evaluate_curve(theta):
        if thresholds.size == y.size:
            return quad(curve, 0, 1, args=(theta,))[0], curve(grid, theta)
        block_ends = (score >= thresholds[:-1]).sum(axis=1)
        inner = [
            brentq(lambda u, r: n * u + m * curve(u, theta) - r, 0, 1, (r,), 1e-300, maxiter=999)
            for r in block_ends
        ]
        u = np.array([0, *inner, 1])
        return np.trapezoid(curve(u, theta), u), np.interp(grid, u, curve(u, theta))

    auc = mannwhitneyu(cases, controls).statistic / (n * m)
    theta = brentq(lambda theta: evaluate_curve(theta)[0] - auc, 0.05, 50)
    return np.mean((np.interp(grid, fpr, tpr) - evaluate_curve(theta)[1]) ** 2)


@pytest.mark.parametrize("model", CURVES)
@pytest.mark.parametrize("levels", [None, 3, 25])
def test_statistic_matches_brute_force(model, levels):
    y, score = draw_model_sample(np.random.default_rng(1), model, 45, 30, levels)
    for signed in score, -score:
        result = fit_test(y, signed, model=model, n_resamples=1)
        assert result.statistic == pytest.approx(
            compute_reference_statistic(y, signed, model), rel=1e-5
        )


@pytest.mark.parametrize("model", CURVES)
def test_coarsened_statistic_approximates_exact_value_in_large_sample(model):
    y, score = draw_model_sample(np.random.default_rng(1), model, 3000, 1000)
    result = fit_test(y, score, model=model, n_resamples=1)
    assert result.statistic == pytest.approx(compute_reference_statistic(y, score, model), rel=0.02)


@pytest.mark.parametrize("model", CURVES)
@pytest.mark.parametrize("levels", [None, 4])
def test_pvalues_are_uniform_under_true_model(model, levels):
    rng = np.random.default_rng(1)
    samples = (draw_model_sample(rng, model, 80, 60, levels) for _ in range(200))
    pvalues = [fit_test(*sample, model=model, n_resamples=99, rng=rng).pvalue for sample in samples]
    assert np.quantile(pvalues, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.1)


def test_type_i_error_is_nominal_with_ten_cases_and_three_ordinal_levels():
    rng, fpr = np.random.default_rng(1), np.array([0, 0.018, 0.12, 1])
    probabilities = np.diff(fpr), np.diff(CURVES["marshall_olkin"](fpr, 52))
    y, rejected = np.repeat([0, 1], [1000, 10]), 0
    for _ in range(600):
        ordinal_score = np.append(
            rng.choice(3, 1000, p=probabilities[0]), rng.choice(3, 10, p=probabilities[1])
        )
        result = fit_test(y, -ordinal_score, model="marshall_olkin", n_resamples=99, rng=rng)
        rejected += result.pvalue <= 0.05
    assert 0.02 < rejected / 600 < 0.08


def test_fit_test_rejects_misspecified_model():
    rng = np.random.default_rng(1)
    for true_model, wrong_model in ("phr", "marshall_olkin"), ("marshall_olkin", "phr"):
        y, score = draw_model_sample(rng, true_model, 3000, 3000)
        assert fit_test(y, score, model=wrong_model, n_resamples=199, rng=1).pvalue == 1 / 200
        assert fit_test(y, score, model=true_model, n_resamples=199, rng=1).pvalue > 0.01


@pytest.mark.parametrize(
    ("marker", "model", "expected"),
    [("s100b", "phr", 0.82), ("s100b", "marshall_olkin", 0.1), ("ndka", "marshall_olkin", 0.95)],
)
def test_fit_test_pvalues_match_expected_values_on_asah(asah, marker, model, expected):
    result = fit_test(asah.poor, asah[marker], model=model, rng=1)
    assert result.pvalue == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("model", CURVES)
def test_binary_score_has_pvalue_one_under_any_model(asah, model):
    assert fit_test(asah.poor, asah.s100b > 0.2, model=model, rng=1).pvalue == 1


@pytest.mark.parametrize("model", CURVES)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_fit_test_does_not_reject_under_perfect_separation(model, direction):
    y = [0] * 20 + [1] * 15
    assert fit_test(y, range(35), model=model, direction=direction, rng=1).pvalue > 0.5


def test_unknown_model_raises_value_error():
    with pytest.raises(ValueError, match="marshall_olkin"):
        fit_test([0, 1], [1, 2], model="binormal")
