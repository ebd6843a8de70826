"""Adapters from SciPy's frozen distributions and random variables to ``Distribution``."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from rocdist.theory.bisection import find_support_boundary
from rocdist.theory.distribution import Distribution
from rocdist.theory.logits import Array, Function, expit
from rocdist.theory.parameters import documented
from rocdist.theory.quantile_grid import GRID_LOGITS
from rocdist.theory.tabulated import SupportMap, TabulatedDistribution

type DistributionLike = Any
"""A ``Distribution``, or a continuous scipy.stats distribution (which share no public base)."""


class _ScipyMethods(NamedTuple):
    logpdf: Function
    logcdf: Function
    logsf: Function
    ppf: Function
    isf: Function


def _evaluate_without_warnings(method: Function, values: Array) -> Array:
    """Evaluate `method` at `values`, suppressing warnings and returning NaN on overflow.

    SciPy warns or overflows in extreme tails. `QuantileGrid` detects those regions.
    """
    with warnings.catch_warnings(action="ignore"):
        try:
            return np.asarray(method(values), dtype=float) if values.size else values
        except OverflowError:
            if values.size == 1:
                return np.full(1, np.nan)
            return np.concatenate(
                [_evaluate_without_warnings(method, half) for half in np.array_split(values, 2)]
            )


class _ScipyDistribution(Distribution):
    def __init__(self, name: str, support: tuple[float, float], methods: _ScipyMethods) -> None:
        super().__init__(name, *support)
        self._methods = methods
        low_tail, lower, self._median, upper, high_tail = self._compute_logit_ppf(
            np.array([-20.0, -1, 0, 1, 20])
        )
        # The declared support may be too wide, e.g. for a histogram with an empty outer bin.
        step = 1e-6 * (upper - lower)
        if self._low < low_tail - step and self.logpdf(low_tail - step) == -np.inf:
            self._low = find_support_boundary(self._compute_logpdf, low_tail, low_tail - step)
        if self._high > high_tail + step and self.logpdf(high_tail + step) == -np.inf:
            self._high = find_support_boundary(self._compute_logpdf, high_tail, high_tail + step)

    def has_precise_tails(self) -> bool:
        """Return whether the CDF inverts the quantile function accurately in each unbounded tail.

        The round-trip error on the logit scale must be at most 1e-6 for 10 < abs(logit) <= 40.
        """
        z = GRID_LOGITS[(np.abs(GRID_LOGITS) > 10) & (np.abs(GRID_LOGITS) <= 40)]
        z = z[np.isinf(np.where(z < 0, *self.support()))]
        return bool(np.allclose(self._to_logit(self._from_logit(z)), z, rtol=0, atol=1e-6))

    def _compute_logit_cdf(self, t: Array) -> Array:
        z = _evaluate_without_warnings(self._methods.logcdf, t) - _evaluate_without_warnings(
            self._methods.logsf, t
        )
        return np.where(np.isnan(z), np.where(t < self._median, -np.inf, np.inf), z)

    def _compute_logit_ppf(self, z: Array) -> Array:
        t, lower = np.empty_like(z), z < 0
        t[lower] = _evaluate_without_warnings(self._methods.ppf, expit(z[lower]))
        t[~lower] = _evaluate_without_warnings(self._methods.isf, expit(-z[~lower]))
        return np.where(np.isnan(t), np.where(lower, -np.inf, np.inf), t)

    def _compute_logpdf(self, t: Array) -> Array:
        return _evaluate_without_warnings(self._methods.logpdf, t)


def _get_validated_support(X: DistributionLike, name: str) -> tuple[float, float]:
    low, high = X.support()
    if np.size(low) != 1:
        raise ValueError(
            f"{name} has array-valued parameters of shape {np.shape(low)}; "
            "pass one distribution at a time"
        )
    if not low < high:
        raise ValueError(
            f"{name} has invalid parameters: its support ({low}, {high}) is not an interval"
        )
    return float(np.squeeze(low)), float(np.squeeze(high))


def _compute_log_probability(probability: Function, t: Array) -> Array:
    """Return log(probability(t)), which is faster than SciPy's generic log methods."""
    return np.log(probability(t))


