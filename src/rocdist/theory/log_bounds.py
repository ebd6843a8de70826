"""Evaluation grids and error bounds for checking stochastic orders and aging classes."""

from functools import cached_property

import numpy as np

from rocdist.theory.checks import ErrorBounds
from rocdist.theory.distribution import Distribution
from rocdist.theory.logits import MAX_LOGIT, Array, expit, log_expit
from rocdist.theory.quantile_grid import CENTRAL_LOGITS


def build_check_grid(*distributions: Distribution) -> Array:
    """Return the sorted, finite points at which to check `distributions`.

    The points are the grid quantiles, the atoms, a point just outside each support endpoint, and
    equally spaced points in each bounded support.
    """
    parts = []
    for distribution in distributions:
        endpoints = np.array(distribution.support())
        exterior_points = endpoints + np.array([-1, 1]) * (1e-9 * np.abs(endpoints) + 1e-300)
        parts += [distribution._grid.t, np.array(distribution._get_atoms()), exterior_points]
        if np.isfinite(endpoints).all():
            parts.append(endpoints[0] + (endpoints[1] - endpoints[0]) * expit(CENTRAL_LOGITS[::10]))
    t: Array = np.unique(np.concatenate(parts))
    return t[np.isfinite(t)]


class LogBounds:
    """Error bounds on the log CDF, log survival function and log density at the points t."""

    def __init__(self, distribution: Distribution, t: Array) -> None:
        self._grid, self._t = distribution._grid, t
        self.logit = self._grid.compute_logit_bounds(t)
        self.cdf = ErrorBounds(log_expit(self.logit.low), log_expit(self.logit.high))
        self.sf = ErrorBounds(log_expit(-self.logit.high), log_expit(-self.logit.low))
        smaller_tail = np.minimum(self.cdf.low, self.sf.low)
        outside_support = np.minimum(self.cdf.high, self.sf.high) == -np.inf
        self.log_tail_mass = np.where(outside_support, 0, np.maximum(smaller_tail, -MAX_LOGIT))
        """log min(F, 1 - F), or 0 outside the support: the log weight of a violation at each t."""

    @cached_property
    def pdf(self) -> ErrorBounds:
        return self._grid.compute_log_density_bounds(self._t)
