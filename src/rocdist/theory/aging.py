"""Aging classes (Capaldo et al., Definition 2.2), checked on a grid."""

from typing import Literal, get_args

import numpy as np

from rocdist.theory.adapters import DistributionLike, as_distribution
from rocdist.theory.checks import Check, ErrorBounds, check_monotonicity
from rocdist.theory.log_bounds import LogBounds, build_check_grid
from rocdist.theory.parameters import documented

Aging = Literal["IHR", "DHR", "IRHR", "DRHR", "ILR", "DLR", "ID", "DD"]
AGING_CLASSES: tuple[Aging, ...] = get_args(Aging)


@documented
def has_aging(X: DistributionLike, aging: Aging) -> Check:
    """Check whether X belongs to an aging class over its support.

    This is a numerical check on a grid of quantiles of X, not a proof: see docs/theory.md.

    Parameters
    ----------
    aging : str
        - "IHR", "DHR": the hazard rate f / (1 - F) is non-decreasing, or non-increasing.
        - "IRHR", "DRHR": the reversed hazard rate f / F is non-decreasing, or non-increasing.
        - "ILR", "DLR": the density is log-concave, or log-convex.
        - "ID", "DD": the density is non-decreasing, or non-increasing.

    Returns
    -------
    Check
        True if no violation was found. Otherwise monotonicity is violated between the points
        ``earlier`` and ``witness``.

    See Also
    --------
    is_smaller : Check a stochastic order between two distributions.
    Check : The returned type.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 2.2.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> [aging for aging in theory.AGING_CLASSES if theory.has_aging(stats.lomax(2), aging)]
    ['DHR', 'DRHR', 'DLR', 'DD']
    """
    if aging not in AGING_CLASSES:
        raise ValueError(f"aging must be one of {', '.join(AGING_CLASSES)}, but got {aging!r}")
    X = as_distribution(X)
    t, (low, high) = build_check_grid(X), X.support()
    t = t[(low <= t) & (t <= high)]
    log_bounds, increasing = LogBounds(X, t), aging.startswith("I")
    log_tail_mass = log_bounds.log_tail_mass
    match aging[1:]:
        case "HR":
            name, values = "the hazard rate", log_bounds.pdf - log_bounds.sf
        case "RHR":
            name, values = "the reversed hazard rate", log_bounds.pdf - log_bounds.cdf
        case "D":
            name, values = "the density", log_bounds.pdf
        case _:
            log_pdf_change, step = log_bounds.pdf[1:] - log_bounds.pdf[:-1], np.diff(t)
            with np.errstate(over="ignore"):
                values = ErrorBounds(log_pdf_change.low / step, log_pdf_change.high / step)
            name, increasing = "the slope of the log density", not increasing
            t, log_tail_mass = t[:-1] + step / 2, log_tail_mass[1:]
    return check_monotonicity(t, values, name, increasing=increasing, log_tail_mass=log_tail_mass)
