"""The concave ROC curve, and the score ranges on which its likelihood ratio is constant.

Pooling adjacent scores until the proportion of cases is nondecreasing is isotonic regression. On
the ROC curve the same pooling yields the convex hull (Fawcett and Niculescu-Mizil, 2007, Machine
Learning 68), so the concave curve and the calibration curve share this implementation.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import isotonic_regression

from rocdist.curves.counting import WeightedCounts
from rocdist.curves.empirical import EmpiricalCurve
from rocdist.curves.sample import Sample
from rocdist.theory.distortion import Polygon
from rocdist.theory.serialization import Serializable

# Adjacent segments whose case proportions differ by less than this are treated as collinear.
_COLLINEARITY_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Stretch(Serializable):
    """A range of scores and the corresponding segment of the ROC curve.

    Attributes
    ----------
    scores : tuple
        The minimum and maximum observed scores in the range. NaN for a fold-averaged curve.
    fpr, tpr : tuple of float
        The false and the true positive rate at the two endpoints of the segment.
    likelihood_ratio : float
        The proportion of cases with a score in the range, divided by that of controls.

    See Also
    --------
    ConcaveCurve : The concave ROC curve, which lists its score ranges.
    """

    scores: tuple[Any, Any]
    fpr: tuple[float, float]
    tpr: tuple[float, float]
    likelihood_ratio: float

    def __str__(self) -> str:
        scores = dict.fromkeys(f"{s:.6g}" if isinstance(s, float) else str(s) for s in self.scores)
        if len(scores) < len(set(self.scores)):  # Equal to six significant digits.
            scores = dict.fromkeys(map(str, self.scores))
        return (
            f"scores of {' to '.join(scores)} (FPR {self.fpr[0]:.3g} to {self.fpr[1]:.3g}) have a "
            f"likelihood ratio of {self.likelihood_ratio:.3g}"
        )


class ConcaveCurve(Polygon):
    """The least concave majorant of the empirical ROC curve: the convex hull of its vertices.

    It is the ROC curve of the score after isotonic regression. Its `area` is optimistically biased,
    because the regression is fitted to the same observations. `concave_auc` corrects the bias.

    Attributes
    ----------
    fpr, tpr, thresholds : ndarray
        The rates and threshold at each vertex of the convex hull.
    stretches : list of Stretch
        The score range between consecutive vertices, in decreasing order of likelihood ratio.

    See Also
    --------
    roc : Estimate this curve with ``method="concave"``.
    concave_auc : The AUC of the concave curve, corrected for optimism.
    """

    _frame_columns = "fpr", "tpr", "thresholds"
    _exported_attributes = *_frame_columns, "area", "stretches"

    def __init__(self, sample: Sample) -> None:
        self._empirical, self._sign = EmpiricalCurve(sample), sample.direction_sign
        self._hull_indices = np.flatnonzero(find_hull_vertices(*self._empirical.points()))
        super().__init__(
            self._empirical.fpr[self._hull_indices], self._empirical.tpr[self._hull_indices]
        )
        self.fpr, self.tpr = self.x, self.y
        self.thresholds = self._empirical.thresholds[self._hull_indices]

    @cached_property
    def stretches(self) -> list[Stretch]:
        return build_score_ranges(self._empirical, self._hull_indices, self._sign)


def build_score_ranges(curve: EmpiricalCurve, vertices: NDArray[Any], sign: float) -> list[Stretch]:
    """Build a `Stretch` for each pair of consecutive vertex indices in `vertices` of `curve`.

    `sign` is 1 if higher scores indicate a case, and -1 if lower scores do.
    """
    score_ranges = []
    for start, end in pairwise(vertices):
        (left, right), (bottom, top) = (rate[[start, end]].tolist() for rate in curve.points())
        lowest, highest = curve.thresholds[[end, start + 1]][:: int(sign)].tolist()
        ratio = (top - bottom) / (right - left) if right > left else inf
        score_ranges.append(Stretch((lowest, highest), (left, right), (bottom, top), ratio))
    return score_ranges


def find_hull_vertices(fp: WeightedCounts, tp: WeightedCounts) -> NDArray[np.bool_]:
    """Return the mask of the points (`fp`, `tp`) that are vertices of the upper convex hull.

    Each row of a 2-D input is one curve. The two axes may have any scale. Among coincident
    points, the first is the hull vertex.

    >>> find_hull_vertices(np.array([0, 0, 1, 1, 2]), np.array([0, 1, 1, 2, 2]))
    array([ True,  True, False,  True,  True])
    """
    cases = np.diff(np.atleast_2d(tp))
    rows = cases + np.diff(np.atleast_2d(fp))
    curve, step = np.nonzero(rows)
    cases, rows = cases[curve, step], rows[curve, step]
    # The offset puts each curve's proportions below those of all earlier curves, so one regression
    # fits every curve.
    proportions = isotonic_regression(cases / rows - 2 * curve, weights=rows, increasing=False).x
    is_segment_end = np.diff(proportions, append=-inf) < -_COLLINEARITY_TOLERANCE
    is_hull_vertex = np.zeros(np.atleast_2d(fp).shape, np.bool_)
    is_hull_vertex[:, 0] = is_hull_vertex[curve[is_segment_end], step[is_segment_end] + 1] = True
    return is_hull_vertex.reshape(fp.shape)
