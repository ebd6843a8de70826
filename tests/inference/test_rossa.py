from itertools import combinations

import numpy as np
import pytest
from inference import rank_oracles as oracle
from scipy.stats import chi2

from rocdist import rossa_chance_test, rossa_equality_test


@pytest.mark.parametrize(
    ("marker", "published", "published_p", "calibrated", "low", "high"),
    [
        ("s100b", 313.317073, 7.6e-32, 274.853086, 0, 0.001),
        ("ndka", 117.463415, 0.00058, 113.012195, 0.35, 0.41),
    ],
)
def test_z1_matches_expected_values_on_asah(
    asah, marker, published, published_p, calibrated, low, high
):
    result = rossa_chance_test(asah.poor, asah[marker], n_resamples=9999, rng=1)
    assert result.uncalibrated.statistic == pytest.approx(published, abs=1e-6)
    assert result.uncalibrated.pvalue == pytest.approx(published_p, rel=0.01, abs=0)
    assert result.statistic == pytest.approx(calibrated, abs=1e-6)
    assert low < result.pvalue < high


def test_z2_matches_expected_values_on_asah(asah):
    result = rossa_equality_test(asah.poor, asah.s100b, asah.ndka, n_resamples=9999, rng=1)
    assert result.uncalibrated.statistic == pytest.approx(67.774359, abs=1e-6)
    assert result.uncalibrated.pvalue == pytest.approx(0.619, abs=5e-4)
    assert result.statistic == pytest.approx(8.644683, abs=1e-6)
    assert result.pvalue == pytest.approx(0.22, abs=0.02)


@pytest.mark.parametrize("levels", [None, 3, 12])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 6), (7, 1), (9, 14), (40, 11)])
def test_statistics_match_brute_force(sizes, levels):
    rng = np.random.default_rng(1)
    y, a, b = oracle.simulate_markers(rng, *sizes, levels)
    y_b, score_b, _ = oracle.simulate_markers(rng, 13, 8, levels)
    assert rossa_chance_test(y, a, n_resamples=1).statistic == pytest.approx(
        oracle.compute_z1(y, a)
    )
    for bins in None, 2, 5, 30:
        result = rossa_equality_test(y, a, b, bins=bins, n_resamples=1)
        assert result.statistic == pytest.approx(oracle.compute_z2(y, a, y, b, bins), abs=1e-8)
    result = rossa_equality_test(y, a, score_b, y_true_b=y_b, n_resamples=1)
    assert result.statistic == pytest.approx(oracle.compute_z2(y, a, y_b, score_b), abs=1e-8)
    assert result.uncalibrated is None


def test_uncalibrated_statistics_rank_cases_above_tied_controls():
    y, a, b = oracle.simulate_markers(np.random.default_rng(2), 12, 30, levels=6)
    counts = [np.bincount((s[y == 0] <= s[y == 1, None]).sum(axis=1), minlength=13) for s in (a, b)]
    z1 = np.sum((counts[0] - 30 / 13) ** 2 / (30 / 13))
    for result, expected in [
        (rossa_chance_test(y, a), z1),
        (rossa_equality_test(y, a, b), oracle.compute_pearson_statistic(counts)),
    ]:
        assert result.uncalibrated.statistic == pytest.approx(expected)
        assert result.uncalibrated.pvalue == pytest.approx(chi2.sf(expected, 12), rel=1e-9, abs=0)


@pytest.mark.parametrize("score", [range(10), [0, 0, 0, 1, 1, 2, 2, 2, 2, 3]])
@pytest.mark.parametrize("cases", [(6, 7, 8, 9), (0, 3, 4, 9), (1, 4, 5, 6)])
def test_z1_pvalue_matches_exact_permutation_distribution(score, cases):
    score, rows = np.array(score), np.arange(10)
    null_statistics = np.array(
        [oracle.compute_z1(np.isin(rows, c), score) for c in combinations(rows, 4)]
    )
    y = np.isin(rows, cases)
    exact = np.mean(null_statistics >= oracle.compute_z1(y, score) - 1e-9)
    result = rossa_chance_test(y, score, n_resamples=30_000, rng=1)
    assert result.pvalue == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("bins", [0, 1, -3, 2.5, "5", True, 10**9])
def test_invalid_bins_raise_value_error(bins):
    with pytest.raises(ValueError, match="bins must be"):
        rossa_equality_test([0, 1], [1, 2], [2, 1], bins=bins)


def test_unbinned_z2_requires_equal_control_counts():
    with pytest.raises(ValueError, match="1 and 2"):
        rossa_equality_test([0, 1], [1, 2], [1, 2, 3], y_true_b=[0, 0, 1], bins=None)
