"""Rossa's statistics Z1 and Z2, from the case counts in the cells between the controls.

The n sorted controls partition the score scale into n + 1 cells. The cells are represented by
*edges*: n + 2 cumulative case counts from 0 to m, so that cell i contains
``edges[i + 1] - edges[i]`` cases.
"""

import numpy as np

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Floats
from rocdist.curves.sample import Sample
from rocdist.inference.resampling.cumulative_counts import CumulativeCounts, get_class_sizes


def compute_published_cumulative_counts(sample: Sample) -> Floats:
    """Compute the cumulative case counts of `sample` at the cell edges, as in Rossa's equation 3.

    A case is ranked above all controls with which it is tied.
    """
    controls, cases = sample.sorted_classes
    return np.concatenate([[0.0], np.searchsorted(cases, controls), [cases.size]])


def count_outer_bin_controls(edges: Floats, bins: int) -> int:
    """Return the minimum of the control counts in the lowest and the highest of `bins` bins."""
    low, high = edges.searchsorted(
        [(cases_per_bin := edges[-1] / max(bins, 1)), edges[-1] - cases_per_bin]
    )
    return int(min(low, edges.size - high))


@compile_loop
def allocate_bin_edges(counts: CumulativeCounts) -> Floats:
    """Allocate the `edges` array of `fill_bin_edges`, of size n + 2 for n controls in `counts`."""
    return np.empty(get_class_sizes(counts)[0] + 2)


@compile_loop
def fill_bin_edges(counts: CumulativeCounts, edges: Floats) -> Floats:
    """Fill `edges` with the cumulative case counts of `counts` at the cell edges, and return it.

    A case tied with t controls is divided equally among t + 1 cells.
    """
    rows, cases = counts
    edges[0] = 0.0
    for block in range(1, rows.size):
        controls_below = rows[block - 1] - cases[block - 1]
        tied_controls = rows[block] - cases[block] - controls_below
        cases_per_cell = (cases[block] - cases[block - 1]) / (tied_controls + 1)
        # To avoid a branch, this is also written for a block with no control, then overwritten.
        edges[controls_below + 1] = cases[block - 1] + cases_per_cell
        for step in range(2, tied_controls + 1):
            edges[controls_below + step] = cases[block - 1] + step * cases_per_cell
    edges[-1] = cases[-1]
    return edges


@compile_loop
def compute_z1(edges: Floats) -> float:
    """Compute Pearson's chi-square for uniformity of the cell counts of `edges` (equation 14)."""
    expected = edges[-1] / (edges.size - 1)
    total = 0.0
    for cell in range(edges.size - 1):
        total += (edges[cell + 1] - edges[cell] - expected) ** 2
    return float(total / expected)


@compile_loop
def compute_z2(edges_a: Floats, edges_b: Floats) -> float:
    """Compute Pearson's chi-square for homogeneity of the cell counts of `edges_a` and `edges_b`.

    Cells that are empty for both markers are omitted (equation 19).
    """
    cases_a, cases_b = edges_a[-1], edges_b[-1]
    total = 0.0
    for cell in range(edges_a.size - 1):
        a, b = edges_a[cell + 1] - edges_a[cell], edges_b[cell + 1] - edges_b[cell]
        total += (a * cases_b - b * cases_a) ** 2 / (a + b) if a + b > 0 else 0.0
    return float(total / (cases_a * cases_b))


@compile_loop
def compute_binned_z2(edges_a: Floats, edges_b: Floats, bins: int) -> float:
    """Compute Z2 for `edges_a` and `edges_b`, grouped into `bins` quantile bins of pooled cases.

    If `bins` is 0, the cells are not grouped.
    """
    if bins == 0:
        return compute_z2(edges_a, edges_b)
    binned_a, binned_b = np.empty(bins + 1), np.empty(bins + 1)
    binned_a[0], binned_a[-1] = 0.0, edges_a[-1]
    binned_b[0], binned_b[-1] = 0.0, edges_b[-1]
    for boundary in range(1, bins):
        pooled_count = (edges_a[-1] + edges_b[-1]) * boundary / bins
        binned_a[boundary] = _count_first_marker_cases(edges_a, edges_b, pooled_count)
        binned_b[boundary] = pooled_count - binned_a[boundary]
    return compute_z2(binned_a, binned_b)


@compile_loop
def _count_first_marker_cases(edges_a: Floats, edges_b: Floats, pooled_count: float) -> float:
    """Return the first marker's case count among the lowest `pooled_count` pooled cases."""
    low_a, high_a = _find_cell_bounds(edges_a, edges_b, pooled_count)
    low_b, high_b = _find_cell_bounds(edges_b, edges_a, pooled_count)
    # On the intersection of the two cells, both cumulative counts are linear.
    low, high = max(low_a, low_b), min(high_a, high_b)
    start_a, start_b = _interpolate_case_count(edges_a, low), _interpolate_case_count(edges_b, low)
    increase_a, increase_b = (
        _interpolate_case_count(edges_a, high) - start_a,
        _interpolate_case_count(edges_b, high) - start_b,
    )
    if increase_a + increase_b <= 0:
        return start_a
    return start_a + increase_a * (pooled_count - start_a - start_b) / (increase_a + increase_b)


@compile_loop
def _find_cell_bounds(
    edges: Floats, other_edges: Floats, pooled_count: float
) -> tuple[float, float]:
    """Return the bounds in [0, 1] of the cell of `edges` that contains `pooled_count`.

    A binary search finds where the sum of the cumulative case counts `edges` and `other_edges`
    equals `pooled_count`.
    """
    cell_count = edges.size - 1
    low, high = 0, cell_count
    while high - low > 1:
        middle = (low + high) // 2
        if edges[middle] + _interpolate_case_count(other_edges, middle / cell_count) < pooled_count:
            low = middle
        else:
            high = middle
    return low / cell_count, high / cell_count


@compile_loop
def _interpolate_case_count(edges: Floats, position: float) -> float:
    """Linearly interpolate the cumulative case counts `edges` at `position` in [0, 1].

    The cells have equal width.
    """
    scaled = position * (edges.size - 1)
    cell = min(int(scaled), edges.size - 2)
    return float(edges[cell] + (scaled - cell) * (edges[cell + 1] - edges[cell]))
