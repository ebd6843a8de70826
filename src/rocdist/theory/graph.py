"""Evaluation of a curve: values, derivatives, areas, concavity and plotting coordinates."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import isotonic_regression

from rocdist.theory.arrays import apply_elementwise_function, validate_unit_interval
from rocdist.theory.checks import Check, format_within_tolerance
from rocdist.theory.display import resolve_axes
from rocdist.theory.logits import (
    MAX_LOGIT,
    Array,
    Function,
    compute_log_jacobian,
    expit,
    log_expit,
    logit,
)
from rocdist.theory.parameters import documented
from rocdist.theory.quadrature import UnitIntegral

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


@np.errstate(all="ignore")
def _estimate_log_slope(transform_logits: Function, z: Array, step: float) -> Array:
    """Estimate the log derivative log q'(u) at `z` = logit(u) by a central difference.

    `transform_logits` maps logit(u) to logit(q(u)), and `step` is the minimum step size on the
    logit scale.
    """
    z = np.clip(z, -MAX_LOGIT, 20)
    steps = step * np.exp(np.maximum(z, 0) / 3)  # The resolution of u decreases near 1.
    left, value, right = (transform_logits(z + k * steps) for k in (-1, 0, 1))
    slope = np.where(np.isfinite(right - left), (right - left) / (2 * steps), 0)
    return np.log(np.maximum(slope, 0)) + compute_log_jacobian(value) - compute_log_jacobian(z)


class CurveEvaluator(ABC):
    """Base class of ``Distortion`` that computes values, derivatives, integrals and concavity."""

    @abstractmethod
    def _evaluate(self, u: Array) -> Array:
        """Return q(u) for a 1-D array u in [0, 1]."""

    def _compute_integral(self, u: Array) -> Array:
        """Return the area under the curve over [0, u] for a 1-D array u in [0, 1]."""
        return self._area_integral.integrate_lower_tail(logit(u))

    def _transform_logits(self, z: Array) -> Array:
        """Return logit q(u) at z = logit(u). Subclasses override this for accuracy in the tails."""
        return logit(self(expit(z)))

    def _compute_log_slope(self, z: Array) -> Array:
        """Return log q'(u) at z = logit(u)."""
        return _estimate_log_slope(self._transform_logits, z, 1e-5)

    @np.errstate(invalid="ignore")
    def _estimate_logit_error(self, z: Array) -> Array:
        """Estimate the numerical error of ``_transform_logits`` and ``_compute_log_slope`` at z."""
        slope, coarse_slope = (
            self._compute_log_slope(z),
            _estimate_log_slope(self._transform_logits, z, 2e-5),
        )
        return np.where(slope == coarse_slope, 0, np.abs(slope - coarse_slope))

    def _get_increasing_range(self) -> Array:
        """Return the logits of sup{u : q(u) = 0} and inf{u : q(u) = 1}, infinite if unknown."""
        return np.array([-np.inf, np.inf])

    @cached_property
    def _area_integral(self) -> UnitIntegral:
        return UnitIntegral(
            lambda z: log_expit(self._transform_logits(z)),
            (-MAX_LOGIT, 60),
            extrapolate_tails=False,
        )

    @overload
    def __call__(self, u: float) -> float: ...
    @overload
    def __call__(self, u: Array) -> Array: ...
    @overload
    def __call__(self, u: ArrayLike) -> float | Array: ...
    @documented
    def __call__(self, u: ArrayLike) -> Any:
        """Evaluate the curve at u. At a jump, the value is the right limit.

        Returns
        -------
        float or ndarray
            q(u), with the same shape as u. For a ROC curve, it is the true positive rate.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve(0.5)
        0.75
        """

        def evaluate_clipped(u: Array) -> Array:
            return np.where(u == 1, 1.0, np.clip(self._evaluate(validate_unit_interval(u)), 0, 1))

        return apply_elementwise_function(evaluate_clipped, u)

    @property
    def area(self) -> float:
        """The area under the curve.

        Returns
        -------
        float
            The AUROC of a ROC curve, or the AUOD of an OD curve.

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), eqs. 3.5 and 3.6.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve.area
        0.625
        """
        return self.partial_area(0, 1)

    @documented
    def partial_area(self, low: float, high: float, *, standardized: bool = False) -> float:
        """Compute the area under the curve over [low, high].

        Parameters
        ----------
        low, high : float
            The limits, with 0 <= low <= high <= 1. For a ROC curve, they are false positive rates.
        standardized : bool
            Whether to apply McClish's (1989) standardization,
            (1 + (area - c) / (high - low - c)) / 2, where c is the area under the diagonal. The
            result is 1/2 for the diagonal and 1 for a perfect marker.

        Returns
        -------
        float
            The area, or its standardized form.

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), eqs. 5.1 and 5.4.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0, 1], [0, 0.5, 1])
        >>> curve.partial_area(0, 0.5), curve.partial_area(0, 0.5, standardized=True)
        (0.3125, 0.75)
        """
        if not 0 <= low <= high <= 1:
            raise ValueError(
                f"a partial area requires 0 <= low <= high <= 1, but got low={low}, high={high}"
            )
        area_to_low, area_to_high = self._compute_integral(np.array([low, high], dtype=float))
        area = float(min(max(area_to_high - area_to_low, 0), high - low))
        if not standardized:
            return area
        if low == high:
            raise ValueError(f"a standardized partial area requires low < high, but both are {low}")
        diagonal_area = (high**2 - low**2) / 2
        return (1 + (area - diagonal_area) / (high - low - diagonal_area)) / 2

    @documented
    def derivative(self, u: ArrayLike) -> Any:
        """Evaluate the derivative of the curve at u.

        Returns
        -------
        float or ndarray
            q'(u), with the same shape as u. For a ROC curve, it is the likelihood ratio at the
            threshold with false positive rate u.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve.derivative([0.25, 0.75])
        array([1.5, 0.5])
        """
        with np.errstate(over="ignore"):
            return apply_elementwise_function(
                lambda u: np.exp(self._compute_log_slope(logit(validate_unit_interval(u)))), u
            )

    def is_concave(self) -> Check:
        """Check concavity: no point of the curve lies below a chord.

        Returns
        -------
        Check
            If false, ``witness`` is a value of u at which the property is violated.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> bool(curve.is_concave())
        True
        """
        return check_concavity(*self.points(), concave=True)

    def is_convex(self) -> Check:
        """Check convexity: no point of the curve lies above a chord.

        Returns
        -------
        Check
            If false, ``witness`` is a value of u at which the property is violated.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve.is_convex().witness
        0.5
        """
        return check_concavity(*self.points(), concave=False)

    @documented
    def points(self) -> tuple[Array, Array]:
        """Return the (x, y) coordinates of the curve, at a resolution sufficient for plotting.

        Returns
        -------
        tuple of two ndarrays
            x and y from (0, 0) to (1, 1), including both endpoints of each vertical segment.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve.points()
        (array([0. , 0.5, 1. ]), array([0.  , 0.75, 1.  ]))
        """
        x = np.union1d(np.linspace(0, 1, 257), expit(np.arange(-24.0, 25)))
        y = self(x)
        for _ in range(48):
            steep_indices = np.flatnonzero((np.diff(y) > 1 / 128) & (np.diff(x) > 1e-15))
            if not steep_indices.size:
                break
            midpoints = (x[steep_indices] + x[steep_indices + 1]) / 2
            x, y = (
                np.insert(x, steep_indices + 1, midpoints),
                np.insert(y, steep_indices + 1, self(midpoints)),
            )
        return (np.append(0.0, x), np.append(0.0, y)) if y[0] else (x, y)

    @documented
    def plot(self, ax: Axes | None = None, **style: Any) -> Line2D:
        """Plot the curve on ``ax``.

        Returns
        -------
        matplotlib.lines.Line2D
            The plotted line.

        Examples
        --------
        >>> from rocdist import theory
        >>> from matplotlib.figure import Figure
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> line = curve.plot(Figure().subplots(), color="black")
        """
        return resolve_axes(ax).plot(*self.points(), **style)[0]


