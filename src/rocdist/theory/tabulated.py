"""Distributions defined by a density, whose CDF is tabulated by numerical integration."""

from dataclasses import dataclass

import numpy as np

from rocdist.theory.distribution import Distribution
from rocdist.theory.logits import Array, Function, compute_log_jacobian, expit
from rocdist.theory.quadrature import TabulatedIntegral


@dataclass(frozen=True)
class SupportMap:
    """A bijection from the support to the real line that makes power tails decay exponentially."""

    low: float
    high: float
    center: float = 0.0
    scale: float = 1.0

    @np.errstate(divide="ignore")
    def map_to_real_line(self, t: Array) -> Array:
        match np.isfinite([self.low, self.high]).tolist():
            case [True, True]:
                return np.log(t - self.low) - np.log(self.high - t)
            case [True, False]:
                return np.log((t - self.low) / self.scale)
            case [False, True]:
                return -np.log((self.high - t) / self.scale)
        return np.arcsinh((t - self.center) / self.scale)

    def map_to_support(self, x: Array) -> tuple[Array, Array]:
        """Return the t that ``map_to_real_line`` maps to x, and the log Jacobian log dt/dx."""
        match np.isfinite([self.low, self.high]).tolist():
            case [True, True]:
                width = self.high - self.low
                t = np.where(x < 0, self.low + width * expit(x), self.high - width * expit(-x))
                return t, np.log(width) + compute_log_jacobian(x)
            case [True, False]:
                return self.low + self.scale * np.exp(x), np.log(self.scale) + x
            case [False, True]:
                return self.high - self.scale * np.exp(-x), np.log(self.scale) - x
        return self.center + self.scale * np.sinh(x), np.log(self.scale * np.cosh(x))

    def build_breakpoints(self) -> Array:
        """Return initial quadrature breakpoints, omitting any within 1e-9 |t| of an endpoint."""
        x = np.union1d(np.arange(-8, 8, 0.25), np.arange(-100, 101, 4))
        t, _ = self.map_to_support(x)
        return x[np.minimum(t - self.low, self.high - t) > 1e-9 * np.abs(t)]


class TabulatedDistribution(Distribution):
    """The distribution with a density proportional to exp(log_density)."""

    def __init__(
        self, name: str, log_density: Function, support_map: SupportMap, breakpoints: Array
    ) -> None:
        super().__init__(name, support_map.low, support_map.high)
        self._unnormalized_logpdf, self._support_map = log_density, support_map

        def compute_log_integrand(x: Array) -> Array:
            t, log_slope = support_map.map_to_support(x)
            return log_density(t) + log_slope

        self.integral = TabulatedIntegral(
            compute_log_integrand, breakpoints, extrapolate_tails=True
        )

    def _compute_logit_cdf(self, t: Array) -> Array:
        return self.integral.compute_logit(self._support_map.map_to_real_line(t))

    def _compute_logit_ppf(self, z: Array) -> Array:
        return self._support_map.map_to_support(self.integral.invert_logit(z))[0]

    def _compute_logpdf(self, t: Array) -> Array:
        return self._unnormalized_logpdf(t) - self.integral.log_total

    def _estimate_logit_error(self, t: Array) -> Array:
        return self.integral.estimate_logit_error(self._support_map.map_to_real_line(t))
