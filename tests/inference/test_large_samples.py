"""Large-sample approximations compared with the full computation on the same data."""

import numpy as np
import pytest

import rocdist
from rocdist.curves.sample import Pair, Sample
from rocdist.inference.resampling import large_samples
from rocdist.inference.resampling.bootstrap import resample_partial_aucs, resample_tpr

ROW_COUNT = 60_000
RATES = np.array([0.0005, 0.1, 0.3, 0.9])


def simulate_markers(kind, rows=ROW_COUNT):
    rng = np.random.default_rng(5)
    y = np.arange(rows) < (0.01 if kind == "rare" else 0.3) * rows
    scores = rng.normal(size=(2, rows)) + (6 if kind == "strong" else 1) * y
    if kind == "tied":
        scores = np.maximum(scores, 0).round(2)
    if kind == "kinked":  # The slope is discontinuous at an FPR of 0.1.
        scores = -rng.random((2, rows)) * np.where(y & (rng.random(rows) < 0.8), 0.1, 1)
    return y, *scores


@pytest.fixture
def approximate_and_exact_runner(monkeypatch):
    def run_both_paths(compute_result):
        approximate = compute_result()
        monkeypatch.setattr(large_samples, "LARGE_SAMPLE_THRESHOLD", np.inf)
        return approximate, compute_result()

    return run_both_paths


@pytest.mark.parametrize("kind", ["binormal", "rare", "strong", "tied", "kinked"])
def test_merging_blocks_preserves_bootstrap_mean_and_sd(kind, approximate_and_exact_runner):
    sample = Sample.from_arrays(*simulate_markers(kind)[:2])

    def compute_replicates():
        tpr = np.vstack([*resample_tpr(sample, RATES, 800, 1)])
        return np.column_stack([tpr, resample_partial_aucs(sample, np.array([0.1, 1]), 800, 1)])

    approximate, exact = approximate_and_exact_runner(compute_replicates)
    assert not np.array_equal(approximate, exact)
    # With 800 resamples, the Monte Carlo error is 0.035 SD for the mean and 2.5% for the SD.
    assert np.all(np.abs(approximate.mean(0) - exact.mean(0)) <= 0.2 * exact.std(0) + 1e-12)
    assert approximate.std(0) == pytest.approx(exact.std(0), rel=0.15, abs=1e-12)


@pytest.mark.parametrize("kind", ["binormal", "rare", "tied"])
@pytest.mark.parametrize("criterion", ["youden", "top_left"])
def test_approximation_preserves_optimal_cutoff_and_confidence_limits(
    kind, criterion, approximate_and_exact_runner
):
    y, score, _ = simulate_markers(kind)
    [approximate], [exact] = approximate_and_exact_runner(
        lambda: rocdist.best_thresholds(y, score, criterion, cost=2, n_resamples=600, rng=1)
    )
    assert (approximate.threshold, approximate.sensitivity) == (exact.threshold, exact.sensitivity)
    for name in "threshold", "sensitivity", "specificity":
        limits = [
            [getattr(cutoff, f"{name}_{side}") for side in ("low", "high")]
            for cutoff in (approximate, exact)
        ]
        assert limits[0] == pytest.approx(limits[1], abs=0.15 * np.ptp(limits[1]))


TESTS = {
    "fit": lambda y, a, b, **options: rocdist.fit_test(y, a - y, **options),
    "rossa": rocdist.rossa_equality_test,
    "paired": rocdist.venkatraman_test,
    "unpaired": lambda y, a, b, **options: rocdist.venkatraman_test(y, a, b, y_true_b=y, **options),
}


@pytest.mark.parametrize("name", TESTS)
def test_thinning_preserves_statistic_and_approximates_pvalue(name, approximate_and_exact_runner):
    data = simulate_markers("binormal")
    approximate, exact = approximate_and_exact_runner(
        lambda: TESTS[name](*data, n_resamples=600, rng=1)
    )
    assert approximate.statistic == exact.statistic
    assert approximate.pvalue != exact.pvalue
    assert approximate.pvalue == pytest.approx(exact.pvalue, abs=0.1)


def test_extreme_statistic_stops_early_with_unchanged_pvalue(monkeypatch):
    data = {kind: simulate_markers(kind)[:2] for kind in ("binormal", "rare")}
    approximate, rare = (
        rocdist.rossa_chance_test(*arrays, n_resamples=400, rng=1) for arrays in data.values()
    )
    monkeypatch.setattr("rocdist.inference.resampling.engine._LARGE_ROW_COUNT", np.inf)
    exact = rocdist.rossa_chance_test(*data["binormal"], n_resamples=400, rng=1)
    assert approximate.pvalue == exact.pvalue == rare.pvalue
    assert approximate.n_resamples < exact.n_resamples == rare.n_resamples


def test_thinned_result_is_invariant_to_row_order():
    data = simulate_markers("tied")
    order = np.random.default_rng(0).permutation(ROW_COUNT)
    first, second = (
        rocdist.venkatraman_test(*(column[rows] for column in data), n_resamples=200, rng=1)
        for rows in (slice(None), order)
    )
    assert first == second


def test_thinning_is_skipped_with_few_informative_observations():
    y, a, b = simulate_markers("binormal")
    nearly_identical = np.where(np.arange(ROW_COUNT) % 2000, a, b)
    for data, step in [
        ((y, a, b), 6),
        ((y, a, nearly_identical), 1),
        (simulate_markers("strong"), 1),
    ]:
        assert large_samples.thin_samples(Pair.from_arrays(*data)[:2], paired=True)[1] == step
    subjects = Pair.from_arrays(y, a, b, subject=np.arange(ROW_COUNT) // 2)
    assert large_samples.thin_samples(subjects[:2], paired=True)[1] == 1