_HULL_TOLERANCE = 1e-9
"""Maximum deviation of a curve from its hull, on the probability scale."""


def check_concavity(x: Array, y: Array, *, concave: bool) -> Check:
    """Check that the curve (`x`, `y`) is concave if `concave` is true, and otherwise convex.

    The curve must be within `_HULL_TOLERANCE` of its least concave majorant or its greatest convex
    minorant, respectively.
    """

    # After a 45-degree rotation all slopes lie in [-1, 1], so jumps need no special handling.
    rotated_x, rotated_y = x + y, y - x
    distinct = np.append(True, np.diff(rotated_x) > 1e-200)
    x, rotated_x, rotated_y = x[distinct], rotated_x[distinct], rotated_y[distinct]
    steps = np.diff(rotated_x)
    slopes = np.diff(rotated_y) / steps
    hull_slopes = isotonic_regression(slopes, weights=steps, increasing=not concave).x
    deviation = np.abs(np.cumsum((hull_slopes - slopes) * steps))
    if deviation.max() <= _HULL_TOLERANCE:
        return Check(True)
    witness, side = float(x[1 + deviation.argmax()]), "below" if concave else "above"
    evidence = (
        f"the curve lies {side} one of its chords at "
        f"{format_within_tolerance(witness, (1 - witness) / 100)}"
    )
    return Check(False, evidence, witness, size=float(deviation.max()))
