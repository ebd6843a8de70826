"""The two semiparametric ROC curves of Capaldo et al., section 6.

The formulas are compiled scalar functions, shared by the curve classes and the resampling loops.
Their `model` parameter is the integer code `PHR` or `MARSHALL_OLKIN`.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Floats
from rocdist.errors import NotApplicable
from rocdist.theory.distortion import Distortion

Model = Literal["phr", "marshall_olkin"]
PHR, MARSHALL_OLKIN = 0, 1


@compile_loop
def compute_model_tpr(model: int, theta: float, u: float) -> float:
    """Return the TPR at FPR `u` (eqs. 6.1 and 6.4). 1 / `theta` gives the inverse curve."""
    if model == PHR:
        return math.pow(u, theta)
    return theta * u / (1 - u + theta * u)


@compile_loop
def compute_model_integral(model: int, theta: float, u: float) -> float:
    """Return the partial AUC over [0, `u`].

    For Marshall-Olkin it is theta u^2 (x - log(1 + x)) / x^2 with x = (theta - 1) u. The published
    form (eqs. 6.5 and 6.8) suffers catastrophic cancellation near theta = 1, so a series is used
    there.
    """
    if model == PHR:
        return math.pow(u, theta + 1) / (theta + 1)
    x = (theta - 1) * u
    if abs(x) < 0.1:
        ratio = 0.0
        for k in range(18, 1, -1):
            ratio = 1 / k - x * ratio
    else:
        logarithm = math.log1p(x) if x > -0.5 else math.log(1 - u + theta * u)
        ratio = (1 - logarithm / x) / x
    return theta * u * u * ratio


@compile_loop
def solve_model_theta(model: int, area: float) -> float:
    """Solve for the theta whose AUC is `area`, with 0 < `area` < 1 (eqs. 6.2 and 6.6)."""
    if model == PHR:
        return (1 - area) / area
    # The AUC at 1 / theta is 1 - area, so solve below 1/2, where floats are denser. logit(AUC) is
    # nearly proportional to log(theta), so the secant method converges in a few steps.
    target = -abs(math.log(area / (1 - area)))
    log_theta, residual, step = 0.0, -target, 1.5 * target
    while abs(step) > 1e-14 * max(1.0, -log_theta):
        log_theta += step
        current_auc = compute_model_integral(model, math.exp(log_theta), 1.0)
        previous_residual, residual = residual, math.log(current_auc / (1 - current_auc)) - target
        # The true slope lies between 2/3 and 1; one outside comes from rounding.
        step = -residual / min(max((residual - previous_residual) / step, 2 / 3), 1.0)
    return math.exp(log_theta if area < 0.5 else -log_theta)


def evaluate_model(model: int, theta: float, u: Floats, integrate: bool) -> Floats:
    """Evaluate the model's TPR at each `u`, or its partial AUC if `integrate` is true."""
    points = np.array(u, dtype=np.float64)
    _evaluate_model_in_place(model, float(theta), points, integrate)
    return points


@compile_loop
def _evaluate_model_in_place(model: int, theta: float, points: Floats, integrate: bool) -> None:
    for i, u in enumerate(points):
        points[i] = (
            compute_model_integral(model, theta, u)
            if integrate
            else compute_model_tpr(model, theta, u)
        )


@dataclass(frozen=True)
class ModelCurve(Distortion):
    """A family of ROC curves with one parameter, theta > 0, that is the diagonal at theta = 1."""

    theta: float
    code: ClassVar[int]
    title: ClassVar[str]

    def __post_init__(self) -> None:
        if not 0 < self.theta < math.inf:
            raise ValueError(f"theta must be positive and finite, not {self.theta}.")

    @classmethod
    def from_area(cls, area: float) -> Self:
        """Return the curve whose AUC is `area`.

        For `area` < 1/2 the curve is convex: the score direction is not reversed.
        """
        if not 0 < area < 1:
            cause = ": the score separates the classes perfectly" if area in (0, 1) else ""
            raise NotApplicable(f"No {cls.title} curve has an AUC of {area:g}{cause}.")
        return cls(solve_model_theta(cls.code, float(area)))

    def _evaluate(self, u: Floats) -> Floats:
        return evaluate_model(self.code, self.theta, u, integrate=False)

    def _compute_integral(self, u: Floats) -> Floats:
        return evaluate_model(self.code, self.theta, u, integrate=True)

    def inverse(self) -> Self:
        return type(self)(1 / self.theta)


class ProportionalHazards(ModelCurve):
    """The ROC curve u**theta of the proportional hazards model (Capaldo et al., eq. 6.1).

    Attributes
    ----------
    theta : float
        The hazard ratio of cases to controls. It is below 1 for an informative marker.

    See Also
    --------
    roc : Fit this curve with ``method="phr"``.
    MarshallOlkin : The proportional odds model.

    Examples
    --------
    >>> curve = ProportionalHazards.from_area(2 / 3)
    >>> round(curve.theta, 12), round(curve(0.25), 12)
    (0.5, 0.5)
    """

    code = PHR
    title = "proportional hazards"

    def relative(self) -> ProportionalHazards:
        return ProportionalHazards(self.theta + 1)  # eq. 6.7


class MarshallOlkin(ModelCurve):
    """The ROC curve theta u / (1 + (theta - 1) u) of proportional odds (Capaldo et al., eq. 6.4).

    Attributes
    ----------
    theta : float
        The diagnostic odds ratio, constant over thresholds. Above 1 for an informative marker.

    See Also
    --------
    roc : Fit this curve with ``method="marshall_olkin"``.
    ProportionalHazards : The proportional hazards model.

    Examples
    --------
    >>> MarshallOlkin(3)(0.5), MarshallOlkin.from_area(0.5)
    (0.75, MarshallOlkin(theta=1.0))
    """

    code = MARSHALL_OLKIN
    title = "Marshall-Olkin"

    def dual(self) -> Self:
        return self.inverse()  # The graph is symmetric about the line tpr = 1 - fpr.


MODELS: dict[Model, type[ModelCurve]] = {
    "phr": ProportionalHazards,
    "marshall_olkin": MarshallOlkin,
}
