"""The AUC, and six estimators of the ROC curve."""

from typing import Literal, Unpack, overload

from numpy.typing import ArrayLike

from rocdist.curves.binormal import BinormalCurve
from rocdist.curves.concave import ConcaveCurve
from rocdist.curves.empirical import EmpiricalCurve, compute_vertical_average
from rocdist.curves.kernel import KernelCurve
from rocdist.curves.models import MODELS, Model, ModelCurve
from rocdist.curves.parameters import documented
from rocdist.curves.sample import DataOptions, Sample, validate_choice
from rocdist.theory.distortion import Distortion, Polygon

Method = Literal["empirical", "concave", "kernel", "binormal", "phr", "marshall_olkin"]


@documented
def auc(y_true: ArrayLike, y_score: ArrayLike, **data: Unpack[DataOptions]) -> float:
    """Compute the area under the empirical ROC curve (AUC).

    The AUC is the probability that a case has a higher score than a control, with ties counted as
    1/2.

    Returns
    -------
    float
        The AUC. It is below 1/2 if the association is opposite to `direction`.

    See Also
    --------
    auc_interval : Confidence interval for the AUC.
    roc : Estimate the ROC curve.

    References
    ----------
    Hanley and McNeil (1982). Radiology 143.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    >>> auc(["well", "ill", "ill"], [15, 9, 15], positive="ill", direction="lower")
    0.75
    """
    return Sample.from_arrays(y_true, y_score, **data).area


@overload
def roc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    method: Literal["empirical"] = ...,
    **data: Unpack[DataOptions],
) -> EmpiricalCurve: ...
@overload
def roc(
    y_true: ArrayLike, y_score: ArrayLike, method: Literal["concave"], **data: Unpack[DataOptions]
) -> ConcaveCurve: ...
@overload
def roc(
    y_true: ArrayLike, y_score: ArrayLike, method: Model, **data: Unpack[DataOptions]
) -> ModelCurve: ...
@overload
def roc(
    y_true: ArrayLike, y_score: ArrayLike, method: Method, **data: Unpack[DataOptions]
) -> Distortion: ...
@documented
def roc(
    y_true: ArrayLike, y_score: ArrayLike, method: Method = "empirical", **data: Unpack[DataOptions]
) -> Distortion:
    """Estimate the ROC curve: the true positive rate as a function of the false positive rate u.

    With `fold`, the empirical and the kernel curve are the vertical averages of the folds' curves,
    and the others are fitted to the averaged empirical curve.

    Parameters
    ----------
    method : {"empirical", "concave", "kernel", "binormal", "phr", "marshall_olkin"}
        - "empirical" joins the observed rates at each distinct score by straight lines.
        - "concave" is the empirical curve's convex hull, with likelihood ratios in `stretches`.
        - "kernel" smooths both classes with a Gaussian kernel.
        - "binormal" fits Phi(a + b probit(u)) by least squares.
        - "phr" is the curve u**theta with the empirical AUC.
        - "marshall_olkin" is the curve theta u / (1 + (theta - 1) u) with the empirical AUC.

    Returns
    -------
    EmpiricalCurve, ConcaveCurve, KernelCurve, BinormalCurve, ProportionalHazards or MarshallOlkin
        The curve. It is callable, and maps false to true positive rates. Every curve also
        has `area`, `partial_area`, `inverse` and `plot`.

    Raises
    ------
    NotApplicable
        If `method` cannot be fitted to the data. For example, no theta gives an AUC of 1.

    See Also
    --------
    auc : Compute the area under the empirical ROC curve.
    roc_band : Confidence band for the ROC curve.

    References
    ----------
    Capaldo, Arevalillo and Navarro (2025). Distorted distributions and ROC curves. Scandinavian
    Journal of Statistics. Section 6.

    Examples
    --------
    >>> labels, scores = [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
    >>> curve = roc(labels, scores)
    >>> curve(0.25), curve.area, curve.partial_area(0, 0.5)
    (0.5, 0.75, 0.25)
    >>> roc(labels, scores, method="phr")
    ProportionalHazards(theta=0.333...)
    """
    return estimate_curve(Sample.from_arrays(y_true, y_score, **data), method)


def estimate_curve(sample: Sample, method: Method) -> Distortion:
    """Estimate the ROC curve of a validated `sample` by `method`. See `roc`."""
    validate_choice("method", method, Method)
    if method == "empirical":
        return EmpiricalCurve(sample)
    if method == "concave":
        return ConcaveCurve(sample)
    if method == "kernel" and sample.design.folds is not None:
        return Polygon(*compute_vertical_average([KernelCurve(fold) for _, fold in sample.folds]))
    if method == "kernel":
        return KernelCurve(sample)
    if method == "binormal":
        return BinormalCurve.fit(sample)
    return MODELS[method].from_area(sample.area)
