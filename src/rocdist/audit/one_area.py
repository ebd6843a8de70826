"""A check, without data, that printed PHR and Marshall-Olkin values are compatible with one AUC.

Both models are fitted from the AUC alone, and each TPR and relative AUROC is increasing in it. A
rounded value therefore implies an interval of AUCs, and the intervals of one marker must overlap.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
from scipy.optimize import brentq

from rocdist.audit.claims import Claim
from rocdist.audit.printed import PrintedEstimate, PrintedNumber
from rocdist.audit.verdicts import Evaluation, Verdict
from rocdist.curves.models import MODELS, Model
from rocdist.errors import StudyError

_MIN_AUC, _MAX_AUC = 1e-9, 1 - 1e-9


@dataclass(frozen=True)
class PrintedPoint:
    """A printed ``auc``, or a printed ``tpr`` or ``relative_auroc`` of a model at an FPR."""

    printed: PrintedNumber
    quantity: str
    model: Model = "phr"
    fpr: float = 1.0

    def compute_auc_range(self) -> tuple[float, float]:
        """Return the minimum and maximum AUC for which `quantity` rounds to `printed`."""
        low, high = map(self._solve_for_auc, self.printed.limits)
        return low, high

    def _compute_quantity(self, auc: float) -> float:
        if self.quantity == "auc":
            return auc
        curve = MODELS[self.model].from_area(auc)
        return (curve if self.quantity == "tpr" else curve.relative())(self.fpr)

    def _solve_for_auc(self, value: float) -> float:
        if value <= self._compute_quantity(_MIN_AUC):
            return 0.0
        if value >= self._compute_quantity(_MAX_AUC):
            return 1.0
        return brentq(lambda auc: self._compute_quantity(auc) - value, _MIN_AUC, _MAX_AUC)


def parse_printed_point(claim: Claim) -> PrintedPoint:
    """Parse the printed value, column and row of `claim`, listed in `one_area`, as a point."""
    printed = PrintedEstimate.parse(str(claim.printed)).parts.get("")
    if printed and claim.column == "auc":
        return PrintedPoint(printed, "auc")
    fpr = pd.to_numeric(claim.row_keys.get("fpr", ""), errors="coerce")
    model = next((name for name in MODELS if name == claim.row_keys.get("method")), None)
    if printed and model and claim.column in ("tpr", "relative_auroc") and 0 < fpr < 1:
        return PrintedPoint(printed, claim.column, model, fpr)
    raise StudyError(
        f'"{claim.id}" is not valid in `one_area`, which requires the column auc, or tpr or '
        "relative_auroc in a row with an fpr and the method phr or marshall_olkin. The claim has "
        f"`printed` {claim.printed!r}, `column` {claim.column!r} and `row` {claim.row_keys}."
    )


def judge_one_area(points: Iterable[PrintedPoint]) -> Evaluation:
    """Evaluate whether a single AUC reproduces all `points`, up to rounding.

    >>> tpr = PrintedPoint(PrintedNumber.parse("50.0%"), "tpr", "phr", 0.25)
    >>> judge_one_area([tpr, PrintedPoint(PrintedNumber.parse("0.667"), "auc")]).computed
    '0.666500 to 0.666987'
    """
    lows, highs = zip(*(point.compute_auc_range() for point in points), strict=True)
    low, high = max(lows), min(highs)
    if low < high:
        auc_range = f"{low:.6f} to {high:.6f}"
        reason = (
            f"Any AUC from {auc_range} gives all {len(lows)} printed values. No data were used."
        )
        return Evaluation(Verdict.REPRODUCED, auc_range, reason)
    reason = f"One value requires an AUC of at least {low:.6f}, and another of at most {high:.6f}."
    return Evaluation(Verdict.CONTRADICTED, "no common AUC", reason)
