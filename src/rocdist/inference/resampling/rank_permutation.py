"""Permutation of two markers' ranks under the null hypothesis of equal ROC curves.

Scores on different scales are not exchangeable, but their ranks are (Venkatraman and Begg, 1996;
Venkatraman, 2000). One resample has four steps:

1. Rank each marker, breaking ties at random.
2. Pool the two rankings, and randomly assign each observation to a marker.
3. Split the pool by assigned marker, which ranks the two permuted markers.
4. Restore each marker's tie blocks, so that the resample has the observed ties.

An observation is encoded as twice its subject index, plus 1 for a case. In the pool it is encoded
as twice the index of its assigned marker, plus 1 for a case.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Counts
from rocdist.curves.sample import Pair, Sample
from rocdist.errors import NotApplicable
from rocdist.inference.core.confidence import describe_sampling_design
from rocdist.inference.resampling.cumulative_counts import (
    CumulativeCounts,
    allocate_matching_counts,
    compute_class_weights,
    compute_cumulative_counts,
    get_class_sizes,
    restore_ties,
)
from rocdist.inference.resampling.engine import generate_bits, generate_integer, generate_uniform
from rocdist.inference.resampling.large_samples import thin_samples

Ranking = NDArray[np.int32]
PooledRanking = NDArray[np.uint8]

# Much smaller than an observation's weight, which is at least 1, and much larger than rounding
# error.
_JITTER = 1e-5


class RankedMarkers(NamedTuple):
    """Two markers' cumulative counts, and their encoded observations in ascending score order."""

    a: CumulativeCounts
    b: CumulativeCounts
    ranking_a: Ranking
    ranking_b: Ranking
    starts_a: Ranking
    """The first rank of the tie block that contains each rank. Empty if there are no ties."""
    starts_b: Ranking
    independent: bool | None
    """None for paired markers, so that numba does not compile the unpaired branch."""
    thinning: float
    """The thinning step: the number of original observations per retained observation."""

    @property
    def row_count(self) -> int:
        return self.ranking_a.size + self.ranking_b.size


class PermutationBuffers(NamedTuple):
    """The work buffers of one thread."""

    ranking_a: Ranking
    ranking_b: Ranking
    pool: PooledRanking
    cases_by_rank_a: Counts
    cases_by_rank_b: Counts


def rank_markers(pair: Pair, max_thinning: float = np.inf) -> RankedMarkers:
    """Rank the observations of `pair` by each marker, with a result invariant to row order.

    A large sample is systematically subsampled, with a thinning step of at most `max_thinning`.
    """
    _validate_design(pair)
    (a, b), step = thin_samples(pair[:2], paired=pair.paired, max_step=max_thinning)
    if pair.paired:
        order_a = np.argsort((a.row_blocks * b.blocks.scores.size + b.row_blocks) * 2 + a.is_case)
        subjects = (
            np.arange(order_a.size) if a.design.subjects is None else a.design.subjects[order_a]
        )
        ranking_a = (2 * subjects + a.is_case[order_a]).astype(np.int32)
        ranking_b = ranking_a[np.argsort(b.row_blocks[order_a], kind="stable")]
    else:
        ranking_a, ranking_b = _sort_labels_by_score(a), _sort_labels_by_score(b)
    counts_a, counts_b, independent = (
        compute_cumulative_counts(a),
        compute_cumulative_counts(b),
        not pair.paired or None,
    )
    starts_a, starts_b = _compute_block_starts(counts_a), _compute_block_starts(counts_b)
    return RankedMarkers(
        counts_a, counts_b, ranking_a, ranking_b, starts_a, starts_b, independent, step
    )


def describe_permutation_design(pair: Pair) -> str:
    """Describe the pairing and the sampling design of `pair`, for a result's `method`."""
    return "paired" + describe_sampling_design(pair.a) if pair.paired else "independent samples"


def _validate_design(pair: Pair) -> None:
    """Raise `NotApplicable` if `pair` has a design component other than subjects of paired data.

    Paired markers are permuted at the subject level. No other component has a rank permutation.
    """
    a, b, paired = pair
    method, remedy = "A comparison of entire ROC curves", "Compare the AUCs instead."
    for sample in a, b:
        sample.design.validate_components(method, remedy, supported=("subjects",) if paired else ())
    if not paired and a.design.encode_shared_subjects(b.design) is not None:
        raise NotApplicable(
            f"{method} cannot account for subjects in both samples: unpaired samples require "
            f"disjoint `subject` IDs, but the IDs overlap. {remedy}"
        )


def _compute_block_starts(counts: CumulativeCounts) -> Ranking:
    sizes = np.diff(counts.rows)
    return np.repeat(counts.rows[:-1].astype(np.int32), sizes if sizes.max() > 1 else 0)


def _sort_labels_by_score(sample: Sample) -> Ranking:
    counts = np.column_stack([sample.blocks.controls, sample.blocks.cases])
    return np.repeat(np.tile(np.array([0, 1], np.int32), len(counts)), counts.ravel())


@compile_loop
def allocate_permutation_buffers(
    markers: RankedMarkers,
) -> tuple[PermutationBuffers, CumulativeCounts, CumulativeCounts]:
    """Allocate the `buffers`, `a` and `b` arguments of `permute_ranks` for `markers`."""
    size_a, size_b = markers.ranking_a.size, markers.ranking_b.size
    buffers = PermutationBuffers(
        np.zeros(size_a, np.int32),
        np.zeros(size_b, np.int32),
        np.zeros(size_a + size_b, np.uint8),
        np.zeros(size_a + 1, np.int64),
        np.zeros(size_b + 1, np.int64),
    )
    return buffers, allocate_matching_counts(markers.a), allocate_matching_counts(markers.b)


