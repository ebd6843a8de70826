"""Bootstrap resampling of sorted observations as cumulative counts, without sorting again.

The observations are partitioned into chunks. One binomial variate gives the number of draws in a
chunk, and only chunks that contain a queried position are sampled per observation. A tie block of a
million observations thus costs one variate, and the remaining work stays in the CPU cache.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Counts
from rocdist.inference.resampling.engine import generate_bits, generate_integer, generate_uniform

CHUNK_SIZE = 256  # One random byte indexes a row within a chunk.


class RowPartition(NamedTuple):
    """A partition of the rows. Chunk i spans ``edges[i]`` to ``edges[i + 1]``."""

    edges: Counts
    is_sampled_per_row: NDArray[np.bool_]


def partition_rows_into_chunks(positions: Counts) -> RowPartition:
    """Partition the rows into chunks, for cumulative counts at the sorted row indices `positions`.

    The last element of `positions` is the row count.
    """
    size = positions[-1]
    if size < CHUNK_SIZE:
        return RowPartition(np.array([0, size]), np.ones(1, np.bool_))
    is_queried = np.zeros(size // CHUNK_SIZE + 1, dtype=bool)
    is_queried[positions // CHUNK_SIZE] = True
    start_indices = np.flatnonzero(is_queried | np.append(True, is_queried[:-1]))
    return RowPartition(np.append(start_indices * CHUNK_SIZE, size), is_queried[start_indices])


def partition_rows_at_positions(positions: Counts) -> RowPartition:
    """Partition the rows at `positions`, at a cost of one binomial variate per position."""
    edges = np.union1d(0, positions)
    return RowPartition(edges, np.zeros(edges.size - 1, np.bool_))


@compile_loop
def draw_cumulative_counts(
    seed: np.uint64,
    edges: Counts,
    is_sampled_per_row: NDArray[np.bool_],
    bin_counts: Counts,
    cumulative_counts: Counts,
) -> None:
    """Set ``cumulative_counts[k]`` to the number of draws among the first k rows, for queried k.

    `bin_counts` is a buffer of `CHUNK_SIZE` zeros, and is zero again on return.
    """
    size, drawn_count = edges[-1], 0
    for chunk in range(is_sampled_per_row.size):
        start, stop = edges[chunk], edges[chunk + 1]
        if start == stop:
            break
        probability = (stop - start) / (size - start)
        count = draw_binomial(generate_bits(seed, 2 * chunk), size - drawn_count, probability)
        if is_sampled_per_row[chunk]:
            _distribute_draws(generate_bits(seed, 2 * chunk + 1), count, stop - start, bin_counts)
            cumulative, out = drawn_count, cumulative_counts[start + 1 : stop + 1]
            for row in range(stop - start):
                cumulative += bin_counts[row]
                out[row] = cumulative
            for row in range(stop - start):
                bin_counts[row] = 0
        drawn_count += count
        cumulative_counts[stop] = drawn_count


@compile_loop
def _distribute_draws(seed: np.uint64, count: int, row_count: int, bin_counts: Counts) -> None:
    """Distribute `count` draws uniformly over the first `row_count` elements of `bin_counts`."""
    word_count = count // 8 if row_count == CHUNK_SIZE else 0
    for word in range(word_count):
        bits = generate_bits(seed, word)
        for shift in range(0, 64, 8):
            bin_counts[(bits >> np.uint64(shift)) & np.uint64(255)] += 1
    for draw_index in range(8 * word_count, count):
        bin_counts[np.uint64(generate_integer(seed, draw_index, row_count))] += 1


@compile_loop
def draw_binomial(seed: np.uint64, trials: int, probability: float) -> int:
    """Draw a Binomial(`trials`, `probability`) variate from `seed`, in O(1) expected time."""
    p = min(probability, 1 - probability)
    if p == 0:
        count = 0
    elif trials * p < 10:
        count = _draw_binomial_by_inversion(seed, trials, p)
    else:
        count = _draw_binomial_by_rejection(seed, trials, p)
    return count if probability <= 0.5 else trials - count


@compile_loop
def _draw_binomial_by_inversion(seed: np.uint64, trials: int, p: float) -> int:
    count, mass = 0, math.exp(trials * math.log1p(-p))
    remainder = generate_uniform(seed, 0) - mass
    while remainder > 0 and mass > 0 and count < trials:
        count += 1
        mass *= (trials - count + 1) / count * p / (1 - p)
        remainder -= mass
    return count


@compile_loop
def _draw_binomial_by_rejection(seed: np.uint64, trials: int, p: float) -> int:
    """Draw a binomial variate by algorithm BTRS of Hörmann (1993), in its notation.

    It requires ``trials * p >= 10`` and ``p <= 1/2``.
    """
    standard_deviation = math.sqrt(trials * p * (1 - p))
    b = 1.15 + 2.53 * standard_deviation
    a = -0.0873 + 0.0248 * b + 0.01 * p
    mode = math.floor((trials + 1) * p)
    draw_index = 0
    while True:
        u, v = generate_uniform(seed, draw_index) - 0.5, generate_uniform(seed, draw_index + 1)
        draw_index += 2
        us = 0.5 - abs(u)
        k = math.floor((2 * a / us + b) * u + trials * p + 0.5)
        if not 0 <= k <= trials:
            continue
        if us >= 0.07 and v <= 0.92 - 4.2 / b:
            return k
        log_mass = (
            math.lgamma(mode + 1.0)
            + math.lgamma(trials - mode + 1.0)
            - math.lgamma(k + 1.0)
            - math.lgamma(trials - k + 1.0)
            + (k - mode) * math.log(p / (1 - p))
        )
        if math.log(v * (2.83 + 5.1 / b) * standard_deviation / (a / (us * us) + b)) <= log_mass:
            return k
