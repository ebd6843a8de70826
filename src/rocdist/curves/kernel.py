"""The Gaussian kernel ROC curve (Zou, Hall and Shapiro, 1997).

The FPR and TPR are sums of normal tail probabilities, parametrized by the threshold. No fixed grid
covers the score range, because one outlier would make it too coarse. The sums are evaluated to
about 1e-10 in a time independent of the sample size, and vertices are added adaptively where the
curve is nonlinear. All distances are in units of the bandwidth.
"""

import math
from collections.abc import Callable
from functools import partial
from numbers import Number

import numpy as np

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Counts, Floats, WeightedCounts
from rocdist.curves.sample import Sample
from rocdist.errors import NotApplicable
from rocdist.theory.distortion import Polygon

TOLERANCE = 4e-5  # The maximum interpolation error in the TPR.
TRUNCATION_RADIUS = 9.0  # A normal tail beyond this is under 1e-18.
BIN_WIDTH = 0.25
TAYLOR_TERM_COUNT = 8


class KernelCurve(Polygon):
    """The ROC curve of the two classes after Gaussian smoothing. Its TPR is accurate to 1e-4.

    Attributes
    ----------
    bandwidth : float
        The kernel's standard deviation. It comes from Silverman's rule on the pooled scores.

    See Also
    --------
    roc : Estimate this curve with ``method="kernel"``.
    EmpiricalCurve : The unsmoothed ROC curve.
    """

    _exported_attributes = "x", "y", "area", "bandwidth"

    def __init__(self, sample: Sample) -> None:
        blocks = sample.blocks
        scores = _get_numeric_scores(sample)
        self.bandwidth = _compute_bandwidth(sample, scores)
        # Capping spacings at twice the truncation radius leaves the curve unchanged, and keeps
        # outliers in the range where float64 resolves one bandwidth.
        with np.errstate(over="ignore"):
            spacings = np.minimum(np.diff(scores) / self.bandwidth, 2 * TRUNCATION_RADIUS)
        positions = np.cumulative_sum(spacings, include_initial=True)
        bins = np.floor(positions / BIN_WIDTH)  # Only non-empty bins get a centre.
        centres = (bins[np.append(True, bins[1:] > bins[:-1])] + 0.5) * BIN_WIDTH
        moments = np.zeros((centres.size, 2, TAYLOR_TERM_COUNT))
        _accumulate_bin_moments(positions, blocks.controls, blocks.cases, centres, moments)
        moments /= np.array([[sample.n_controls], [sample.n_cases]])
        upper_tail_mass = np.zeros((centres.size + 1, 2))
        upper_tail_mass[:-1] = np.cumsum(moments[::-1, :, 0], axis=0)[::-1]
        rates = _compute_vertices(
            partial(_compute_rates, centres, moments, upper_tail_mass),
            -TRUNCATION_RADIUS,
            positions[-1] + TRUNCATION_RADIUS,
        )
        # The exact curve is continuous: only its first point has an FPR of 0.
        fpr, tpr = np.maximum.accumulate(np.clip(rates, 1e-300, 1)).T
        super().__init__(np.concatenate([[0], fpr, [1]]), np.concatenate([[0], tpr, [1]]))