@compile_loop
def permute_ranks(
    seed: np.uint64,
    markers: RankedMarkers,
    buffers: PermutationBuffers,
    a: CumulativeCounts,
    b: CumulativeCounts,
) -> None:
    """Write the cumulative counts of the permutation of `markers` for `seed` to `a` and `b`."""
    # Adjacent seeds give independent streams, one for each randomized step.
    seed_a, seed_b = seed + np.uint64(1), seed + np.uint64(2)
    ranking_a = _break_ties(seed_a, markers.ranking_a, markers.starts_a, buffers.ranking_a)
    ranking_b = _break_ties(seed_b, markers.ranking_b, markers.starts_b, buffers.ranking_b)
    _pool_rankings(seed, markers, markers.independent, ranking_a, ranking_b, buffers.pool)
    _split_pooled_ranking(buffers.pool, buffers.cases_by_rank_a, buffers.cases_by_rank_b)
    restore_ties(buffers.cases_by_rank_a, a)
    restore_ties(buffers.cases_by_rank_b, b)


@compile_loop
def _break_ties(seed: np.uint64, ranking: Ranking, starts: Ranking, out: Ranking) -> Ranking:
    """Return `ranking` with each tie block shuffled, written to `out` if there are ties."""
    if starts.size == 0:
        return ranking
    for rank in range(ranking.size):
        swap_index = starts[rank] + generate_integer(seed, rank, rank - starts[rank] + 1)
        out[rank] = out[swap_index]
        out[swap_index] = ranking[rank]
    return out


@compile_loop
def _pool_rankings(
    seed: np.uint64,
    markers: RankedMarkers,
    independent: bool | None,
    ranking_a: Ranking,
    ranking_b: Ranking,
    pool: PooledRanking,
) -> None:
    """Merge `ranking_a` and `ranking_b` into `pool`, with randomly permuted marker labels.

    For paired markers (`independent` is None), the labels are swapped at the subject level, and the
    two observations of each rank are in random order.
    """
    if independent is not None:
        _pool_unpaired_rankings(seed, markers, ranking_a, ranking_b, pool)
        return
    for rank in range(ranking_a.size):
        a, b = ranking_a[rank], ranking_b[rank]
        from_a = 2 * _draw_bit(seed, a >> 1) + (a & 1)
        from_b = 2 * (1 - _draw_bit(seed, b >> 1)) + (b & 1)
        a_first = _draw_bit(seed, ranking_a.size + rank)
        pool[2 * rank] = from_a if a_first else from_b
        pool[2 * rank + 1] = from_b if a_first else from_a


@compile_loop
def _draw_bit(seed: np.uint64, draw_index: int) -> int:
    return int(np.int64(generate_bits(seed, draw_index) >> np.uint64(63)))


@compile_loop
def _pool_unpaired_rankings(
    seed: np.uint64,
    markers: RankedMarkers,
    ranking_a: Ranking,
    ranking_b: Ranking,
    pool: PooledRanking,
) -> None:
    """Merge `ranking_a` and `ranking_b` into `pool`, in order of weighted midrank.

    The marker labels are randomly permuted within each class.
    """
    control_a, case_a = compute_class_weights(markers.a, markers.b)
    control_b, case_b = compute_class_weights(markers.b, markers.a)
    controls_to_a, cases_to_a = get_class_sizes(markers.a)
    remaining_cases = cases_to_a + markers.b.cases[-1]
    size_a, size_b = ranking_a.size, ranking_b.size
    i = j = 0
    below_a = below_b = 0.0
    for index in range(pool.size):
        is_case_a, is_case_b = ranking_a[min(i, size_a - 1)], ranking_b[min(j, size_b - 1)]
        weight_a = case_a if is_case_a else control_a
        weight_b = case_b if is_case_b else control_b
        # An exhausted ranking is at the total weight, so the other ranking is always selected.
        jitter = _JITTER * (generate_uniform(seed, pool.size + index) - 0.5)
        from_a = below_a + weight_a / 2 + jitter < below_b + weight_b / 2
        is_case = is_case_a if from_a else is_case_b
        below_a += weight_a * from_a
        below_b += weight_b * (1 - from_a)
        i += from_a
        j += 1 - from_a

        remaining_count = remaining_cases if is_case else pool.size - index - remaining_cases
        to_a = generate_integer(seed, index, remaining_count) < (
            cases_to_a if is_case else controls_to_a
        )
        remaining_cases -= is_case
        cases_to_a -= to_a * is_case
        controls_to_a -= to_a * (1 - is_case)
        pool[index] = 2 * (1 - to_a) + is_case


@compile_loop
def _split_pooled_ranking(
    pool: PooledRanking, cases_by_rank_a: Counts, cases_by_rank_b: Counts
) -> None:
    rank_a = rank_b = cases_a = cases_b = 0
    for index in range(pool.size):
        to_b, is_case = pool[index] >> 1, pool[index] & 1
        # Updating both markers, one of them by 0, avoids an unpredictable branch.
        rank_a += 1 - to_b
        rank_b += to_b
        cases_a += is_case & (1 - to_b)
        cases_b += is_case & to_b
        cases_by_rank_a[rank_a] = cases_a
        cases_by_rank_b[rank_b] = cases_b
