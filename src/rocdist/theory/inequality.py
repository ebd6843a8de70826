"""The Lorenz curve and the Gini index (Capaldo et al., Remark 3.1)."""

from rocdist.theory.adapters import DistributionLike, as_distribution
from rocdist.theory.distortion import Distortion
from rocdist.theory.logits import Function
from rocdist.theory.parameters import documented
from rocdist.theory.weights import build_lorenz_curve, build_weighted_lorenz


@documented
def lorenz(X: DistributionLike, weight: Function | None = None) -> Distortion:
    """Return the Lorenz curve of X, or the weighted Lorenz curve if ``weight`` is given.

    Parameters
    ----------
    weight : callable, optional
        A non-negative function w, with E w(X) finite and positive. The default is w(t) = t, for
        which X must be non-negative.

    Returns
    -------
    Distortion
        L(u), the integral of w(F^-1) over [0, u], divided by E w(X).

    See Also
    --------
    gini : Gini index of a distribution.
    rocdist.lorenz : Lorenz curve of a sample.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eqs. 3.11 and 3.12.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.lorenz(stats.uniform())(0.5), 12)
    0.25
    """
    X = as_distribution(X)
    return (
        build_lorenz_curve(X, "a Lorenz curve")
        if weight is None
        else build_weighted_lorenz(X, weight)
    )


@documented
def gini(X: DistributionLike) -> float:
    """Compute the Gini index of X, which must be non-negative with a finite mean.

    For the "Gini coefficient" of a classifier in credit scoring, see ``somers_d``.

    Returns
    -------
    float
        E|X - X'| / (2 E X), which is 1 minus twice the area under the Lorenz curve.

    See Also
    --------
    lorenz : Lorenz curve of a distribution.
    rocdist.gini : Gini index of a sample.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), eq. 3.13.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.gini(stats.pareto(3)), 12)
    0.2
    """
    return 1 - 2 * build_lorenz_curve(as_distribution(X), "the Gini index").area


@documented
def somers_d(curve: Distortion) -> float:
    """Compute Somers' D of a ROC curve, known in credit scoring as the "Gini coefficient".

    Parameters
    ----------
    curve : Distortion
        A ROC curve, exact or estimated.

    Returns
    -------
    float
        2 AUC - 1.

    See Also
    --------
    gini : Gini index of a distribution.
    rocdist.accuracy_ratio : Accuracy ratio estimated from a sample.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), the text after eq. 3.13.

    Examples
    --------
    >>> from rocdist import theory
    >>> theory.somers_d(theory.Polygon([0, 0, 1], [0, 0.5, 1]))
    0.5
    """
    return 2 * curve.area - 1
