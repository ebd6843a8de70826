"""Adaptive Chebyshev quadrature of a positive function, tabulated for evaluation at any point.

The domain is divided into panels, each subdivided until its Chebyshev series converges. Cumulative
sums are computed from both endpoints on the log scale, so a tail mass of 1e-300 has the same
relative precision as the center.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from numpy.typing import NDArray

from rocdist.theory.logits import MAX_LOGIT, Array, Function, log_expit

# The nodes include the panel endpoints, so a discontinuity between panels is detected.
_NODES = chebyshev.chebpts2(17)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).astype(np.float64)
_WEIGHTS = chebyshev.chebint(_TO_SERIES, lbnd=-1).sum(axis=0)
_TO_POWERS = np.transpose(
    [np.pad(chebyshev.cheb2poly([0] * k + [1]), (0, 17 - k)) for k in range(18)]
)
_SPLIT_FRACTIONS = np.linspace(0, 1, 5)

# Limits on refinement. Panels with the largest error are subdivided first.
_MAX_ITERATIONS = 48
_MAX_SPLITS_PER_ITERATION = 256


class _Panels(NamedTuple):
    left: Array
    right: Array
    log_values: Array
    """The log integrand, with a row for each panel and a column for each node."""

    def select_panels(self, indices: NDArray[np.intp] | NDArray[np.bool_]) -> _Panels:
        return _Panels(*(field[indices] for field in self))

    def fit_series(self) -> tuple[Array, Array, Array, Array]:
        """Fit a Chebyshev series to the integrand on each panel.

        Return the log scale factors, the series coefficients of the integrand normalized to a
        maximum of 1, the log integrals and the log error estimates.
        """
        peak = self.log_values.max(axis=1)
        values = np.exp(self.log_values - np.where(np.isfinite(peak), peak, 0)[:, None])
        series = _TO_SERIES @ values.T
        scale = peak + np.log((self.right - self.left) / 2)
        error = np.abs(series[-3:]).max(axis=0)
        return scale, series, scale + np.log(values @ _WEIGHTS), scale + np.log(error)


def _evaluate_panels(log_function: Function, left: Array, right: Array) -> _Panels:
    x = left[:, None] + (right - left)[:, None] * (_NODES + 1) / 2
    x[:, -1] = right
    log_values = log_function(x.ravel()).reshape(x.shape)
    # A node may coincide with a pole. The error estimate detects a non-integrable pole.
    return _Panels(left, right, np.where(log_values < np.inf, log_values, -np.inf))


def _refine_panels(log_function: Function, edges: Array) -> _Panels:
    panels = _evaluate_panels(log_function, edges[:-1], edges[1:])
    for iteration in range(_MAX_ITERATIONS):
        _, _, mass, error = panels.fit_series()
        total = np.logaddexp.reduce(mass)
        width = panels.right - panels.left
        # A panel of negligible mass still determines tail probabilities, so subdivide it if steep.
        steep = (
            (np.ptp(panels.log_values, axis=1) > 2)
            & (mass > total - 1.1 * MAX_LOGIT)
            & (iteration < 10)
        )
        unconverged = np.flatnonzero(
            (error > mass + np.log(1e-12))
            & (steep | (error > total + np.log(1e-15)))
            & (width > 16 * np.spacing(np.abs(panels.left)))
        )
        if not unconverged.size:
            break
        split_indices = unconverged[np.argsort(-error[unconverged])[:_MAX_SPLITS_PER_ITERATION]]
        breakpoints = (
            panels.left[split_indices, None] + width[split_indices, None] * _SPLIT_FRACTIONS
        )
        breakpoints[:, -1] = panels.right[split_indices]
        kept = panels.select_panels(np.delete(np.arange(width.size), split_indices))
        added = _evaluate_panels(
            log_function, breakpoints[:, :-1].ravel(), breakpoints[:, 1:].ravel()
        )
        panels = _Panels(*map(np.concatenate, zip(kept, added, strict=True)))
        error_before, error_after = (
            np.logaddexp.reduce(error[split_indices]),
            np.logaddexp.reduce(added.fit_series()[3]),
        )
        if (
            split_indices.size == _MAX_SPLITS_PER_ITERATION
            and error_before - 1 < error_after < total + np.log(1e-6)
        ):
            break  # The remaining error is rounding noise, which subdivision cannot reduce.
    return panels.select_panels(np.argsort(panels.left))


class _Tail(NamedTuple):
    """Extrapolation of the integrand beyond the tabulated range, as exp(-rate * distance)."""

    log_mass: float = -np.inf
    rate: float = 1.0
    log_error: float = -np.inf


def _extrapolate_tail(
    log_function: Function, endpoint: float, step: float, log_total: float
) -> _Tail:
    last, inner, innermost = log_function(endpoint + step * np.arange(3.0))
    rate, inner_rate = (inner - last) / abs(step), (innermost - inner) / abs(step)
    if 1e-4 < rate < np.inf:
        log_mass = last - np.log(rate)
        return _Tail(log_mass, rate, log_mass + np.log(4 * abs(inner_rate / rate - 1) / rate))
    return _Tail(np.inf) if last > log_total - 30 else _Tail()


class TabulatedIntegral:
    """Tabulated cumulative integrals of exp(`log_function`), from the lower and the upper limit.

    ``edges`` are the initial breakpoints, and must be dense enough to resolve every mode. With
    ``extrapolate_tails``, the integrand is extended beyond them at its decay rate at each endpoint;
    if it does not decay, ``log_total`` is infinite.
    """

    @np.errstate(all="ignore")
    def __init__(self, log_function: Function, edges: Array, *, extrapolate_tails: bool) -> None:
        panels = _refine_panels(log_function, edges)
        self._edges = np.append(panels.left, panels.right[-1])
        self._scale, series, self._mass, error = panels.fit_series()
        self._antiderivative = _TO_POWERS @ chebyshev.chebint(series, lbnd=-1)
        self._integrand = polynomial.polyder(self._antiderivative)
        self._panel_totals = self._antiderivative.sum(axis=0)
        self._lower_tail = self._upper_tail = _Tail()
        if extrapolate_tails:
            log_interior_mass, step = np.logaddexp.reduce(self._mass), min(1, np.ptp(edges) / 8)
            self._lower_tail = _extrapolate_tail(log_function, edges[0], step, log_interior_mass)
            self._upper_tail = _extrapolate_tail(log_function, edges[-1], -step, log_interior_mass)
        self._below, self._above = _accumulate_log_sums(
            self._lower_tail.log_mass, self._mass, self._upper_tail.log_mass
        )
        self._errors = _accumulate_log_sums(
            self._lower_tail.log_error, error, self._upper_tail.log_error
        )
        self.log_total = float(np.logaddexp(self._below[-1], self._upper_tail.log_mass))

    def validate_total(self, message_prefix: str) -> None:
        """Raise ValueError, starting with `message_prefix`, if the total integral is invalid.

        The total must be positive and finite, with a relative error of at most 1e-5.
        """
        if self.log_total == -np.inf:
            raise ValueError(f"{message_prefix}, which is 0 but must be positive")
        error = np.logaddexp(self._errors[0][-1], self._upper_tail.log_error)
        if self.log_total == np.inf or error > self.log_total + np.log(1e-5):
            raise ValueError(
                f"{message_prefix}, which is infinite or has a tail too extreme to integrate to a "
                "relative error of 1e-5"
            )

    def _find_panel(self, sorted_values: Array, values: Array) -> NDArray[np.intp]:
        return np.searchsorted(sorted_values[1:-1], values, side="right")

    @np.errstate(all="ignore")
    def compute_log_integrals(self, x: Array) -> tuple[Array, Array]:
        """Return the logarithms of the integrals below x and above x."""
        panel = self._find_panel(self._edges, x)
        left, right = self._edges[panel], self._edges[panel + 1]
        position = np.clip(2 * (x - left) / (right - left) - 1, -1, 1)
        panel_total = self._panel_totals[panel]
        partial_integral = np.clip(
            _evaluate_polynomials(self._antiderivative, panel, position), 0, panel_total
        )
        partial_integral = np.where(
            x <= left, 0, np.where(x >= right, panel_total, partial_integral)
        )
        below = np.logaddexp(self._below[panel], self._scale[panel] + np.log(partial_integral))
        above = np.logaddexp(
            self._above[panel + 1], self._scale[panel] + np.log(panel_total - partial_integral)
        )

        def apply_tail_extrapolation(
            outward: Array, inward: Array, tail: _Tail, distance: Array
        ) -> None:
            outside = distance > 0
            if not outside.any():
                return
            outward[outside] = tail.log_mass - tail.rate * distance[outside]
            log_tail_part = tail.log_mass + np.log(-np.expm1(-tail.rate * distance[outside]))
            inward[outside] = np.logaddexp(inward[outside], log_tail_part)

        apply_tail_extrapolation(below, above, self._lower_tail, self._edges[0] - x)
        apply_tail_extrapolation(above, below, self._upper_tail, x - self._edges[-1])
        return below, above

    def compute_logit(self, x: Array) -> Array:
        """Return the logit of the proportion of the integral below x."""
        below, above = self.compute_log_integrals(x)
        return below - above

    @np.errstate(all="ignore")
    def estimate_logit_error(self, x: Array) -> Array:
        """Estimate the numerical error of ``compute_logit(x)``."""
        panel = self._find_panel(self._edges, x)
        below, above = self.compute_log_integrals(x)
        error_below, error_above = self._errors
        error: Array = np.exp(error_below[panel + 1] - below) + np.exp(error_above[panel] - above)
        return error

    @np.errstate(all="ignore")
    def invert_logit(self, z: Array) -> Array:
        """Return the x at which ``compute_logit(x)`` equals z."""
        levels = self._below - self._above
        # Infinite z maps to the endpoints of the range on which the integrand is positive.
        panel = self._find_panel(levels, np.minimum(z, np.finfo(float).max))
        below, above = self.log_total + log_expit(z), self.log_total + log_expit(-z)
        mass = self._mass[panel]
        proportion = np.where(
            z < 0,
            np.exp(below - mass) - np.exp(self._below[panel] - mass),
            1 - np.exp(above - mass) + np.exp(self._above[panel + 1] - mass),
        )
        position = self._solve_position(panel, np.clip(np.nan_to_num(proportion), 0, 1))
        left, right = self._edges[panel], self._edges[panel + 1]
        x = left + (right - left) * (position + 1) / 2
        lower_tail_x = self._edges[0] - (self._lower_tail.log_mass - below) / self._lower_tail.rate
        upper_tail_x = self._edges[-1] + (self._upper_tail.log_mass - above) / self._upper_tail.rate
        return np.asarray(
            np.select([z < levels[0], z > levels[-1]], [lower_tail_x, upper_tail_x], x)
        )

    def _solve_position(self, panel: NDArray[np.intp], proportion: Array) -> Array:
        """Return the position in [-1, 1] below which `panel` has `proportion` of its integral.

        The solver is Newton's method, safeguarded by bisection.
        """
        target = proportion * self._panel_totals[panel]
        position: Array = 2 * proportion - 1
        low, high = -np.ones_like(proportion), np.ones_like(proportion)
        active = np.flatnonzero((proportion > 0) & (proportion < 1))
        for _ in range(60):
            if not active.size:
                break
            s = position[active]
            residual = (
                _evaluate_polynomials(self._antiderivative, panel[active], s) - target[active]
            )
            low[active] = np.where(residual <= 0, s, low[active])
            high[active] = np.where(residual > 0, s, high[active])
            step = s - residual / _evaluate_polynomials(self._integrand, panel[active], s)
            bracketed = (low[active] <= step) & (step <= high[active])
            position[active] = np.where(bracketed, step, (low[active] + high[active]) / 2)
            active = active[np.abs(position[active] - s) > np.where(bracketed, 1e-9, 1e-15)]
        return position


def _evaluate_polynomials(coefficients: Array, panel: NDArray[np.intp], position: Array) -> Array:
    """Evaluate the polynomial of each `panel` at the corresponding `position`."""
    return np.asarray(polynomial.polyval(position, coefficients.take(panel, axis=1), tensor=False))


def _accumulate_log_sums(
    log_lower_tail: float, log_values: Array, log_upper_tail: float
) -> tuple[Array, Array]:
    """Return the log integrals below and above each panel edge, by cumulative log-sum-exp.

    `log_values` holds the log integral of each panel. `log_lower_tail` and `log_upper_tail` are the
    log integrals below the first edge and above the last.
    """
    below = np.logaddexp.accumulate(np.append(log_lower_tail, log_values))
    return below, np.logaddexp.accumulate(np.append(log_upper_tail, log_values[::-1]))[::-1]


_LAPLACE_BREAKPOINTS = np.concatenate(
    [np.arange(0, 4, 0.125), np.arange(4, 40, 2.0), np.arange(40, 700, 12.0)]
)


def _convert_logit_to_laplace(z: Array) -> Array:
    """Convert z = logit(u) to the standard Laplace quantile of u.

    The result is -log(2 min(u, 1 - u)) with the sign of z. On this scale a power of u or of 1 - u
    is an exponential.
    """
    return np.copysign(-log_expit(-np.abs(z)) - math.log(2), z)


def _convert_laplace_to_logit(laplace_quantile: Array) -> Array:
    magnitude: Array = np.abs(laplace_quantile)
    return np.copysign(magnitude + np.log1p(-np.expm1(-magnitude)), laplace_quantile)


class UnitIntegral:
    """The integral of a weight function over u in [0, 1], parameterized by z = logit(u).

    The weight is evaluated between the two ``logit_limits``. With ``extrapolate_tails``, it is
    extended beyond them as a power of u or of 1 - u.
    """

    def __init__(
        self, log_weight: Function, logit_limits: tuple[float, float], *, extrapolate_tails: bool
    ) -> None:
        low, high = _convert_logit_to_laplace(np.array(logit_limits))
        breakpoints = np.concatenate([-_LAPLACE_BREAKPOINTS[:0:-1], _LAPLACE_BREAKPOINTS])
        self._integral = TabulatedIntegral(
            lambda laplace_quantile: (
                log_weight(_convert_laplace_to_logit(laplace_quantile))
                - np.abs(laplace_quantile)
                - np.log(2)
            ),
            np.concatenate(
                [[low], breakpoints[(low < breakpoints) & (breakpoints < high)], [high]]
            ),
            extrapolate_tails=extrapolate_tails,
        )
        self.log_total = self._integral.log_total
        self.validate_total = self._integral.validate_total

    def integrate_lower_tail(self, z: Array) -> Array:
        return np.exp(self._integral.compute_log_integrals(_convert_logit_to_laplace(z))[0])

    def compute_logit(self, z: Array) -> Array:
        return self._integral.compute_logit(_convert_logit_to_laplace(z))

    def estimate_logit_error(self, z: Array) -> Array:
        return self._integral.estimate_logit_error(_convert_logit_to_laplace(z))

    def invert_logit(self, z: Array) -> Array:
        return _convert_laplace_to_logit(self._integral.invert_logit(z))
