"""The ROC and OD distortions between two distributions (Capaldo et al., section 3)."""

from dataclasses import dataclass, replace

import numpy as np

from rocdist.theory.adapters import DistributionLike, as_distribution
from rocdist.theory.distortion import Distortion
from rocdist.theory.distribution import Distribution
from rocdist.theory.log_bounds import build_check_grid
from rocdist.theory.logits import MAX_LOGIT, Array, expit, logit
from rocdist.theory.parameters import documented


@dataclass(frozen=True, repr=False)
class PairCurve(Distortion):
    """The OD curve (``sign=1``) or the ROC curve (``sign=-1``) of the distributions `X` and `Y`.

    With CDFs F and G, the OD curve is (F(t), G(t)) and the ROC curve is (1 - F(t), 1 - G(t)).
    """

    X: Distribution
    Y: Distribution
    sign: int

    def __repr__(self) -> str:
        return f"{'od' if self.sign > 0 else 'roc'}_distortion({self.X}, {self.Y})"

    def _transform_logits(self, z: Array) -> Array:
        return self.sign * self.Y._to_logit(self.X._from_logit(self.sign * z))

    def _evaluate(self, u: Array) -> Array:
        # The curve jumps where the support of X is disconnected, and the quantile is not unique
        # there, so take the right limit.
        z = logit(u)
        value, right_limit = expit(self._transform_logits(np.append(z, z + 1e-14))).reshape(2, -1)
        return np.where(right_limit > value + 1e-9, right_limit, value)

    def _compute_log_slope(self, z: Array) -> Array:
        t = self.X._from_logit(self.sign * np.nan_to_num(z, neginf=-MAX_LOGIT, posinf=MAX_LOGIT))
        t = self.X._clip_to_interior(t)
        with np.errstate(invalid="ignore"):
            return self.Y._evaluate_log_density(t) - self.X._evaluate_log_density(t)

    def _estimate_logit_error(self, z: Array) -> Array:
        t = self.X._from_logit(self.sign * z)
        round_trip_error = np.abs(self.X._to_logit(t) - self.sign * z)
        return np.asarray(
            round_trip_error + self.X._estimate_logit_error(t) + self.Y._estimate_logit_error(t)
        )

    def _get_increasing_range(self) -> Array:
        return np.sort(self.sign * self.X._to_logit(np.array(self.Y.support())))

    def dual(self) -> Distortion:
        return replace(self, sign=-self.sign)

    def inverse(self) -> Distortion:
        return replace(self, X=self.Y, Y=self.X)

    def points(self) -> tuple[Array, Array]:
        endpoints = [-np.inf, *self.X.support(), *self.Y.support(), np.inf]
        t = np.union1d(build_check_grid(self.X, self.Y), endpoints)[:: self.sign]
        x, y = (np.maximum.accumulate(expit(self.sign * Z._to_logit(t))) for Z in (self.X, self.Y))
        return x, y


@documented
def roc_distortion(X: DistributionLike, Y: DistributionLike) -> Distortion:
    """Return the ROC curve for control scores X and case scores Y.

    Returns
    -------
    Distortion
        The curve with ROC(1 - F(t)) = 1 - G(t). Its AUC is Pr(Y > X).

    See Also
    --------
    od_distortion : The dual of the ROC curve.
    rocdist.roc : Estimate a ROC curve from a sample.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 3.1.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> curve = theory.roc_distortion(stats.expon(), stats.expon(scale=2))
    >>> round(curve(0.25), 12), round(curve.area, 6)
    (0.5, 0.666667)
    """
    return PairCurve(as_distribution(X), as_distribution(Y), sign=-1)


@documented
def od_distortion(X: DistributionLike, Y: DistributionLike) -> Distortion:
    """Return the ordinal dominance (OD) curve G(F^-1(u)), which is the dual of the ROC curve.

    Returns
    -------
    Distortion
        The curve with OD(F(t)) = G(t). Its area is Pr(Y <= X).

    See Also
    --------
    roc_distortion : The dual of the OD curve.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025), Definition 3.2.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> round(theory.od_distortion(stats.uniform(), stats.beta(2, 1))(0.5), 12)
    0.25
    """
    return PairCurve(as_distribution(X), as_distribution(Y), sign=1)
