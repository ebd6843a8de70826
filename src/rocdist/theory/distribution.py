"""The base class of all distributions that ``rocdist.theory`` accepts or derives."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rocdist.theory.arrays import (
    apply_elementwise_function,
    validate_unit_interval,
    vectorize_function,
)
from rocdist.theory.display import resolve_axes
from rocdist.theory.logit_form import LogitForm
from rocdist.theory.logits import MAX_LOGIT, Array, Function, expit, log_expit, logit
from rocdist.theory.parameters import documented
from rocdist.theory.quadrature import UnitIntegral
from rocdist.theory.quantile_grid import QuantileGrid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_AXIS_LABELS = {"pdf": "Density", "cdf": "CDF", "sf": "Survival function", "hazard": "Hazard rate"}


class Distribution(LogitForm):
    """A distribution on the real line, with the methods of a frozen SciPy distribution.

    Instances are returned by ``as_distribution`` and by the functions that derive distributions.

    See Also
    --------
    as_distribution : Convert a SciPy distribution.
    distort : Apply a distortion to a distribution.
    weighted : Weight a density by a function.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> X = theory.length_biased(stats.expon())
    >>> round(X.mean(), 9), X.support()
    (2.0, (0.0, inf))
    """

    @cached_property
    def _grid(self) -> QuantileGrid:
        return QuantileGrid(self)

    @np.errstate(all="ignore")
    def _integrate_weight(self, log_weight: Function) -> UnitIntegral:
        """Tabulate the integral of w(F^-1(u)) over u in [0, 1], where w = exp(`log_weight`).

        The total integral is the expectation E w(X).
        """
        z, t = self._grid.integration_nodes
        # A weight may overflow in an extreme tail, where its contribution is extrapolated.
        usable = (np.abs(z) < 20) | (log_weight(t) < np.inf)
        z, t = z[usable], t[usable]

        def get_integration_limit(side: int) -> float:
            """Return the logit limit of integration for `side`: 0 (lower) or -1 (upper).

            Beyond the limit, the integrand is extrapolated as a power law.
            """
            endpoint = self.support()[side]
            if np.isinf(endpoint):
                return float(z[side])
            # At a finite endpoint, extrapolate only if the log weight diverges and the grid extends
            # to the endpoint. An atom or a light tail may truncate the grid earlier.
            is_near_endpoint = z.size > 1 and abs(t[side] - endpoint) <= 1e-7 * max(
                abs(endpoint), np.ptp(t)
            )
            if is_near_endpoint and not np.isfinite(log_weight(np.array([endpoint]))[0]):
                return float(z[side])
            return MAX_LOGIT if side else -MAX_LOGIT

        def evaluate_log_weight(logits: Array) -> Array:
            quantiles = self._from_logit(logits)
            if z.size:  # The error of a quantile outside the grid is unbounded.
                quantiles = np.where(logits < z[0], np.minimum(quantiles, t[0]), quantiles)
                quantiles = np.where(logits > z[-1], np.maximum(quantiles, t[-1]), quantiles)
            return log_weight(quantiles)

        return UnitIntegral(
            evaluate_log_weight,
            (get_integration_limit(0), get_integration_limit(-1)),
            extrapolate_tails=True,
        )

    @documented
    def logpdf(self, t: ArrayLike) -> Any:
        """Evaluate the log density at t.

        Returns
        -------
        float or ndarray
            log f(t), with the same shape as t.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.expon())
        >>> round(X.logpdf(3), 9)
        -3.0
        """
        return apply_elementwise_function(self._evaluate_log_density, t)

    @documented
    def pdf(self, t: ArrayLike) -> Any:
        """Evaluate the density at t, excluding any atom.

        Returns
        -------
        float or ndarray
            f(t), with the same shape as t.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.pdf(0.5), 9)
        0.5
        """
        return apply_elementwise_function(lambda t: np.exp(self._evaluate_log_density(t)), t)

    @documented
    def logcdf(self, t: ArrayLike) -> Any:
        """Evaluate the log CDF at t, accurately in the extreme lower tail.

        Returns
        -------
        float or ndarray
            log F(t), with the same shape as t.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.norm())
        >>> round(X.logcdf(-30), 2)
        -454.32
        """
        return apply_elementwise_function(lambda t: log_expit(self._to_logit(t)), t)

    @documented
    def cdf(self, t: ArrayLike) -> Any:
        """Evaluate the cumulative distribution function at t.

        Returns
        -------
        float or ndarray
            F(t) = Pr(X <= t), with the same shape as t.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.cdf(0.5), 9)
        0.25
        """
        return apply_elementwise_function(lambda t: expit(self._to_logit(t)), t)

    @documented
    def logsf(self, t: ArrayLike) -> Any:
        """Evaluate the log survival function at t, accurately in the extreme upper tail.

        Returns
        -------
        float or ndarray
            log(1 - F(t)), with the same shape as t.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.expon())
        >>> round(X.logsf(500), 9)
        -500.0
        """
        return apply_elementwise_function(lambda t: log_expit(-self._to_logit(t)), t)

    @documented
    def sf(self, t: ArrayLike) -> Any:
        """Evaluate the survival function at t.

        Returns
        -------
        float or ndarray
            1 - F(t) = Pr(X > t), with the same shape as t.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.sf(0.5), 9)
        0.75
        """
        return apply_elementwise_function(lambda t: expit(-self._to_logit(t)), t)

    @documented
    def ppf(self, p: ArrayLike) -> Any:
        """Evaluate the quantile function at p.

        Returns
        -------
        float or ndarray
            The quantile F^-1(p), with the same shape as p.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.ppf(0.25), 9)
        0.5
        """
        return apply_elementwise_function(
            lambda p: self._from_logit(logit(validate_unit_interval(p))), p
        )

    @documented
    def isf(self, p: ArrayLike) -> Any:
        """Evaluate the inverse survival function at p.

        Returns
        -------
        float or ndarray
            The quantile F^-1(1 - p), with the same shape as p.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.isf(0.25), 9)
        1.5
        """
        return apply_elementwise_function(
            lambda p: self._from_logit(-logit(validate_unit_interval(p))), p
        )

    @documented
    @np.errstate(invalid="ignore")
    def hazard(self, t: ArrayLike) -> Any:
        """Evaluate the hazard rate at t.

        Returns
        -------
        float or ndarray
            f(t) / (1 - F(t)), with the same shape as t.

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), section 2.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.hazard(1.5), 9)
        2.0
        """
        return apply_elementwise_function(lambda t: np.exp(self.logpdf(t) - self.logsf(t)), t)

    @documented
    @np.errstate(invalid="ignore")
    def reversed_hazard(self, t: ArrayLike) -> Any:
        """Evaluate the reversed hazard rate at t.

        Returns
        -------
        float or ndarray
            f(t) / F(t), with the same shape as t.

        References
        ----------
        Capaldo, Arevalillo and Navarro (2025), section 2.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.reversed_hazard(0.5), 9)
        2.0
        """
        return apply_elementwise_function(lambda t: np.exp(self.logpdf(t) - self.logcdf(t)), t)

    @documented
    def expect(self, function: Function) -> float:
        """Compute the expected value of ``function(X)``.

        Parameters
        ----------
        function : callable
            A vectorized or scalar function.

        Returns
        -------
        float
            E function(X). It may be infinite, or NaN if it is undefined.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.expect(lambda t: t**3), 9)
        2.0
        """
        function = vectorize_function(function, "function")

        def integrate_signed_part(sign: int) -> float:
            integral = self._integrate_weight(lambda t: np.log(np.maximum(sign * function(t), 0)))
            return float(np.exp(integral.log_total))

        return integrate_signed_part(1) - integrate_signed_part(-1)

    def mean(self) -> float:
        """Compute the mean of the distribution.

        Returns
        -------
        float
            E X. It may be infinite, or NaN if it is undefined.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.mean(), 9)
        1.0
        """
        return self.expect(lambda t: t)

    def var(self) -> float:
        """Compute the variance of the distribution.

        Returns
        -------
        float
            Var X. It may be infinite, or NaN if the mean is undefined.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.norm(0, 2))
        >>> round(X.var(), 9)
        4.0
        """
        mean = self.mean()
        return self.expect(lambda t: (t - mean) ** 2) if np.isfinite(mean) else abs(mean)

    def std(self) -> float:
        """Compute the standard deviation of the distribution.

        Returns
        -------
        float
            The square root of the variance.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.norm(0, 2))
        >>> round(X.std(), 9)
        2.0
        """
        return float(np.sqrt(self.var()))

    def median(self) -> float:
        """Compute the median of the distribution.

        Returns
        -------
        float
            The quantile at 1/2.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> round(X.median(), 9)
        1.0
        """
        return float(self.ppf(0.5))

    @documented
    def rvs(
        self,
        size: int | tuple[int, ...] | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> Any:
        """Generate random variates by inverse transform sampling.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the result. The default is a scalar.
        random_state : int or numpy.random.Generator, optional
            A seed or a generator, for reproducible results.

        Returns
        -------
        float or ndarray
            The random variates.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> X.rvs((2, 3), random_state=1).shape
        (2, 3)
        """
        return self.ppf(np.random.default_rng(random_state).random(size))

    @documented
    def plot(self, ax: Axes | None = None, *, kind: str = "pdf", **style: Any) -> Line2D:
        """Plot the function selected by ``kind`` between the 0.5% and 99.5% quantiles.

        Parameters
        ----------
        kind : {"pdf", "cdf", "sf", "hazard"}
            The function to plot.

        Returns
        -------
        matplotlib.lines.Line2D
            The plotted line.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> from matplotlib.figure import Figure
        >>> X = theory.length_biased(stats.expon())
        >>> line = X.plot(Figure().subplots(), kind="hazard")
        """
        if kind not in _AXIS_LABELS:
            raise ValueError(f"kind must be one of {', '.join(_AXIS_LABELS)}, but got {kind!r}")
        ax, t = resolve_axes(ax), np.linspace(self.ppf(0.005), self.isf(0.005), 512)
        # With a heavy tail, an equally spaced grid undersamples the center.
        t = np.union1d(t, self.ppf(np.linspace(0.005, 0.995, 199)))
        ax.set(xlabel="t", ylabel=_AXIS_LABELS[kind])
        return ax.plot(t, getattr(self, kind)(t), **style)[0]


class Uniform(Distribution):
    """The standard uniform distribution, U in the paper."""

    def __init__(self) -> None:
        super().__init__("U", 0, 1)

    def _compute_logit_cdf(self, t: Array) -> Array:
        return logit(t)

    def _compute_logit_ppf(self, z: Array) -> Array:
        return expit(z)

    def _compute_logpdf(self, t: Array) -> Array:
        return np.zeros_like(t)
