"""The relative variables V, S, W and T of Capaldo et al., Tables 4 and 5."""

from typing import Literal, get_args

from rocdist.theory.adapters import DistributionLike, as_distribution
from rocdist.theory.derived import DistortedDistribution, equilibrium
from rocdist.theory.distribution import Distribution, Uniform
from rocdist.theory.parameters import documented
from rocdist.theory.roc import od_distortion, roc_distortion

RelativeVariableName = Literal["V", "S", "W", "T"]


@documented
def relative_variable(
    X: DistributionLike, Y: DistributionLike, which: RelativeVariableName
) -> Distribution:
    """Return the distribution of the relative rank of one variable in the other's distribution.

    If one support extends beyond the other, the result has an atom at 0 or 1.

    Returns
    -------
    Distribution
        A distribution on [0, 1]. The CDF of V is the OD curve and the CDF of S is the ROC curve.
        The CDFs of W and T are their inverses.

    See Also
    --------
    roc_distortion : The CDF of S.
    od_distortion : The CDF of V.
    relative_equilibrium : Equilibrium distribution of a relative variable.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Table 4.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> V = theory.relative_variable(stats.expon(), stats.expon(scale=3), "V")
    >>> round(V.mean(), 9)
    0.75
    """
    if which not in get_args(RelativeVariableName):
        raise ValueError(f"which must be 'V', 'S', 'W' or 'T', but got {which!r}")
    X, Y = as_distribution(X), as_distribution(Y)
    build_distortion = od_distortion if which in "VW" else roc_distortion
    cdf = build_distortion(X, Y) if which in "VS" else build_distortion(Y, X)
    return DistortedDistribution(f"{which}({X}, {Y})", Uniform(), cdf)


@documented
def relative_equilibrium(
    X: DistributionLike, Y: DistributionLike, which: RelativeVariableName
) -> Distribution:
    """Return the equilibrium distribution of the relative variable selected by ``which``.

    Returns
    -------
    Distribution
        V^e, S^e, W^e or T^e, on [0, 1].

    See Also
    --------
    relative_variable : Distribution of V, S, W or T.
    equilibrium : Equilibrium distribution of a non-negative variable.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eqs. 5.7 to 5.10 and Table 5.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.relative_equilibrium(stats.norm(), stats.norm(), "V").cdf(0.5), 9)
    0.75
    """
    return equilibrium(relative_variable(X, Y, which))
