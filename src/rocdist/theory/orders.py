"""Stochastic orders (Capaldo et al., Definition 2.1), checked on a grid."""

from typing import get_args

import numpy as np

from rocdist.theory.adapters import DistributionLike, as_distribution
from rocdist.theory.checks import Check, ErrorBounds, Order, check_monotonicity, check_upper_bound
from rocdist.theory.log_bounds import LogBounds, build_check_grid
from rocdist.theory.parameters import documented

ORDERS: tuple[Order, ...] = get_args(Order)


@documented
def is_smaller(X: DistributionLike, Y: DistributionLike, order: Order = "st") -> Check:
    """Check whether X is smaller than Y in a stochastic order.

    This is a numerical check on the quantiles of X and Y, not a proof: see docs/theory.md.

    Parameters
    ----------
    order : str
        - "st", the usual order: 1 - F(t) <= 1 - G(t) for all t.
        - "hr", hazard rate: the ratio of Y's survival function to X's is non-decreasing.
        - "rhr", reversed hazard rate: the ratio of Y's CDF to X's is non-decreasing.
        - "lr", likelihood ratio: the ratio of Y's density to X's is non-decreasing.

    Returns
    -------
    Check
        True if no violation was found. Otherwise ``witness`` is a counterexample to the order.

    See Also
    --------
    has_aging : Check membership of an aging class.
    rocdist.order_test : Test a stochastic order on a sample.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 2.1.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> bool(theory.is_smaller(stats.norm(0, 1), stats.norm(1, 1), "lr"))
    True
    >>> check = theory.is_smaller(stats.norm(0, 1), stats.norm(1, 2), "st")
    >>> bool(check), check.witness < -1
    (False, True)
    """
    if order not in ORDERS:
        raise ValueError(f"order must be one of {', '.join(ORDERS)}, but got {order!r}")
    X, Y = as_distribution(X), as_distribution(Y)
    t = build_check_grid(X, Y)
    x, y = LogBounds(X, t), LogBounds(Y, t)
    log_tail_mass = np.minimum(x.log_tail_mass, y.log_tail_mass)

    def check_rate_inequality(a: ErrorBounds, b: ErrorBounds, description: str) -> Check:
        # Hazard rates are undefined at atoms, which the subsequent ratio check covers.
        non_atom = ~np.isin(t, X._get_atoms() + Y._get_atoms())
        return check_upper_bound(
            t[non_atom], a[non_atom], b[non_atom], description, log_tail_mass[non_atom]
        )

    def check_increasing_ratio(ratio: ErrorBounds, name: str) -> Check:
        return check_monotonicity(t, ratio, name, increasing=True, log_tail_mass=log_tail_mass)

    # The ratio of survival functions rounds to 1 in the lower tail, where the hazard rates still
    # differ. The ratio detects violations between grid points. The same applies to the CDFs.
    match order:
        case "st":
            description = "the first survival function is above the second"
            return check_upper_bound(t, y.logit, x.logit, description, log_tail_mass)
        case "hr":
            description = "the first hazard rate is below the second"
            rate_check = check_rate_inequality(y.pdf - y.sf, x.pdf - x.sf, description)
            return rate_check and check_increasing_ratio(
                y.sf - x.sf, "the ratio of the survival functions"
            )
        case "rhr":
            description = "the first reversed hazard rate is above the second"
            rate_check = check_rate_inequality(x.pdf - x.cdf, y.pdf - y.cdf, description)
            return rate_check and check_increasing_ratio(y.cdf - x.cdf, "the ratio of the CDFs")
        case "lr":
            return check_increasing_ratio(y.pdf - x.pdf, "the ratio of the densities")
