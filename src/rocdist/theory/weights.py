"""Weight functions and their weighted Lorenz curves."""

from functools import partial

import numpy as np

from rocdist.theory.arrays import vectorize_function
from rocdist.theory.distortion import LogitDistortion
from rocdist.theory.distribution import Distribution
from rocdist.theory.logits import Array, Function


class WeightedLorenz(LogitDistortion):
    """The weighted Lorenz curve of `X` (Capaldo et al., eq. 3.11).

    Its value at u is the integral of w(F^-1) over [0, u] divided by E w(X), where w =
    exp(`log_weight`).
    """

    def __init__(self, X: Distribution, log_weight: Function, message_prefix: str) -> None:
        """Tabulate the curve. `message_prefix` starts the error message for an invalid E w(X)."""
        self.X, self.log_weight = X, log_weight
        self.integral = X._integrate_weight(log_weight)
        self.integral.validate_total(message_prefix)

    def __repr__(self) -> str:
        return f"<Lorenz curve of {self.X}>"

    def _transform_logits(self, z: Array) -> Array:
        return self.integral.compute_logit(z)

    @np.errstate(all="ignore")
    def _compute_log_slope(self, z: Array) -> Array:
        return self.log_weight(self.X._from_logit(z)) - self.integral.log_total


@np.errstate(all="ignore")
def _compute_log_weight(weight: Function, X: Distribution, t: Array) -> Array:
    values = weight(t)
    if (values < 0).any():
        example_index = np.flatnonzero(values < 0)[(values < 0).sum() // 2]
        raise ValueError(
            f"the weight is negative on the support of {X}, but must be non-negative: "
            f"w({t[example_index]:.6g}) = {values[example_index]:.6g}"
        )
    return np.log(values)


def build_weighted_lorenz(X: Distribution, weight: Function) -> WeightedLorenz:
    """Return the weighted Lorenz curve of X, raising ValueError if `weight` is negative or NaN."""
    log_weight = partial(_compute_log_weight, vectorize_function(weight, "the weight function"), X)
    central_quantiles = X._grid.t[np.abs(X._grid.z) < 20]
    nan_points = central_quantiles[np.isnan(log_weight(central_quantiles))]
    if nan_points.size:
        raise ValueError(
            f"the weight function returns NaN at t = {nan_points[nan_points.size // 2]:.6g}, "
            f"but w(t) must be non-negative on the support of {X}"
        )
    return WeightedLorenz(X, log_weight, f"weighting {X} requires the mean of the weight")


def validate_non_negative_support(X: Distribution, operation: str) -> None:
    low, _ = X.support()
    # A distribution truncated at 0 via loc and scale may start below 0 by rounding error.
    if low < -1e-14 * abs(X.median()):
        raise ValueError(
            f"{operation} requires a non-negative variable, but {X} takes negative values: "
            f"its support starts at {low:.6g}"
        )


def _compute_log_length(t: Array) -> Array:
    return np.log(np.maximum(t, 0))


def build_lorenz_curve(X: Distribution, operation: str) -> WeightedLorenz:
    """Return the Lorenz curve of `X`, with weight w(t) = t.

    Raise ValueError, naming `operation`, unless `X` is non-negative with a finite positive mean.
    """
    validate_non_negative_support(X, operation)
    return WeightedLorenz(X, _compute_log_length, f"{operation} requires the mean of {X}")
