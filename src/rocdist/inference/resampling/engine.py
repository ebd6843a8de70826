"""Batched, multithreaded resampling for the bootstrap and permutation tests.

A procedure supplies a *kernel*: a call of a compiled function that generates one resample per seed
and returns an array with one row per resample. The kernel allocates its buffers once, and obtains
random numbers from the ``generate_*`` functions below. These are stateless: a value depends only on
the seed and the draw index, so a resample does not depend on which thread generates it.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from rocdist.curves.compiled import compile_loop

type Rng = int | np.random.SeedSequence | np.random.Generator | np.random.BitGenerator | None
type Seeds = NDArray[np.uint64]
type Kernel = Callable[[Seeds], NDArray[Any]]

N_RESAMPLES = 1999

# Work is measured in rows times resamples. This amount exceeds the overhead of starting a thread.
_MIN_WORK_PER_THREAD = 250_000

# A test may stop early once its p-value is certain to exceed this significance level.
_EARLY_STOP_LEVEL = 0.1
_LARGE_ROW_COUNT = 50_000

# Statistics that are equal in exact arithmetic can differ with the order of summation.
_RELATIVE_TOLERANCE = 1e-11
_ABSOLUTE_TOLERANCE = 1e-14


@compile_loop
def generate_bits(seed: np.uint64, draw_index: int) -> np.uint64:
    """Return the 64-bit output at `draw_index` of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = seed + np.uint64(draw_index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compile_loop
def generate_uniform(seed: np.uint64, draw_index: int) -> float:
    """Return the uniform variate in the open interval (0, 1) for `seed` and `draw_index`."""
    return (float(np.int64(generate_bits(seed, draw_index) >> np.uint64(12))) + 0.5) * 2.0**-52


@compile_loop
def generate_integer(seed: np.uint64, draw_index: int, bound: int) -> int:
    """Return the uniform random integer from 0 to ``bound - 1`` for `seed` and `draw_index`."""
    return int(generate_uniform(seed, draw_index) * bound)


def compute_resampling_pvalue(
    observed: float,
    kernel: Kernel,
    row_count: int,
    n_resamples: int,
    rng: Rng,
    *,
    heavy_tailed: bool = False,
) -> tuple[float, int]:
    """Return the upper-tail p-value of the statistic `observed`, and the number of resamples used.

    The p-value is (1 + resamples at least as large as `observed`) / (1 + resamples). Resampling
    stops after the first batch whose count implies a final p-value above 0.1 (after Besag and
    Clifford, 1991), so early stopping changes no decision at a significance level up to 0.1.

    If `row_count` exceeds `_LARGE_ROW_COUNT`, it also stops when no later resample is expected to
    be as large as `observed`. `heavy_tailed` disables this for a statistic that may have rare
    extreme values.
    """
    threshold = observed * (1 - _RELATIVE_TOLERANCE) - _ABSOLUTE_TOLERANCE
    extreme_count = resample_count = 0
    for statistics in generate_batches(kernel, row_count, n_resamples, rng):
        extreme_count += int(np.count_nonzero(statistics >= threshold))
        resample_count += len(statistics)
        if 1 + extreme_count > _EARLY_STOP_LEVEL * (1 + n_resamples):
            break
        if (
            row_count > _LARGE_ROW_COUNT
            and not (extreme_count or heavy_tailed)
            and _is_extreme_outlier(observed, statistics)
        ):
            return 1 / (1 + n_resamples), resample_count
    return (1 + extreme_count) / (1 + resample_count), resample_count


def _is_extreme_outlier(observed: float, statistics: NDArray[Any]) -> bool:
    """Return whether `observed` exceeds the maximum of `statistics` by more than their range.

    If the statistic has an exponential tail, about one resample in 30,000 is that extreme.
    """
    has_enough_values = np.unique(statistics).size >= 20
    return bool(has_enough_values and observed > statistics.max() + np.ptp(statistics))


def generate_batches(
    kernel: Kernel, row_count: int, n_resamples: int, rng: Rng
) -> Iterator[NDArray[Any]]:
    """Yield the results of `kernel` in batches whose sizes do not depend on the thread count.

    `row_count` is the size of one resample. It affects only how the work is divided, not the
    result.
    """
    if isinstance(n_resamples, bool) or not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise ValueError(f"n_resamples must be a positive integer, not {n_resamples!r}.")
    # Draw once from `rng`, so that its later state does not depend on the number of resamples.
    seed_generator = np.random.PCG64(np.random.default_rng(rng).integers(2**63))
    batch_size = _choose_batch_size(row_count)
    for start in range(0, n_resamples, batch_size):
        seeds = seed_generator.random_raw(min(batch_size, n_resamples - start))
        yield _run_kernel_in_threads(kernel, seeds, row_count)


def _choose_batch_size(row_count: int) -> int:
    """Return the number of resamples per batch, for resamples of `row_count` rows.

    Larger batches use more threads, and smaller batches permit earlier stopping.
    """
    return max(
        128,
        2 * _MIN_WORK_PER_THREAD // row_count,
        min(2048, 32 * _MIN_WORK_PER_THREAD // row_count),
    )


def _run_kernel_in_threads(kernel: Kernel, seeds: Seeds, row_count: int) -> NDArray[Any]:
    max_threads: int = vars(numba.config)["NUMBA_NUM_THREADS"]
    thread_count = min(max_threads, len(seeds), row_count * len(seeds) // _MIN_WORK_PER_THREAD)
    if thread_count < 2:
        return kernel(seeds)
    # A thread pool per batch is fork-safe and safe for concurrent callers, unlike numba's pool.
    with ThreadPoolExecutor(thread_count - 1) as pool:
        first_chunk, *other_chunks = np.array_split(seeds, thread_count)
        futures = [pool.submit(kernel, chunk) for chunk in other_chunks]
        return np.concatenate([kernel(first_chunk), *(future.result() for future in futures)])
