"""Large-sample approximations that avoid processing every observation in each resample.

The bootstrap merges adjacent tie blocks. A test computes its null distribution on a thinned sample,
and rescales it. Estimates and observed statistics always use all observations.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rocdist.curves.counting import Counts
from rocdist.curves.rows import as_read_only
from rocdist.curves.sample import Sample, VertexCounts
from rocdist.inference.variance.placements import compute_block_placements, get_row_values

LARGE_SAMPLE_THRESHOLD = 50_000

# The number of merged blocks per class. Merging removes under 2% of the curve's variance.
_MERGED_BLOCK_COUNT = 400

# Minimum row count of a thinned sample, and minimum `_sum_placement_deviations` of each class.
_MIN_THINNED_ROWS = 10_000
_MIN_THINNED_DEVIATION = 50


def is_large_iid_sample(sample: Sample) -> bool:
    """Return whether `sample` is i.i.d. and has more than `LARGE_SAMPLE_THRESHOLD` rows."""
    return sample.scores.size > LARGE_SAMPLE_THRESHOLD and not sample.design.components


def thin_vertices(vertices: VertexCounts, candidates: Counts) -> Counts:
    """Return a subset of the vertex indices `candidates`, evenly spaced in the logit of each rate.

    Merged blocks thus shrink to single observations near rates of 0 and 1, and a large tie block
    keeps both of its endpoints.
    """
    if candidates.size <= 2 * _MERGED_BLOCK_COUNT:
        return candidates
    selected = [candidates[[0, -1]]]
    for totals in vertices:
        counts, size = totals[candidates], totals[-1]
        first, last = (math.log((count + 1) / (size - count + 1)) for count in counts[[0, -1]])
        indices = counts.searchsorted(
            expit(np.linspace(first, last, _MERGED_BLOCK_COUNT)) * (size + 2) - 1
        )
        jumps = indices[1:][np.diff(indices) == 0]
        selected.append(candidates[np.concatenate([indices, jumps - 1]).clip(0, counts.size - 1)])
    return np.unique(np.concatenate(selected))


def thin_samples(
    samples: Sequence[Sample], *, paired: bool = False, max_step: float = math.inf
) -> tuple[list[Sample], float]:
    """Return a systematic subsample of each of `samples`, and the thinning step k <= `max_step`.

    A subsample has every k-th observation of each class, in order of score. With a rare class,
    little class overlap or nearly identical markers, few observations determine a test statistic.
    Then k is smaller, or `samples` are returned unchanged with k = 1.
    """
    groups = [samples] if paired else [[sample] for sample in samples]
    if not all(map(is_large_iid_sample, samples)):
        return list(samples), 1.0
    step = min(max_step, *(_compute_max_step(group) for group in groups))
    if step < 2:
        return list(samples), 1.0
    return [
        sample for group in groups for sample in _take_systematic_sample(int(step), group)
    ], float(int(step))


def _compute_max_step(group: Sequence[Sample]) -> float:
    return min(
        group[0].scores.size / _MIN_THINNED_ROWS,
        min(_sum_placement_deviations(group)) / _MIN_THINNED_DEVIATION,
    )


def _sum_placement_deviations(group: Sequence[Sample]) -> list[float]:
    """Return each class's sum of absolute deviations of the placement values from the AUC.

    If `group` holds two paired markers, the deviations are the differences between an observation's
    two placement values. The sum approximates the number of observations that resampling can move
    across a typical threshold.
    """
    first = group[0]
    if len(group) == 1:
        deviations = np.abs(compute_block_placements(first) - first.area)
        return [
            float(deviation @ counts)
            for deviation, counts in zip(deviations.T, first.blocks[1:], strict=True)
        ]
    a, b = (get_row_values(sample, compute_block_placements(sample)) for sample in group)
    return list(np.bincount(first.is_case, np.abs(a - b)))


def _take_systematic_sample(step: int, group: Sequence[Sample]) -> list[Sample]:
    """Return every `step`-th observation of the samples in `group`, sorted by class and score.

    Each observation is encoded as one sort key, so the result is invariant to row order.
    """
    shape = 2, *(sample.blocks.scores.size for sample in group)
    keys = np.ravel_multi_index((group[0].is_case, *(marker.row_blocks for marker in group)), shape)
    keys.sort()
    classes, *blocks = np.unravel_index(keys[step // 2 :: step], shape)
    is_case: NDArray[np.bool_] = as_read_only(classes == 1)
    return [Sample(is_case, as_read_only(ranks.astype(np.float64)), None, 1.0) for ranks in blocks]
