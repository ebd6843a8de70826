"""Distributions derived from others: distorted, weighted, skewed and equilibrium (section 2.2)."""

from functools import cached_property

import numpy as np

from rocdist.theory.adapters import DistributionLike, as_distribution
from rocdist.theory.arrays import get_function_name
from rocdist.theory.bisection import find_support_boundary
from rocdist.theory.distortion import Distortion, as_distortion
from rocdist.theory.distribution import Distribution
from rocdist.theory.logits import Array, Function
from rocdist.theory.parameters import documented
from rocdist.theory.tabulated import SupportMap, TabulatedDistribution
from rocdist.theory.weights import (
    WeightedLorenz,
    build_lorenz_curve,
    build_weighted_lorenz,
    validate_non_negative_support,
)


class DistortedDistribution(Distribution):
    """Distribution with CDF q(F). A jump of q is an atom, which ``pdf`` excludes."""

    def __init__(self, name: str, X: Distribution, curve: Distortion) -> None:
        super().__init__(name, *X._from_logit(curve._get_increasing_range()))
        self._X, self._curve = X, curve

    @cached_property
    def _inverse(self) -> Distortion:
        return self._curve.inverse()

    def _compute_logit_cdf(self, t: Array) -> Array:
        return self._curve._transform_logits(self._X._to_logit(t))

    def _compute_logit_ppf(self, z: Array) -> Array:
        return self._X._from_logit(self._inverse._transform_logits(z))

    def _compute_logpdf(self, t: Array) -> Array:
        return self._curve._compute_log_slope(self._X._to_logit(t)) + self._X._evaluate_log_density(
            t
        )

    def _estimate_logit_error(self, t: Array) -> Array:
        return self._curve._estimate_logit_error(
            self._X._to_logit(t)
        ) + self._X._estimate_logit_error(t)

    def _get_atoms(self) -> list[float]:
        jumps = self._curve(0), self._curve.dual()(0)
        return [
            endpoint
            for endpoint, jump in zip(self._X.support(), jumps, strict=True)
            if jump > 1e-12
        ]


class WeightedDistribution(Distribution):
    """The distribution with the density w f / E w(X), whose CDF is L_w(F)."""

    def __init__(self, name: str, curve: WeightedLorenz, support: tuple[float, float]) -> None:
        super().__init__(name, *support)
        self._X, self._log_weight, self._integral = curve.X, curve.log_weight, curve.integral

    def _compute_logit_cdf(self, t: Array) -> Array:
        return self._integral.compute_logit(self._X._to_logit(t))

    def _compute_logit_ppf(self, z: Array) -> Array:
        return self._X._from_logit(self._integral.invert_logit(z))

    def _compute_logpdf(self, t: Array) -> Array:
        return self._log_weight(t) + self._X._evaluate_log_density(t) - self._integral.log_total

    def _estimate_logit_error(self, t: Array) -> Array:
        return self._integral.estimate_logit_error(
            self._X._to_logit(t)
        ) + self._X._estimate_logit_error(t)

    def _get_atoms(self) -> list[float]:
        atoms = np.array(self._X._get_atoms())
        with np.errstate(divide="ignore"):
            return list(atoms[self._log_weight(atoms) > -np.inf])


@documented
def distort(X: DistributionLike, q: Distortion | Function) -> Distribution:
    """Apply a distortion q to the CDF of X.

    Returns
    -------
    Distribution
        The distribution with CDF q(F). Its survival function is the dual of q at 1 - F.

    See Also
    --------
    as_distortion : Convert a function to a distortion.
    weighted : Weight a density by a function.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 2.3.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> larger_of_two = theory.distort(stats.uniform(), lambda u: u**2)
    >>> round(larger_of_two.mean(), 6)
    0.666667
    """
    X, q = as_distribution(X), as_distortion(q)
    result = DistortedDistribution(f"distort({X}, {q})", X, q)
    if np.isinf(result._get_atoms()).any():
        raise ValueError(f"{q} has a jump at 0 or 1, which would give {X} an atom at infinity")
    return result


@documented
def weighted(X: DistributionLike, w: Function) -> Distribution:
    """Weight the density of X by a function w.

    Parameters
    ----------
    w : callable
        The weight function. It must be non-negative on the support of X, with 0 < E w(X) < inf.

    Returns
    -------
    Distribution
        The distribution with density w(t) f(t) / E w(X).

    See Also
    --------
    length_biased : The special case w(t) = t.
    lorenz : The distortion that maps the CDF of X to the weighted CDF.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eq. 2.1.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.weighted(stats.uniform(), lambda t: t**2).mean(), 9)
    0.75
    """
    X = as_distribution(X)
    curve = build_weighted_lorenz(X, w)
    return WeightedDistribution(
        f"weighted({X}, {get_function_name(w)})", curve, _find_weight_support(curve.log_weight, X)
    )


