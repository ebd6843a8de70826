"""A quantile grid of a distribution, with numerical error bounds on its CDF and density.

Every implementation loses accuracy in extreme tails: a survival function computed as 1 - F is
rounding noise below 1e-16, and a density underflows. The grid measures where this occurs, so that
integration stops there and rounding error is never reported as an order violation.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rocdist.theory.checks import ErrorBounds
from rocdist.theory.logit_form import LogitForm
from rocdist.theory.logits import MAX_LOGIT, Array, logit

# The offset 0.382 avoids round probabilities, at which densities are often discontinuous.
CENTRAL_LOGITS = logit((np.arange(10, 990) + 0.382) / 1000)
_TAIL_LOGITS = np.concatenate([np.arange(4.7, 40, 0.2), np.arange(40, MAX_LOGIT + 1, 5)])
GRID_LOGITS = np.concatenate([-_TAIL_LOGITS[::-1], CENTRAL_LOGITS, _TAIL_LOGITS])
"""The logits of the grid: probability steps of 0.1%, extended in each tail to 1e-304."""

_LOG_TOLERANCE = 1e-10
"""The relative error allowed in a logarithm, in addition to eight times the measured error."""

_FALLBACK_TOLERANCE = 1e-3  # Log-scale tolerance where the error cannot be measured.
_MAX_FINITE_LOG = 1e300  # Bound on a logarithm that is known only to be finite.


def _compute_error_tolerance(error: Array) -> float:
    """Return the maximum acceptable error: 1e-6, or up to 1e-2 if `error` is large everywhere.

    The larger tolerance applies to a distribution whose scale is small relative to its location.
    """
    central_errors = error[np.isfinite(error) & (np.abs(GRID_LOGITS) < 4)]
    return (
        float(np.clip(100 * np.quantile(central_errors, 0.1), 1e-6, 1e-2))
        if central_errors.size
        else 1e-6
    )


def _compute_moving_max_error(z: Array, error: Array) -> Array:
    """Return the 5-point moving maximum of `error`, treating NaN as infinite.

    In each tail, where abs(`z`) > 8, return its cumulative maximum in order of increasing abs(`z`).
    """
    padded = np.pad(np.where(np.isnan(error), np.inf, error), 2, "edge")
    max_error: Array = np.lib.stride_tricks.sliding_window_view(padded, 5).max(axis=1)
    max_error[z > 8] = np.maximum.accumulate(max_error[z > 8])
    max_error[z < -8] = np.maximum.accumulate(max_error[z < -8][::-1])[::-1]
    return max_error


class QuantileGrid:
    """The quantiles ``t`` of a distribution at the logits ``z``, a subset of `GRID_LOGITS`.

    A logit is retained if the error of the round trip through the quantile function and the CDF,
    plus the estimated error of the CDF, is within the tolerance.
    """

    @np.errstate(all="ignore")
    def __init__(self, X: LogitForm) -> None:
        self._X = X
        t = X._from_logit(GRID_LOGITS)
        round_trip_error = np.abs(X._to_logit(t) - GRID_LOGITS)
        error = round_trip_error + X._estimate_logit_error(t)
        self._tolerance, error = (
            _compute_error_tolerance(error),
            _compute_moving_max_error(GRID_LOGITS, error),
        )
        is_accurate = error <= self._tolerance
        self.z, self.t, self._error = GRID_LOGITS[is_accurate], t[is_accurate], error[is_accurate]
        # Tail quantiles too inaccurate for an order check still give a more accurate integral
        # than extrapolation does.
        is_integrable = _compute_moving_max_error(GRID_LOGITS, round_trip_error) <= self._tolerance
        self.integration_nodes = GRID_LOGITS[is_integrable], t[is_integrable]
        if self.t.size < 2 and np.isinf(X.support()).any():
            raise ValueError(
                f"the CDF and the quantiles of {X} are inconsistent in floating point; "
                "if its scale is small relative to its location, shift its location towards 0"
            )

    @np.errstate(invalid="ignore")
    def _is_excluded_from_grid(self, t: Array) -> NDArray[np.bool_]:
        """Return a mask of the points t in a central region that the grid excludes.

        This occurs when much of the mass lies within rounding error of a support endpoint. Away
        from that endpoint, the CDF and density are still approximately correct.
        """
        excluded = np.full(t.shape, self.t.size < 2)
        if self.t.size:
            excluded |= (t < self.t[0]) & (self.z[0] > -6) | (t > self.t[-1]) & (self.z[-1] < 6)
        low, high = self._X.support()
        excluded &= np.minimum(t - low, high - t) > 1e-9 * np.abs(t) + 1e-200
        excluded[excluded] = ~(self._X._estimate_logit_error(t[excluded]) > 1e-6)
        return excluded

    @cached_property
    @np.errstate(invalid="ignore")
    def _density(self) -> tuple[Array, Array, Array]:
        """The grid points with an accurate log density, the log densities, and their errors."""
        if self.t.size < 2:
            return self.t[:0], self.t[:0], self.t[:0]
        spacings = np.pad(np.diff(self.t), 1, "edge")
        stencil = self.t + 3e-4 * np.minimum(spacings[:-1], spacings[1:]) * np.arange(4)[:, None]
        log_densities = self._X._evaluate_log_density(stencil.ravel()).reshape(stencil.shape)
        # At this step size the third difference consists only of rounding noise.
        noise = np.where(
            log_densities[0] > -690, np.abs(np.diff(log_densities, 3, axis=0)[0]), np.inf
        )
        error = _compute_moving_max_error(self.z, noise + self._error)
        is_accurate = error <= self._tolerance
        return self.t[is_accurate], log_densities[0, is_accurate], error[is_accurate]

    def _find_points_outside_support(self, t: Array) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return masks of the points t below and above the support, beyond rounding error."""
        low, high = self._X.support()
        return t < low - 1e-12 * abs(low), t > high + 1e-12 * abs(high)

    def _compute_tail_bound(self, t: Array) -> Array:
        """Return an upper bound on the magnitude of the logit CDF at each `t`.

        The bound is `_MAX_FINITE_LOG` where the tail probability is positive, and infinity
        elsewhere.
        """
        has_mass = np.isfinite(self._X._to_logit(t))
        if self.t.size:  # A tail that extends to MAX_LOGIT has underflowed but still has mass.
            has_mass |= np.where(t < self.t[0], self.z[0], -self.z[-1]) <= -MAX_LOGIT
        return np.where(has_mass, _MAX_FINITE_LOG, np.inf)

    def compute_logit_bounds(self, t: Array) -> ErrorBounds:
        """Return bounds on logit F(t). Outside the grid, they follow from monotonicity only."""
        high = self._compute_tail_bound(t)
        low = -high
        if self.t.size:
            nearest = np.clip(t, self.t[0], self.t[-1])
            z = _add_error_margin(self._X._to_logit(nearest), np.interp(t, self.t, self._error))
            low = np.where(t < nearest, low, z.low)
            high = np.where(t > nearest, high, z.high)
        excluded = self._is_excluded_from_grid(t)
        approximation = self._X._to_logit(t[excluded])
        low[excluded] = np.where(
            approximation > -9, np.minimum(approximation, 9) - _FALLBACK_TOLERANCE, -np.inf
        )
        high[excluded] = np.where(
            approximation < 9, np.maximum(approximation, -9) + _FALLBACK_TOLERANCE, np.inf
        )
        below, above = self._find_points_outside_support(t)
        low[below] = high[below] = -np.inf
        low[above] = high[above] = np.inf
        return ErrorBounds(low, high)

    def compute_log_density_bounds(self, t: Array) -> ErrorBounds:
        """Return bounds on log f(t), which is treated as infinite at an atom."""
        grid_points, log_densities, error = self._density
        low, high = -self._compute_tail_bound(t), np.full_like(t, _MAX_FINITE_LOG)
        if grid_points.size > 1:
            nearest = np.clip(t, grid_points[0], grid_points[-1])
            value = _add_error_margin(
                self._X._evaluate_log_density(nearest), np.interp(t, grid_points, error)
            )
            # Assume that a density decreasing at the grid boundary stays below its last value.
            is_decreasing = np.where(
                t < nearest,
                log_densities[0] < log_densities[1] - 0.1,
                log_densities[-1] < log_densities[-2] - 0.1,
            )
            low = np.where(t == nearest, value.low, low)
            high = np.where((t == nearest) | is_decreasing, value.high, high)
        excluded = self._is_excluded_from_grid(t)
        approximation = self._X._evaluate_log_density(t[excluded])
        low[excluded] = np.where(approximation > -690, approximation - _FALLBACK_TOLERANCE, -np.inf)
        high[excluded] = np.maximum(approximation, -690) + _FALLBACK_TOLERANCE
        outside = np.logical_or(*self._find_points_outside_support(t))
        low[outside] = high[outside] = -np.inf
        atom = np.isin(t, self._X._get_atoms())
        low[atom] = high[atom] = np.inf
        return ErrorBounds(low, high)


def _add_error_margin(value: Array, error: Array) -> ErrorBounds:
    margin = np.where(np.isfinite(value), _LOG_TOLERANCE * (1 + np.abs(value)) + 8 * error, 0)
    return ErrorBounds(value - margin, value + margin)
