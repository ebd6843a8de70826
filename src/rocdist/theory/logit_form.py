"""The abstract interface of a distribution, with probabilities on the logit scale."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from rocdist.theory.logits import Array, Function


class LogitForm(ABC):
    """Abstract base class of ``Distribution``, with probabilities on the logit scale.

    A subclass implements the CDF and the quantile function on the logit scale, and the log density.
    These methods are called only for points in the support.
    """

    def __init__(self, name: str, low: float, high: float) -> None:
        self._name, self._low, self._high = name, float(low), float(high)

    @abstractmethod
    def _compute_logit_cdf(self, t: Array) -> Array: ...

    @abstractmethod
    def _compute_logit_ppf(self, z: Array) -> Array: ...

    @abstractmethod
    def _compute_logpdf(self, t: Array) -> Array: ...

    def _estimate_logit_error(self, t: Array) -> Array:
        """Estimate the numerical error of the logit CDF at `t`.

        The estimate covers only the error that a round trip through the quantile function and the
        CDF cannot detect.
        """
        return np.zeros_like(t)

    def _get_atoms(self) -> list[float]:
        """Return the support endpoints that have positive probability mass."""
        return []

    def __repr__(self) -> str:
        return self._name

    def _to_logit(self, t: Array) -> Array:
        """Return logit F(t) for any t, including points outside the support."""
        in_support = (t >= self._low) & (t < self._high) & np.isfinite(t)
        return _evaluate_masked_function(
            self._compute_logit_cdf, t, in_support, np.where(t >= self._high, np.inf, -np.inf)
        )

    def _from_logit(self, z: Array) -> Array:
        """Return the quantile F^-1(expit(z)) for any z, including infinite values."""
        t = _evaluate_masked_function(self._compute_logit_ppf, z, np.isfinite(z), z)
        return np.clip(t, self._low, self._high)

    def _evaluate_log_density(self, t: Array) -> Array:
        in_support = (t >= self._low) & (t <= self._high) & np.isfinite(t)
        log_densities = _evaluate_masked_function(
            self._compute_logpdf, t, in_support, np.full_like(t, -np.inf)
        )
        # At an endpoint, a product of densities may be 0 * inf, so use the one-sided limit.
        return _evaluate_masked_function(
            self._compute_logpdf,
            self._clip_to_interior(t),
            in_support & np.isnan(log_densities),
            log_densities,
        )

    def _clip_to_interior(self, t: Array) -> Array:
        return np.clip(t, np.nextafter(self._low, np.inf), np.nextafter(self._high, -np.inf))

    def support(self) -> tuple[float, float]:
        """Return the endpoints of the support.

        Returns
        -------
        tuple of two floats
            The lower and upper endpoints. Either may be infinite.

        Examples
        --------
        >>> from scipy import stats
        >>> from rocdist import theory
        >>> X = theory.as_distribution(stats.uniform(0, 2))
        >>> X.support()
        (0.0, 2.0)
        """
        return self._low, self._high


def _evaluate_masked_function(
    function: Function, x: Array, mask: NDArray[np.bool_], fill_values: Array
) -> Array:
    """Return function(x) where `mask` is True, NaN where x is NaN, and `fill_values` elsewhere."""
    result = np.where(np.isnan(x), np.nan, fill_values)
    if mask.any():
        with np.errstate(all="ignore"):
            result[mask] = function(x[mask])
    return result
