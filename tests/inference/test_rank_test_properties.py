"""Invariance properties of the resampling tests, and their behaviour on degenerate data."""

from functools import partial

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inference import rank_oracles as oracle

from rocdist import fit_test, rossa_chance_test, rossa_equality_test, venkatraman_test

TWO_MARKER_TESTS = [rossa_equality_test, venkatraman_test]
ONE_MARKER_TESTS = [rossa_chance_test, fit_test, partial(fit_test, model="marshall_olkin")]

samples = st.builds(
    oracle.simulate_markers,
    st.integers(0, 10**6).map(np.random.default_rng),
    st.integers(1, 25),
    st.integers(1, 25),
    st.sampled_from([None, 2, 3, 10]),
)


def run_rank_tests(y, a, b, n_resamples=49, **options):
    options |= {"n_resamples": n_resamples, "rng": 1}
    return [
        *(test(y, a, **options) for test in ONE_MARKER_TESTS),
        *(test(y, a, b, **options) for test in TWO_MARKER_TESTS),
        *(test(y, a, b, y_true_b=y, **options) for test in TWO_MARKER_TESTS),
    ]


@given(samples)
def test_results_are_invariant_to_rank_preserving_transformations(sample):
    y, a, b = sample
    expected = run_rank_tests(y, a, b)
    assert all(np.isfinite(r.statistic) and 0 < r.pvalue <= 1 for r in expected)
    assert run_rank_tests(y[::-1], a[::-1], b[::-1]) == expected
    assert run_rank_tests(y, np.exp(a), np.where(b == b.max(), np.inf, b**3)) == expected
    assert run_rank_tests(y, -a, -b, direction="lower") == expected
    assert run_rank_tests(np.where(y, "ill", "well"), a, b, positive="ill") == expected


@pytest.mark.parametrize("test", TWO_MARKER_TESTS)
@given(samples, samples)
def test_swapping_markers_preserves_statistic_and_approximate_pvalue(test, first, second):
    (y, a, b), (y_b, score_b, _) = first, second
    test = partial(test, n_resamples=3999, rng=1)
    for forward, backward in [
        (test(y, a, b), test(y, b, a)),
        (test(y, a, score_b, y_true_b=y_b), test(y_b, score_b, a, y_true_b=y)),
    ]:
        assert forward.statistic == pytest.approx(backward.statistic, abs=1e-10)
        assert forward.pvalue == pytest.approx(backward.pvalue, abs=0.045)


@pytest.mark.parametrize("test", TWO_MARKER_TESTS)
@given(samples)
def test_identical_markers_have_zero_statistic_and_pvalue_one(test, sample):
    y, a, _ = sample
    for result in test(y, a, -a, direction=("higher", "lower")), test(y, a, a, y_true_b=y):
        assert (result.statistic, result.pvalue) == (pytest.approx(0, abs=1e-12), 1)


def test_constant_score_has_pvalue_one():
    assert [r.pvalue for r in run_rank_tests([0, 1, 0, 1, 1], [0.3] * 5, [7] * 5)] == [1] * 7


def test_missing_scores_raise_or_are_omitted_according_to_nan_policy():
    y, a, b = oracle.simulate_markers(np.random.default_rng(1), 10, 10)
    a[0] = b[0] = np.nan
    with pytest.raises(ValueError, match="missing"):
        run_rank_tests(y, a, b)
    assert run_rank_tests(y, a, b, nan_policy="omit") == run_rank_tests(y[1:], a[1:], b[1:])


def test_results_are_independent_of_thread_count(monkeypatch):
    sample = oracle.simulate_markers(np.random.default_rng(1), 2000, 1000, levels=50, shift=0)
    results = []
    for thread_count in 1, 3:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", thread_count)
        results.append(run_rank_tests(*sample, n_resamples=499))
    assert results[0] == results[1]