def _find_weight_support(log_weight: Function, X: Distribution) -> tuple[float, float]:
    """Return the smallest interval in the support of X outside which the weight is 0."""

    def find_endpoint(t: Array, support_endpoint: float) -> float:
        positive = np.flatnonzero(log_weight(t) != -np.inf)
        if not positive.size or positive[-1] == t.size - 1:
            return support_endpoint
        inner, outer = t[positive[-1] : positive[-1] + 2]
        boundary = find_support_boundary(log_weight, inner, outer)
        underflow = log_weight(np.array([boundary - (outer - inner) / 1000]))[0] < -600
        return support_endpoint if underflow else boundary

    return find_endpoint(X._grid.t[::-1], X._low), find_endpoint(X._grid.t, X._high)


@documented
def length_biased(X: DistributionLike) -> Distribution:
    """Return the length-biased distribution of X, which must be non-negative with a finite mean.

    Returns
    -------
    Distribution
        The distribution with density t f(t) / E X.

    See Also
    --------
    weighted : Weight a density by an arbitrary function.
    lorenz : The distortion that maps the CDF of X to the length-biased CDF.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Remark 3.1.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.length_biased(stats.expon()).mean(), 9)
    2.0
    """
    X = as_distribution(X)
    return WeightedDistribution(
        f"length_biased({X})", build_lorenz_curve(X, "length-biasing"), X.support()
    )


@documented
def left_skewed(X: DistributionLike, Y: DistributionLike) -> Distribution:
    """Return X_L, the conditional distribution of X given Y > X, for independent X and Y.

    Returns
    -------
    Distribution
        The distribution with density (1 - G) f / Pr(Y > X).

    See Also
    --------
    right_skewed : The conditional distribution of X given Y <= X.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eq. 2.3.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.left_skewed(stats.expon(), stats.expon()).mean(), 9)
    0.5
    """
    X, Y = as_distribution(X), as_distribution(Y)
    curve = WeightedLorenz(X, Y.logsf, f"left-skewing X = {X} by Y = {Y} requires Pr(Y > X)")
    return WeightedDistribution(f"left_skewed({X}, {Y})", curve, (X._low, min(X._high, Y._high)))


@documented
def right_skewed(X: DistributionLike, Y: DistributionLike) -> Distribution:
    """Return X_R, the conditional distribution of X given Y <= X, for independent X and Y.

    Returns
    -------
    Distribution
        The distribution with density G f / Pr(Y <= X).

    See Also
    --------
    left_skewed : The conditional distribution of X given Y > X.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eq. 2.4.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.right_skewed(stats.expon(), stats.expon()).mean(), 9)
    1.5
    """
    X, Y = as_distribution(X), as_distribution(Y)
    curve = WeightedLorenz(X, Y.logcdf, f"right-skewing X = {X} by Y = {Y} requires Pr(Y <= X)")
    return WeightedDistribution(f"right_skewed({X}, {Y})", curve, (max(X._low, Y._low), X._high))


@documented
def equilibrium(X: DistributionLike) -> Distribution:
    """Return the equilibrium distribution of X, which must be non-negative with a finite mean.

    Returns
    -------
    Distribution
        The distribution with density (1 - F(t)) / E X for t >= 0.

    See Also
    --------
    relative_equilibrium : Equilibrium distribution of a relative variable.
    length_biased : Length-biased distribution.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eq. 2.2.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.equilibrium(stats.uniform()).cdf(0.5), 9)
    0.75
    """
    X, operation = as_distribution(X), "an equilibrium distribution"
    validate_non_negative_support(X, operation)
    if X._high <= 0:
        raise ValueError(f"{operation} requires a positive mean, but {X} is degenerate at 0")
    support_map = SupportMap(0, X._high, scale=max(X.median(), 1e-100))
    # Not a weighted distribution: the density is also positive where that of X is 0.
    _, t = X._grid.integration_nodes
    grid_points = support_map.map_to_real_line(t[t > 0])
    breakpoints = np.concatenate(
        [grid_points[::8], grid_points[-1:], support_map.build_breakpoints()]
    )
    if np.isinf(X._high):
        breakpoints = breakpoints[breakpoints <= grid_points[-1]]
    result = TabulatedDistribution(
        f"equilibrium({X})", X.logsf, support_map, np.unique(breakpoints)
    )
    result.integral.validate_total(f"{operation} requires the mean of {X}")
    return result
