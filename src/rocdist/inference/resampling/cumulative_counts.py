"""Cumulative counts by tie block, the sufficient statistics of the rank tests."""

from typing import NamedTuple

import numpy as np

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Counts
from rocdist.curves.sample import Sample


class CumulativeCounts(NamedTuple):
    """The numbers of observations and of cases at or below each distinct score, after a leading 0.

    A resample keeps `rows`, which encodes the observed ties, and recomputes `cases`.
    """

    rows: Counts
    cases: Counts


def compute_cumulative_counts(sample: Sample) -> CumulativeCounts:
    """Return the cumulative counts of `sample` in ascending order of score."""
    blocks = sample.blocks
    return CumulativeCounts(
        np.cumulative_sum(blocks.controls + blocks.cases, include_initial=True),
        np.cumulative_sum(blocks.cases, include_initial=True),
    )


@compile_loop
def allocate_matching_counts(counts: CumulativeCounts) -> CumulativeCounts:
    """Return an output buffer with the tie blocks of `counts` and zero case counts."""
    return CumulativeCounts(counts.rows, np.zeros(counts.rows.size, np.int64))


@compile_loop
def get_class_sizes(counts: CumulativeCounts) -> tuple[int, int]:
    """Return the numbers of controls and of cases in `counts`."""
    return counts.rows[-1] - counts.cases[-1], counts.cases[-1]


@compile_loop
def compute_class_weights(
    counts: CumulativeCounts, other_counts: CumulativeCounts
) -> tuple[float, float]:
    """Return the control and case weights that scale `counts` to the pooled class sizes.

    The pooled sizes are the sums of those of `counts` and `other_counts`.
    """
    controls, cases = get_class_sizes(counts)
    other_controls, other_cases = get_class_sizes(other_counts)
    return (controls + other_controls) / controls, (cases + other_cases) / cases


@compile_loop
def restore_ties(cases_by_rank: Counts, counts: CumulativeCounts) -> None:
    """Set `counts.cases` from `cases_by_rank`, the cumulative case counts of an untied ranking."""
    for block in range(counts.rows.size):
        counts.cases[block] = cases_by_rank[counts.rows[block]]
