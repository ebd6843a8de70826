"""Compiled loops that partition, merge and count scores.

A tie block is the set of observations that share one distinct score.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocdist.curves.compiled import compile_loop

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
WeightedCounts = NDArray[Any]
"""Integer counts or, with weights, floats that sum to the size of their class."""


@compile_loop
def partition_by_class(
    is_case: NDArray[np.bool_], scores: Floats, sign: float, out: Floats
) -> None:
    """Write `sign * scores` to `out`, with the controls first and the cases last."""
    front, back = 0, scores.size - 1
    for row in range(scores.size):
        # Writing to both ends and keeping one avoids a branch that cannot be predicted.
        out[front] = out[back] = sign * scores[row]
        front += not is_case[row]
        back -= is_case[row]


@compile_loop
def compute_doubled_u_statistic(controls: Floats, cases: Floats) -> int:
    """Return twice the Mann-Whitney U statistic of the sorted scores `controls` and `cases`.

    Each concordant pair contributes 2, and each tied pair 1.
    """
    below = at_or_below = total = 0
    for score in cases:
        while below < controls.size and controls[below] < score:
            below += 1
        at_or_below = max(at_or_below, below)
        while at_or_below < controls.size and controls[at_or_below] == score:
            at_or_below += 1
        total += below + at_or_below
    return total


@compile_loop
def merge_sorted_classes(
    controls: Floats, cases: Floats, scores: Floats, control_counts: Counts, case_counts: Counts
) -> int:
    """Merge sorted `controls` and `cases` into tie blocks, and return the number of blocks."""
    i = j = block = 0
    while i < controls.size or j < cases.size:
        score = min(
            controls[i] if i < controls.size else np.inf, cases[j] if j < cases.size else np.inf
        )
        first_control, first_case = i, j
        while i < controls.size and controls[i] == score:
            i += 1
        while j < cases.size and cases[j] == score:
            j += 1
        scores[block] = score
        control_counts[block] = i - first_control
        case_counts[block] = j - first_case
        block += 1
    return block


@compile_loop
def sum_block_weights(
    order: Counts, is_case: NDArray[np.bool_], scores: Floats, weights: Floats, blocks: Floats
) -> int:
    """Sum `weights` by tie block and class, and return the number of blocks.

    `blocks` must be zero on entry. Its rows receive the scores, control weights and case weights.
    """
    block = -1
    for row in order:
        if block < 0 or scores[row] != blocks[0, block]:
            block += 1
            blocks[0, block] = scores[row]
        blocks[1 + is_case[row], block] += weights[row]
    return block + 1


@compile_loop
def assign_row_blocks(order: Counts, controls: Counts, cases: Counts, blocks: Counts) -> None:
    """Write each row's tie block index to `blocks`.

    `order` holds the row indices sorted by score, and `controls` and `cases` the class counts of
    each tie block.
    """
    position = 0
    for block in range(controls.size):
        for _ in range(controls[block] + cases[block]):
            blocks[order[position]] = block
            position += 1


@compile_loop
def compute_placements(
    controls: WeightedCounts, cases: WeightedCounts, n: int, m: int, out: Floats
) -> None:
    """Write each block's placements to `out`, counting ties as 1/2.

    Column 0 is the proportion of the `m` cases above the block, and column 1 that of the `n`
    controls below it.
    """
    controls_below = cases_below = 0.0
    for block in range(controls.size):
        out[block, 0] = (m - cases_below - cases[block] / 2) / m
        out[block, 1] = (controls_below + controls[block] / 2) / n
        controls_below += controls[block]
        cases_below += cases[block]


def argsort_scores(scores: Floats) -> Counts:
    """Return the indices that sort `scores`, faster than `np.argsort`.

    It sorts integer keys that pack the leading bits of each score with its row index.
    """
    index_mask = (1 << scores.size.bit_length()) - 1
    keys = scores.view(np.int64) >> 63
    keys &= np.iinfo(np.int64).max
    keys ^= scores.view(np.int64)  # Negative floats sort in reverse as integers.
    keys &= ~index_mask
    keys |= np.arange(scores.size)
    keys.sort()
    keys &= index_mask
    # Scores with equal leading bits may be out of order. A stable sort is fast on nearly sorted
    # input.
    return keys.take(np.argsort(scores[keys], stable=True))


def select_spaced_indices(distance: Floats, max_points: int) -> Counts:
    """Downsample the nondecreasing array `distance`, and return the selected indices.

    They are the indices at `max_points` equally spaced values of `distance`, each with the
    preceding index to preserve discontinuities. All indices are returned if there are at most 2 *
    `max_points`.
    """
    if distance.size <= 2 * max_points:
        return np.arange(distance.size)
    indices = np.searchsorted(distance, np.linspace(distance[0], distance[-1], max_points))
    return np.union1d(indices, np.maximum(indices - 1, 0))


def compute_doubled_ranks(counts: WeightedCounts) -> WeightedCounts:
    """Return, for each tie block, twice the sum of `counts` below it plus its own count."""
    ranks = np.cumsum(counts)
    ranks *= 2
    ranks -= counts
    return ranks


def compute_weighted_auc(controls: Floats, cases: Floats) -> float:
    """Compute the AUC from the total weights of `controls` and `cases` in each tie block.

    Dividing by the sum of the concordant and discordant weights avoids rounding error at an AUC of
    0, 1/2 or 1.
    """
    concordant = np.einsum("i,i", cases, compute_doubled_ranks(controls))
    return float(
        concordant / (concordant + np.einsum("i,i", controls, compute_doubled_ranks(cases)))
    )