def _format_parameter(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _make_discrete_error(name: str) -> ValueError:
    return ValueError(f"{name} is discrete, but rocdist.theory requires a continuous distribution")


def _tabulate_density(name: str, logpdf: Function, support_map: SupportMap) -> Distribution | None:
    """Build a distribution by numerical integration of the log density `logpdf`.

    Return None if the density does not integrate to 1 within 1e-10.
    """
    result = TabulatedDistribution(
        name,
        partial(_evaluate_without_warnings, logpdf),
        support_map,
        support_map.build_breakpoints(),
    )
    return result if abs(result.integral.log_total) < 1e-10 else None


def _convert_frozen_distribution(X: DistributionLike) -> Distribution:
    family, args, keywords = (X.dist, X.args, X.kwds) if hasattr(X, "dist") else (X, (), {})
    label = type(family).__name__ if family.name == "Distribution" else family.name
    argument_texts = [
        *map(_format_parameter, args),
        *(f"{key}={_format_parameter(value)}" for key, value in keywords.items()),
    ]
    name = label if X is family else f"{label}({', '.join(argument_texts)})"
    if isinstance(family, stats.rv_discrete):
        raise _make_discrete_error(name)
    if X is family and family.numargs:
        raise ValueError(f"{label} requires shape parameters, as in {label}({family.shapes})")
    support = _get_validated_support(X, name)

    def is_overridden(method: str) -> bool:
        return getattr(type(family), method) is not getattr(stats.rv_continuous, method)

    location_scale = dict(zip(("loc", "scale"), args[family.numargs :], strict=False)) | keywords
    support_map = SupportMap(*support, location_scale.get("loc", 0), location_scale.get("scale", 1))
    # SciPy would run a root search per quantile, or a quadrature per tail probability.
    has_slow_methods = not is_overridden("_ppf") or family.name == "skewnorm"
    if has_slow_methods and (result := _tabulate_density(name, X.logpdf, support_map)):
        return result
    logcdf = X.logcdf if is_overridden("_logcdf") else partial(_compute_log_probability, X.cdf)
    logsf = X.logsf if is_overridden("_logsf") else partial(_compute_log_probability, X.sf)
    wrapped = _ScipyDistribution(
        name, support, _ScipyMethods(X.logpdf, logcdf, logsf, X.ppf, X.isf)
    )
    if has_slow_methods or wrapped.has_precise_tails():
        return wrapped
    return _tabulate_density(name, X.logpdf, support_map) or wrapped


def _compute_quantile(method: Any, p: Array) -> Any:
    try:
        return method(p)
    except TypeError:  # SciPy's generic extreme-tail inversion passes shape parameters incorrectly.
        return method(p, method="complement")


def _convert_random_variable(X: DistributionLike) -> Distribution:
    name = " ".join(str(X).split())
    if any(base.__name__ == "DiscreteDistribution" for base in type(X).__mro__):
        raise _make_discrete_error(name)
    ppf, isf = partial(_compute_quantile, X.icdf), partial(_compute_quantile, X.iccdf)
    methods = _ScipyMethods(
        X.logpdf,
        partial(_compute_log_probability, X.cdf),
        partial(_compute_log_probability, X.ccdf),
        ppf,
        isf,
    )
    wrapped = _ScipyDistribution(name, _get_validated_support(X, name), methods)
    if wrapped.has_precise_tails():
        return wrapped
    lower, median, upper = wrapped.ppf([0.25, 0.5, 0.75])
    support_map = SupportMap(*wrapped.support(), median, upper - lower)
    return _tabulate_density(name, X.logpdf, support_map) or wrapped


@documented
def as_distribution(X: DistributionLike) -> Distribution:
    """Convert a continuous distribution from scipy.stats to a ``Distribution``.

    Every function in ``rocdist.theory`` applies this conversion to its arguments. Convert a
    distribution once to avoid repeating the initialization when it is used many times.

    Parameters
    ----------
    X : distribution
        A frozen distribution such as ``stats.norm(0, 1)``, an ``rv_histogram``, or one of SciPy's
        newer random variables, such as ``stats.Normal()``.

    Returns
    -------
    Distribution
        The same distribution, with hazard rates and accurate tail probabilities.

    See Also
    --------
    Distribution : The returned type.
    as_distortion : Convert a function to a distortion.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> X = theory.as_distribution(stats.expon(scale=2))
    >>> X, round(X.hazard(3), 12)
    (expon(scale=2), 0.5)
    """
    if isinstance(X, Distribution):
        return X
    if isinstance(getattr(X, "dist", X), stats.rv_continuous | stats.rv_discrete):
        return _convert_frozen_distribution(X)
    if hasattr(X, "iccdf") and not isinstance(X, type):
        return _convert_random_variable(X)
    raise ValueError(
        f"expected a continuous distribution such as scipy.stats.norm(0, 1), but got {X!r:.80}"
    )