def _get_numeric_scores(sample: Sample) -> Floats:
    """Return the distinct signed scores of `sample` as floats, in ascending order.

    Non-numeric categories are represented by their integer codes.
    """
    if sample.levels is None:
        return sample.blocks.scores
    levels = sample.thresholds[:0:-1]
    if not all(isinstance(level, Number) for level in levels):
        return sample.blocks.scores
    middle = levels[levels.size // 2]
    # Shift large integers so that float64 represents their differences.
    scores = sample.direction_sign * (
        levels - middle if isinstance(middle, int) else levels
    ).astype(float)
    return scores if (scores[1:] >= scores[:-1]).all() else sample.blocks.scores


def _compute_bandwidth(sample: Sample, scores: Floats) -> float:
    """Return Silverman's bandwidth 0.9 min(sd, IQR / 1.34) N^(-1/5), using sd if the IQR is 0."""
    if scores[0] == scores[-1]:
        raise NotApplicable(
            "method='kernel' is undefined for a constant score, because the bandwidth is 0. Use "
            "method='empirical'."
        )
    if np.isinf(scores[0]) or np.isinf(scores[-1]):
        raise NotApplicable(
            "method='kernel' cannot smooth infinite scores, but the score is infinite in "
            f"{np.count_nonzero(np.isinf(sample.scores)):,} of {sample.scores.size:,} "
            "observations. Use a rank-based method, such as method='empirical'."
        )
    scale = max(-scores[0], scores[-1])  # Prevents overflow and underflow in the squares.
    counts, size = sample.blocks.controls + sample.blocks.cases, sample.scores.size
    deviations = scores / scale
    deviations -= np.einsum("i,i", counts, deviations) / size
    dispersion = scale * math.sqrt(np.einsum("i,i,i", counts, deviations, deviations) / (size - 1))
    # An interpolated quartile is the mean of the sorted scores over a rank interval of length 1.
    cumulative_counts, starts = np.cumsum(counts), np.array([0.25, 0.75]) * (size - 1)
    lower, upper = (
        _average_scores_over_ranks(scores, cumulative_counts, start, start + 1) for start in starts
    )
    if upper > lower:
        dispersion = min(dispersion, (upper - lower) / 1.34)
    return float(0.9 * dispersion * size**-0.2)


def _average_scores_over_ranks(
    scores: Floats, cumulative_counts: WeightedCounts, start: float, stop: float
) -> float:
    first, last = np.searchsorted(cumulative_counts[:-1], [start, stop])
    lengths = np.diff(np.concatenate([[start], cumulative_counts[first:last], [stop]]))
    return float(scores[first] + lengths @ (scores[first : last + 1] - scores[first]))


@compile_loop
def _accumulate_bin_moments(
    positions: Floats,
    controls: WeightedCounts,
    cases: WeightedCounts,
    centres: Floats,
    moments: Floats,
) -> None:
    """Add the moments of each bin and class to `moments`, indexed by bin, class and order k.

    Moment k is the sum of (position - centre)^k over the `positions` in the bin, weighted by the
    counts in `controls` or `cases`.
    """
    bin_ = 0
    for block, position in enumerate(positions):
        bin_ += position - centres[bin_] >= BIN_WIDTH / 2
        power = 1.0
        for k in range(TAYLOR_TERM_COUNT):
            moments[bin_, 0, k] += controls[block] * power
            moments[bin_, 1, k] += cases[block] * power
            power *= position - centres[bin_]


def _compute_rates(
    centres: Floats, moments: Floats, upper_tail_mass: Floats, thresholds: Floats
) -> Floats:
    """Return the smoothed FPR and TPR at each of `thresholds`, as two columns."""
    first, last = np.searchsorted(
        centres, [thresholds - TRUNCATION_RADIUS, thresholds + TRUNCATION_RADIUS]
    )
    rates: Floats = upper_tail_mass[last]
    _add_bin_tail_probabilities(centres, moments, thresholds, first, last, rates)
    return rates


@compile_loop
def _add_bin_tail_probabilities(
    centres: Floats, moments: Floats, thresholds: Floats, first: Counts, last: Counts, rates: Floats
) -> None:
    """Add each bin's normal tail probabilities to `rates`, by a Taylor series at its centre.

    The k-th derivative of the tail is a Hermite polynomial times the normal density, as in the
    fast Gauss transform (Greengard and Strain, 1991).
    """
    for i, threshold in enumerate(thresholds):
        for bin_ in range(first[i], last[i]):
            z = threshold - centres[bin_]
            coefficient = math.erfc(z / math.sqrt(2)) / 2
            previous, hermite = 0.0, math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            factorial = 1.0
            for k in range(TAYLOR_TERM_COUNT):
                rates[i, 0] += coefficient * moments[bin_, 0, k]
                rates[i, 1] += coefficient * moments[bin_, 1, k]
                factorial *= k + 1
                coefficient = hermite / factorial
                previous, hermite = hermite, z * hermite - k * previous


def _compute_vertices(compute_rates: Callable[[Floats], Floats], low: float, high: float) -> Floats:
    """Compute the vertices by adaptive subdivision of the thresholds from `low` to `high`.

    Each range is split into four until its TPR increment is at most `TOLERANCE`, or it is at most
    one bandwidth wide and its three interior points are within that tolerance of its chord.
    """
    starts, width = np.array([low]), high - low
    thresholds, vertices = [], []
    while starts.size:
        grid = starts[:, None] + width * np.linspace(0, 1, 5)
        rates = compute_rates(grid.ravel())
        thresholds.append(grid.ravel())
        vertices.append(rates)
        fpr, tpr = rates.T.reshape(2, -1, 5)
        fpr_change, tpr_change = fpr[:, :1] - fpr[:, 1:], tpr[:, :1] - tpr[:, 1:]
        chord_deviation = np.abs(
            tpr_change * fpr_change[:, -1:] - fpr_change * tpr_change[:, -1:]
        ).max(axis=1)
        # The 1e-12 handles a vertical segment, whose FPR increment is only rounding error.
        is_linear = (width <= 1) & (chord_deviation <= TOLERANCE * (fpr_change[:, -1] + 1e-12))
        needs_subdivision = ~is_linear[:, None] & (-np.diff(tpr) > TOLERANCE)
        starts, width = grid[:, :-1][needs_subdivision], width / 4
    _, ascending = np.unique(np.concatenate(thresholds), return_index=True)
    return np.concatenate(vertices)[ascending[::-1]]
