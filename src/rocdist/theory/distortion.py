"""Distortions (non-decreasing curves from (0, 0) to (1, 1)) and their transformations.

Every ROC curve in the package, exact or estimated, is a distortion. A curve may have jumps, and is
right-continuous at each of them, including at 0.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocdist.errors import NotApplicable
from rocdist.theory.arrays import get_function_name, vectorize_function
from rocdist.theory.bisection import invert_monotone_function
from rocdist.theory.graph import CurveEvaluator
from rocdist.theory.logits import Array, Function, expit, log_expit, logit
from rocdist.theory.parameters import documented
from rocdist.theory.serialization import ArrayResult, Serializable


class Distortion(CurveEvaluator, Serializable):
    """A non-decreasing curve q from (0, 0) to (1, 1), and the base class of all ROC curves.

    A subclass defines a family of curves by implementing ``_evaluate``. All other operations are
    computed numerically, unless the subclass overrides them with closed forms. A family with a jump
    in (0, 1] must override ``dual``.

    See Also
    --------
    Polygon : Piecewise linear distortion.
    as_distortion : Convert a function to a distortion.
    roc_distortion : ROC curve of two distributions.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 2.3.

    Examples
    --------
    >>> from rocdist import theory
    >>> class Square(theory.Distortion):
    ...     def _evaluate(self, u):
    ...         return u**2
    >>> Square()(0.5), round(Square().area, 6)
    (0.25, 0.333333)
    """

    _exported_attributes: ClassVar[tuple[str, ...]] = ("area",)

    def dual(self) -> Distortion:
        """Return the dual distortion. The ROC and OD curves are duals of each other.

        Returns
        -------
        Distortion
            1 - q(1 - u).

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), eqs. 3.3 and 3.4.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve.dual()(0.5)
        0.25
        """
        return Dual(self)

    def inverse(self) -> Distortion:
        """Return the inverse distortion, which is the reflection of the curve in the diagonal.

        Returns
        -------
        Distortion
            The inverse of q. For a ROC curve, it is the curve with the two classes exchanged.

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> curve.inverse()(0.75)
        0.5
        """
        return Inverse(self)

    def relative(self) -> Distortion:
        """Return the normalized cumulative area: the relative AUROC or, for an OD curve, AUOD.

        Returns
        -------
        Distortion
            At u, the area over [0, u] divided by the total area.

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), eqs. 5.3 and 5.6.

        Examples
        --------
        >>> from rocdist import theory
        >>> diagonal = theory.Polygon([0, 1], [0, 1])
        >>> diagonal.relative()(0.5)
        0.25
        """
        return RelativeArea(self)

    @documented
    def iterates(self, count: int) -> list[Distortion]:
        """Apply ``relative`` iteratively ``count`` times, at a constant cost per iteration.

        Returns
        -------
        list of Distortion
            Iterates 1 to ``count``. Iterate k is at most u**k, so the limit is 0 for u < 1.

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), Remark 5.2.

        Examples
        --------
        >>> from rocdist import theory
        >>> diagonal = theory.Polygon([0, 1], [0, 1])
        >>> [round(curve(0.5), 12) for curve in diagonal.iterates(3)]
        [0.25, 0.125, 0.0625]
        """
        if count < 0:
            raise ValueError(f"count must be non-negative, but got {count}")
        curves = [self]
        for _ in range(count):
            curves.append(curves[-1].relative())
        return curves[1:]

    @documented
    def compose(self, inner: Distortion | Function) -> Distortion:
        """Return the composition of this distortion with ``inner``.

        Parameters
        ----------
        inner : Distortion or callable
            The distortion to apply first.

        Returns
        -------
        Distortion
            q(inner(u)).

        Examples
        --------
        >>> from rocdist import theory
        >>> curve = theory.Polygon([0, 0.5, 1], [0, 0.75, 1])
        >>> round(curve.compose(lambda u: u**2)(0.5), 12)
        0.375
        """
        return Composition(self, as_distortion(inner))


@documented
class Polygon(Distortion, ArrayResult):
    """Piecewise linear distortion through the vertices (x, y).

    Parameters
    ----------
    x, y : array_like
        The vertex coordinates, each non-decreasing from 0 to 1. A repeated x defines a jump.

    See Also
    --------
    Distortion : The base class.
    rocdist.EmpiricalCurve : Empirical ROC curve.

    Examples
    --------
    >>> from rocdist import theory
    >>> curve = theory.Polygon([0, 0.5, 0.5, 1], [0, 0.25, 0.75, 1])
    >>> curve(0.25), curve(0.5), curve.area
    (0.125, 0.75, 0.5)
    """

    _frame_columns: ClassVar[tuple[str, ...]] = "x", "y"
    _exported_attributes: ClassVar[tuple[str, ...]] = *_frame_columns, "area"

    def __init__(self, x: ArrayLike, y: ArrayLike) -> None:
        self.x, self.y = np.asarray(x, dtype=float).view(), np.asarray(y, dtype=float).view()
        self.x.flags.writeable = self.y.flags.writeable = False
        if self.x.ndim != 1 or self.x.shape != self.y.shape or self.x.size < 2:
            raise ValueError(
                "x and y must be 1-D arrays of equal length, at least 2, but have shapes "
                f"{self.x.shape} and {self.y.shape}"
            )
        for name, values in ("x", self.x), ("y", self.y):
            if values[0] != 0 or values[-1] != 1 or not (values[1:] >= values[:-1]).all():
                raise ValueError(
                    f"{name} must be non-decreasing, start at 0 and end at 1, but got {values}"
                )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.x.size} vertices, area {self.area:.4f}>"

    def _locate_segment(self, u: Array) -> tuple[NDArray[np.intp], Array, Array]:
        """Locate the segment that contains each `u`.

        Return the index of the last vertex with x <= `u`, and the x and y offsets of the point (u,
        q(u)) from that vertex.
        """
        start = np.searchsorted(self.x, u, side="right") - 1
        end = np.minimum(start + 1, self.x.size - 1)
        x_offset, width = u - self.x[start], self.x[end] - self.x[start]
        return (
            start,
            x_offset,
            (self.y[end] - self.y[start]) * (x_offset / np.where(x_offset > 0, width, 1)),
        )

    def _evaluate(self, u: Array) -> Array:
        # Round u to a vertex's x if they differ only by rounding error, e.g. 0.1 * 7 and 0.7.
        tolerance = np.minimum(4 * np.finfo(float).eps, u * 1e-6)
        vertex = self.x[np.searchsorted(self.x, u + tolerance, side="right") - 1]
        start, _, y_offset = self._locate_segment(np.where(vertex >= u - tolerance, vertex, u))
        return np.asarray(self.y[start] + y_offset)

    @cached_property
    def _cumulative_areas(self) -> Array:
        areas = np.zeros_like(self.x)
        np.cumsum(np.diff(self.x) * (self.y[1:] + self.y[:-1]) / 2, out=areas[1:])
        return areas

    def _compute_integral(self, u: Array) -> Array:
        start, x_offset, y_offset = self._locate_segment(u)
        return np.asarray(self._cumulative_areas[start] + x_offset * (self.y[start] + y_offset / 2))

    @np.errstate(divide="ignore")
    def _compute_log_slope(self, z: Array) -> Array:
        end = np.searchsorted(self.x, np.minimum(expit(z), np.nextafter(1, 0)), side="right")
        slope: Array = (self.y[end] - self.y[end - 1]) / (self.x[end] - self.x[end - 1])
        return np.log(slope)

    def _get_increasing_range(self) -> Array:
        return logit(self.x[[np.searchsorted(self.y, 0, "right") - 1, np.searchsorted(self.y, 1)]])

    def dual(self) -> Polygon:
        return Polygon(1 - self.x[::-1], 1 - self.y[::-1])

    def inverse(self) -> Polygon:
        return Polygon(self.y, self.x)

    @documented
    def points(self) -> tuple[Array, Array]:
        return self.x, self.y


class LogitDistortion(Distortion):
    """A distortion defined by ``_transform_logits``, and therefore accurate in both tails."""

    def _evaluate(self, u: Array) -> Array:
        return expit(self._transform_logits(logit(u)))


@dataclass(frozen=True)
class Dual(LogitDistortion):
    """The dual distortion, 1 - q(1 - u)."""

    curve: Distortion

    def _transform_logits(self, z: Array) -> Array:
        return -self.curve._transform_logits(-z)

    def _compute_log_slope(self, z: Array) -> Array:
        return self.curve._compute_log_slope(-z)

    def _compute_integral(self, u: Array) -> Array:
        return u - (self.curve.area - self.curve._compute_integral(1 - u))

    def dual(self) -> Distortion:
        return self.curve

    def points(self) -> tuple[Array, Array]:
        x, y = self.curve.points()
        return 1 - x[::-1], 1 - y[::-1]


@dataclass(frozen=True)
class Inverse(LogitDistortion):
    """The generalized inverse of a distortion, sup{v : q(v) <= u}."""

    curve: Distortion

    def _transform_logits(self, z: Array) -> Array:
        # The offset assigns a level within rounding error of a constant segment to that segment.
        return invert_monotone_function(self.curve._transform_logits, z + 1e-14, -np.inf, np.inf)

    def _compute_log_slope(self, z: Array) -> Array:
        return -self.curve._compute_log_slope(self._transform_logits(z))

    def _compute_integral(self, u: Array) -> Array:
        # The areas under the curve and under its inverse sum to the rectangle u * v.
        v = self(u)
        return u * v - self.curve._compute_integral(v)

    def dual(self) -> Distortion:
        return Inverse(self.curve.dual())

    def inverse(self) -> Distortion:
        return self.curve

    def points(self) -> tuple[Array, Array]:
        x, y = self.curve.points()
        return y, x


class RelativeArea(Distortion):
    """The area under q over [0, u], as a proportion of the total area."""

    def __init__(self, curve: Distortion) -> None:
        self.curve = curve
        self._total_area = float(curve._compute_integral(np.ones(1))[0])
        if not self._total_area > 0:
            raise NotApplicable(
                f"the area under the curve is 0, so the relative area of {curve!r} is undefined"
            )

    def __repr__(self) -> str:
        return f"{self.curve!r}.relative()"

    def _evaluate(self, u: Array) -> Array:
        return self.curve._compute_integral(u) / self._total_area

    def _compute_log_slope(self, z: Array) -> Array:
        return log_expit(self.curve._transform_logits(z)) - math.log(self._total_area)


@dataclass(frozen=True)
class Composition(LogitDistortion):
    """The composition of two distortions, outer(inner(u))."""

    outer: Distortion
    inner: Distortion

    def _transform_logits(self, z: Array) -> Array:
        return self.outer._transform_logits(self.inner._transform_logits(z))

    def _compute_log_slope(self, z: Array) -> Array:
        return self.outer._compute_log_slope(
            self.inner._transform_logits(z)
        ) + self.inner._compute_log_slope(z)

    def dual(self) -> Distortion:
        return _DualComposition(self)


class _DualComposition(Dual):
    """Dual of a composition: the composition of the duals, except where `inner` is constant."""

    curve: Composition

    def _transform_logits(self, z: Array) -> Array:
        outer, inner, u = self.curve.outer, self.curve.inner.dual(), expit(z)
        # Where the inner curve is constant at a jump of the outer curve, the composition takes the
        # right limit, whereas the dual of the outer curve reflects the left limit.
        level = inner._transform_logits(z)
        is_constant = inner(np.minimum(u + 1e-9, 1)) <= expit(level) * (1 + 1e-15)
        return np.where(
            is_constant, -outer._transform_logits(-level), outer.dual()._transform_logits(level)
        )


class CallableDistortion(Distortion):
    """A distortion defined by a user-supplied function."""

    def __init__(self, function: Function) -> None:
        self._function, self._name = (
            vectorize_function(function, "a distortion"),
            get_function_name(function),
        )
        u = np.linspace(0, 1, 1025)
        values = self._evaluate(u)
        if np.isnan(values).any():
            raise ValueError(f"the distortion returns NaN at u = {u[np.isnan(values)][0]:g}")
        if abs(values[0]) > 1e-12 or abs(values[-1] - 1) > 1e-12:
            raise ValueError(
                "a distortion must satisfy q(0) = 0 and q(1) = 1, "
                f"but got {values[0]:g} and {values[-1]:g}"
            )
        if (decreases := np.diff(values) < -1e-12).any():
            raise ValueError(
                "a distortion must be non-decreasing, "
                f"but it decreases after u = {u[decreases.argmax()]:g}"
            )

    def __repr__(self) -> str:
        return self._name

    @np.errstate(all="ignore")
    def _evaluate(self, u: Array) -> Array:
        values = self._function(u)
        # A formula such as u log u is undefined at an endpoint, so use its limit there.
        return np.where(np.isnan(values) & ((u == 0) | (u == 1)), u, values)


@documented
def as_distortion(q: Distortion | Function) -> Distortion:
    """Validate a function q and convert it to a ``Distortion``.

    Returns
    -------
    Distortion
        The same curve, with methods for its areas, dual and inverse.

    See Also
    --------
    Distortion : The returned type.
    distort : Apply a distortion to a distribution.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 2.3.

    Examples
    --------
    >>> from rocdist import theory
    >>> round(theory.as_distortion(lambda u: u**3).area, 12)
    0.25
    """
    return q if isinstance(q, Distortion) else CallableDistortion(q)
