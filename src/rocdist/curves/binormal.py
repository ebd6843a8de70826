"""The binormal ROC curve."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri, ndtri_exp

from rocdist.curves.counting import Floats
from rocdist.curves.empirical import EmpiricalCurve
from rocdist.curves.sample import Sample
from rocdist.errors import NotApplicable
from rocdist.theory.distortion import Distortion
from rocdist.theory.logits import MAX_LOGIT, log_expit


@dataclass(frozen=True)
class BinormalCurve(Distortion):
    """The binormal ROC curve Phi(a + b probit(u)).

    The model assumes that a monotone transformation of the score is normal in both classes.

    Attributes
    ----------
    a : float
        The difference between the classes' means, divided by the cases' standard deviation.
    b : float
        The controls' standard deviation divided by that of the cases.

    See Also
    --------
    roc : Fit this curve with ``method="binormal"``.
    EmpiricalCurve : The nonparametric estimate of the ROC curve.

    Examples
    --------
    >>> BinormalCurve(a=0, b=2).area
    0.5
    """

    a: float
    b: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.a) and 0 < self.b < math.inf):
            raise ValueError(
                f"a must be finite, and b positive and finite, not a={self.a} and b={self.b}."
            )

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        """Regress probit(FPR) on probit(TPR) at the interior ROC vertices, as pROC does."""
        fpr, tpr = EmpiricalCurve(sample).points()
        is_interior = (fpr > 0) & (fpr < 1) & (tpr > 0) & (tpr < 1)
        x, y = ndtri(fpr[is_interior]), ndtri(tpr[is_interior])
        if x.size < 2 or x[0] == x[-1] or y[0] == y[-1]:
            raise NotApplicable(
                "No binormal curve can be fitted: the fit requires at least 2 ROC vertices with "
                "distinct FPRs and TPRs strictly between 0 and 1, but the interior "
                f"vertices have {np.unique(x).size} distinct FPRs and {np.unique(y).size} distinct "
                "TPRs. The classes are nearly separated, or the score has few distinct values."
            )
        b = float(np.var(y) / np.mean((x - x.mean()) * (y - y.mean())))
        return cls(float(y.mean() - b * x.mean()), b)

    def _evaluate(self, u: Floats) -> Floats:
        return ndtr(self.a + self.b * ndtri(u))

    def _compute_log_slope(self, z: Floats) -> Floats:
        # A finite difference loses all precision where the TPR is within rounding error of 1.
        probit = ndtri_exp(log_expit(np.clip(z, -MAX_LOGIT, MAX_LOGIT)))
        slope: Floats = math.log(self.b) + (probit**2 - (self.a + self.b * probit) ** 2) / 2
        return slope

    @property
    def area(self) -> float:
        return float(ndtr(self.a / math.hypot(1, self.b)))

    def dual(self) -> Self:
        return type(self)(-self.a, self.b)

    def inverse(self) -> Self:
        return type(self)(-self.a / self.b, 1 / self.b)
