import numpy as np
import pytest
from curves.roc_oracles import compute_concordance_matrix, draw_small_sample
from hypothesis import given
from scipy.stats import rankdata

import rocdist
from rocdist.curves.sample import Sample


@given(draw_small_sample())
def test_auc_equals_proportion_of_concordant_pairs(sample):
    assert rocdist.auc(*sample) == pytest.approx(
        compute_concordance_matrix(*sample).mean(), abs=1e-15
    )


@given(draw_small_sample())
def test_vertex_rates_match_classification_at_threshold(sample):
    y, scores = sample
    for direction, compare in ("higher", np.greater_equal), ("lower", np.less_equal):
        curve = rocdist.roc(y, scores, direction=direction)
        is_positive = compare(scores, curve.thresholds[:, None])
        assert sorted(curve.thresholds[1:]) == sorted(set(scores))
        assert np.array_equal(curve.fpr, is_positive[:, y == 0].mean(axis=1))
        assert np.array_equal(curve.tpr, is_positive[:, y == 1].mean(axis=1))


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("levels", [2, 50, 1000, 1100, 10**9])
def test_hashed_and_sorted_tie_blocks_match_numpy(levels, direction):
    rng = np.random.default_rng(levels)
    y = rng.random(40_000) < 0.3
    scores = (rng.integers(levels, size=y.size) + y) / 7
    scores[:8] = [0.0, -0.0, np.inf, -np.inf] * 2
    sample = Sample.from_arrays(y, scores, direction=direction)
    signed = scores if direction == "higher" else -scores
    distinct, rows = np.unique(signed, return_inverse=True)
    assert np.array_equal(sample.blocks.scores, distinct)
    assert np.array_equal(sample.row_blocks, rows)
    assert np.array_equal(sample.blocks.cases, np.bincount(rows, weights=y))
    assert np.array_equal(sample.blocks.controls, np.bincount(rows, weights=~y))
    assert sample.doubled_u_statistic == 2 * rankdata(signed)[y].sum() - y.sum() * (y.sum() + 1)


def test_scores_differing_in_low_order_bits_are_ranked_correctly():
    steps = np.random.default_rng(0).permutation(1000) - 500
    scores = np.concatenate([1 + steps * 2.0**-52, -1 + steps * 2.0**-52, steps * 5e-324])
    sample = Sample.from_arrays(np.arange(scores.size) % 2, scores)
    assert np.array_equal(sample.row_blocks, rankdata(scores) - 1)


def test_curve_returns_right_limit_for_fpr_within_rounding_error_of_jump():
    curve = rocdist.roc([0] * 3 + [1] + [0] * 7, range(11))
    assert curve(0.7) == curve(0.1 * 7) == curve(1 - 0.1 - 0.1 - 0.1) == 1
    assert curve(0.699) == 0


def test_first_threshold_classifies_infinite_scores_as_negative():
    scores = np.array([0, 1, np.inf])
    assert not (scores >= rocdist.roc([0, 1, 1], scores).thresholds[0]).any()


def test_large_integer_thresholds_are_exact():
    scores = [2**60 + 1, 2**60 + 2, 2**60 + 3]
    assert rocdist.roc([0, 1, 1], scores).thresholds[1:].tolist() == scores[::-1]
