import numpy as np
import pytest
from inference import rank_oracles as oracle

from rocdist import venkatraman_test


def test_statistic_is_positive_for_crossing_curves_with_equal_auc():
    y = [0, 0, 0, 0, 1, 1, 1, 1]
    assert venkatraman_test(y, [3, 4, 5, 6, 1, 2, 7, 8], [1, 2, 7, 8, 3, 4, 5, 6]).statistic == 16


@pytest.mark.parametrize("levels", [None, 3, 12])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 6), (7, 1), (9, 14), (40, 11)])
def test_statistics_match_brute_force(sizes, levels):
    rng = np.random.default_rng(1)
    y, a, b = oracle.simulate_markers(rng, *sizes, levels)
    y_b, score_b, _ = oracle.simulate_markers(rng, 13, 8, levels)
    paired = venkatraman_test(y, a, b, n_resamples=1)
    assert paired.statistic == pytest.approx(oracle.compute_paired_venkatraman(y, a, b))
    unpaired = venkatraman_test(y, a, score_b, y_true_b=y_b, n_resamples=1)
    expected = oracle.compute_unpaired_venkatraman(y, a, y_b, score_b)
    assert unpaired.statistic == pytest.approx(expected, abs=1e-8)


def test_result_with_tied_scores_is_invariant_to_row_order(asah):
    sorted_tables = asah.sort_values("poor"), asah.sort_values("poor", ascending=False)
    first, second = (
        venkatraman_test(rows.poor, rows.s100b, rows.wfns, rng=1) for rows in sorted_tables
    )
    assert first == second
