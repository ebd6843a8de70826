import threading
import tracemalloc

import numba
import numpy as np
import pytest
from scipy.stats import chisquare

from rocdist.inference.resampling.engine import (
    compute_resampling_pvalue,
    generate_batches,
    generate_bits,
    generate_integer,
)


def scale_to_unit_interval(seeds):
    return seeds / 2.0**64


def collect_resamples(kernel, **options):
    return np.concatenate(list(generate_batches(kernel, **options)))


def test_generator_matches_splitmix64_reference_outputs():
    outputs = [generate_bits(np.uint64(1234567), draw_index) for draw_index in range(3)]
    assert outputs == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_adjacent_seeds_give_independent_streams():
    table = np.zeros((7, 7))
    for draw_index in range(10_000):
        table[
            generate_integer(np.uint64(5), draw_index, 7),
            generate_integer(np.uint64(6), draw_index, 7),
        ] += 1
    assert chisquare(table.ravel()).pvalue > 0.01


def test_rng_parameter_follows_scipy_convention():
    def draw_resamples(rng):
        return collect_resamples(
            scale_to_unit_interval, row_count=10, n_resamples=5, rng=rng
        ).tolist()

    generator = np.random.default_rng(1)
    assert draw_resamples(1) == draw_resamples(generator) != draw_resamples(generator)
    assert draw_resamples(None) != draw_resamples(None)


def test_resamples_are_invariant_to_thread_count_and_batch_size(monkeypatch):
    on_main_thread = set()

    def run_kernel(seeds):
        on_main_thread.add(threading.current_thread() is threading.main_thread())
        return seeds

    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    small = collect_resamples(run_kernel, row_count=10, n_resamples=1000, rng=1)
    assert on_main_thread == {True}
    large = collect_resamples(run_kernel, row_count=10**6, n_resamples=1000, rng=1)
    assert on_main_thread == {True, False}
    assert small.tolist() == large.tolist()


def test_pvalue_counts_observed_statistic_and_ties():
    def run_kernel(_):
        return np.array([0.1, 0.3, 0.5, 0.2])

    assert compute_resampling_pvalue(0.1 + 0.2, run_kernel, row_count=1, n_resamples=4, rng=1) == (
        3 / 5,
        4,
    )


@pytest.mark.parametrize("observed", [0.0, 0.5, 0.89, 0.9, 0.91, 0.999])
def test_early_stopping_preserves_test_decision(observed):
    options = {"row_count": 10**6, "n_resamples": 1999, "rng": 1}
    full_pvalue = (
        1 + np.sum(collect_resamples(scale_to_unit_interval, **options) >= observed)
    ) / 2000
    pvalue, resample_count = compute_resampling_pvalue(observed, scale_to_unit_interval, **options)
    if full_pvalue <= 0.1:
        assert (pvalue, resample_count) == (full_pvalue, 1999)
    else:
        assert pvalue > 0.1
        assert pvalue == pytest.approx(full_pvalue, abs=0.07)
        assert resample_count < 200 / full_pvalue + 250


def test_pvalue_memory_is_independent_of_resample_count():
    tracemalloc.start()
    compute_resampling_pvalue(
        1.0, scale_to_unit_interval, row_count=10, n_resamples=5_000_000, rng=1
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize("n_resamples", [0, -1, 99.5, True, "99", None])
def test_invalid_n_resamples_raises_value_error(n_resamples):
    with pytest.raises(ValueError, match="n_resamples"):
        collect_resamples(scale_to_unit_interval, row_count=10, n_resamples=n_resamples, rng=1)
