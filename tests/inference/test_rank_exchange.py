"""The rank permutation, tested through Venkatraman's and Rossa's tests."""

from itertools import product

import numpy as np
import pytest
from inference import rank_oracles as oracle

from rocdist import rossa_equality_test, venkatraman_test


def test_paired_pvalue_matches_exhaustive_enumeration():
    y = np.array([0, 0, 0, 1, 1, 1])
    a, b = np.array([0, 1, 3, 2, 4, 5]), np.array([4, 2, 5, 0, 3, 1])
    bit_patterns = [np.array(bits) for bits in product([False, True], repeat=6)]
    null_statistics = []
    for swapped, a_first in product(bit_patterns, bit_patterns):
        rank_a, rank_b = a + 0.5 * ~a_first[a], b + 0.5 * a_first[b]
        new_a, new_b = np.where(swapped, rank_b, rank_a), np.where(swapped, rank_a, rank_b)
        count_differences = np.cumsum(y[np.argsort(new_a)] - y[np.argsort(new_b)])
        null_statistics.append(2 * np.abs(count_differences).sum())
    result = venkatraman_test(y, a, b, n_resamples=30_000, rng=1)
    assert result.pvalue == pytest.approx(
        np.mean(np.array(null_statistics) >= result.statistic), abs=0.007
    )


@pytest.mark.parametrize("levels", [None, 4])
@pytest.mark.parametrize("paired", [True, False])
def test_pvalues_match_reference_permutation(paired, levels):
    rng = np.random.default_rng(3)
    y, a, b = oracle.simulate_markers(rng, 14, 9, levels)
    y_b, b = (y, b) if paired else oracle.simulate_markers(rng, 8, 20, levels)[:2]
    resamples = [oracle.draw_permutation(y, a, y_b, b, paired, rng) for _ in range(1000)]
    # The paired statistics are the unpaired ones up to a factor, or nearly so under ties.
    for test in rossa_equality_test, venkatraman_test:
        statistics = np.array(
            [
                test(y_1, score_1, score_2, y_true_b=y_2, n_resamples=1).statistic
                for y_1, score_1, y_2, score_2 in [(y, a, y_b, b), *resamples]
            ]
        )
        expected = np.mean(statistics >= statistics[0] - 1e-9)
        result = test(y, a, b, y_true_b=None if paired else y_b, n_resamples=9999, rng=1)
        assert result.pvalue == pytest.approx(expected, abs=0.045)
