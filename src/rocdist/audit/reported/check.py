"""The consistency check of the numbers reported for one diagnostic test."""

from dataclasses import dataclass, replace
from typing import TypedDict, Unpack

from rocdist.audit.reported import area, inconsistencies
from rocdist.audit.reported.numbers import (
    RATIO_NAMES,
    SIZE_NAMES,
    ReportedNumbers,
    format_reported_numbers,
    parse_report,
)
from rocdist.audit.reported.search import SearchLimitError, Table
from rocdist.audit.verdicts import Verdict
from rocdist.docstrings import make_docstring_decorator
from rocdist.theory.serialization import Serializable

_Number = str | float | None
_ASSUMPTION = "This assumes that all numbers describe the same subjects at one threshold."


class _ReportedKeywords(TypedDict, total=False):
    cases: _Number
    controls: _Number
    total: _Number
    prevalence: _Number
    sensitivity: _Number
    specificity: _Number
    ppv: _Number
    npv: _Number
    accuracy: _Number
    f1: _Number
    lr_positive: _Number
    lr_negative: _Number
    auc: _Number
    auc_low: _Number
    auc_high: _Number
    p_value: _Number


@dataclass(frozen=True)
class ReportCheck(Serializable):
    """The result of `check_reported`, whose truth value is the attribute `possible`.

    Attributes
    ----------
    possible : bool
        False if no data could give the numbers.
    verdict : str
        "reproduced" if exactly one table gives the numbers, "consistent" if several do or if the
        numbers must have been truncated, "not reproduced" if they are implausible or come from an
        approximation, "contradicted" if they are impossible, and "not checkable" if fewer than 3
        are given (2 with a sample size) or the search exceeds its size limit.
    reason : str
        The explanation of the verdict.
    table : named tuple or None
        The counts `tp`, `fp`, `fn` and `tn`, if exactly one table fits.
    clash : tuple of str
        The keywords of a smallest inconsistent subset of the numbers, given the class sizes.

    See Also
    --------
    check_reported : Check reported numbers for internal consistency.
    """

    possible: bool
    verdict: Verdict
    reason: str
    table: Table | None = None
    clash: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.possible

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason}"


@make_docstring_decorator({}, dict.fromkeys(_ReportedKeywords.__annotations__))
def check_reported(**numbers: Unpack[_ReportedKeywords]) -> ReportCheck:
    """Check the numbers reported for one diagnostic test for consistency, without the data.

    Pass the available numbers as strings, because "80.0%" is more precise than 0.8. The rates must
    come from one 2 x 2 table of integers, and the AUC from an ROC curve through that table's
    operating point. A discrepancy that truncation or double rounding explains is accepted.

    Parameters
    ----------
    cases, controls, total : int, optional
        The class sizes and their sum. `total` alone is sufficient.
    prevalence : str, optional
        The proportion of cases, or the prevalence that the predictive values assume.
    sensitivity, specificity, ppv, npv, accuracy, f1 : str, optional
        The rates as printed, such as "80.0%", "0.80", "24/30" or "80% (61-92)".
    lr_positive, lr_negative : str, optional
        The likelihood ratios.
    auc, auc_low, auc_high : str, optional
        The AUC and its 95% confidence limits. `auc` may contain all three: "0.88 (0.81-0.95)".
    p_value : str, optional
        The p-value of the test of AUC = 0.5, such as "<0.001".

    Returns
    -------
    ReportCheck
        True if some data could give the numbers. It has the `reason`, the `table` if that is
        unique, and the keywords of any inconsistent numbers in `clash`.

    See Also
    --------
    ReportCheck : The result type.
    auc_interval : Confidence interval for the AUC, computed from data.

    References
    ----------
    Fazekas and Kovács (2023), whose `mlscorecheck` tests the rates when the class sizes are known.

    Hanley and McNeil (1982). Radiology 143.

    Examples
    --------
    >>> check_reported(total=100, sensitivity="80.0%", specificity="90.0%", ppv="77.4%").table
    Table(tp=24, fp=7, fn=6, tn=63)
    >>> result = check_reported(cases=30, controls=70, sensitivity="81.0%")
    >>> bool(result), result.clash
    (False, ('sensitivity',))
    """
    if unknown_keys := numbers.keys() - _ReportedKeywords.__annotations__:
        raise TypeError(f"Unexpected keyword argument {min(unknown_keys)!r}.")
    return check_report(parse_report(numbers))


def check_report(report: ReportedNumbers) -> ReportCheck:
    """Run the checks of `check_reported` on a parsed `report`."""
    try:
        result = _check_table(report)
    except SearchLimitError:
        reason = (
            "The search for 2 x 2 tables exceeded its size limit. Specify `cases` and `controls`, "
            "or fewer digits."
        )
        result = ReportCheck(True, Verdict.NOT_CHECKABLE, reason)
    if result.verdict == Verdict.CONTRADICTED:
        return result
    sizes = _infer_class_sizes(report, result.table)
    for keys, reason in area.find_impossible_values(report, sizes):
        return ReportCheck(False, Verdict.CONTRADICTED, reason, result.table, keys)
    for keys, reason in area.find_implausible_values(report, sizes) if result else ():
        return replace(result, verdict=Verdict.NOT_REPRODUCED, reason=reason, clash=keys)
    if len(report) < (2 if report.keys() & SIZE_NAMES else 3) and result:
        return ReportCheck(
            True,
            Verdict.NOT_CHECKABLE,
            "The check requires at least 3 numbers, or 2 if one is `cases`, `controls` or "
            f"`total`, but got {len(report)}.",
        )
    return result


def _check_table(report: ReportedNumbers) -> ReportCheck:
    keys = inconsistencies.get_table_keys(report)
    if matching_tables := inconsistencies.find_matching_tables(
        report, keys, lenient=False, max_count=2
    ):
        return _build_match_result(matching_tables, Verdict.REPRODUCED, "")
    if not inconsistencies.find_matching_tables(report, []):
        reason = (
            "The class sizes do not sum to the total: "
            f"{format_reported_numbers(report, *SIZE_NAMES)}."
        )
        return ReportCheck(
            False, Verdict.CONTRADICTED, reason, None, (*filter(report.get, SIZE_NAMES),)
        )
    if matching_tables := inconsistencies.find_matching_tables(report, keys, max_count=2):
        return _build_match_result(
            matching_tables, Verdict.CONSISTENT, ", if digits were cut off or rounded twice"
        )
    if matching_tables := inconsistencies.find_tables_at_assumed_prevalence(report):
        return _build_match_result(
            matching_tables, Verdict.CONSISTENT, ", if the prevalence is an assumed value"
        )
    if approximation := inconsistencies.identify_ratio_approximation(report):
        reason = (
            f"No table gives {format_reported_numbers(report, *RATIO_NAMES)}, but it is obtained "
            f"{approximation}."
        )
        return ReportCheck(
            False, Verdict.NOT_REPRODUCED, reason, None, (*filter(report.get, RATIO_NAMES),)
        )
    inconsistent_keys, reason = inconsistencies.explain_inconsistency(report)
    return ReportCheck(
        False, Verdict.CONTRADICTED, f"{reason} {_ASSUMPTION}", None, inconsistent_keys
    )


def _build_match_result(
    matching_tables: list[Table], verdict: Verdict, condition: str
) -> ReportCheck:
    if len(matching_tables) == 1:
        return ReportCheck(
            True,
            verdict,
            f"One table fits the numbers{condition}: {matching_tables[0]}.",
            *matching_tables,
        )
    return ReportCheck(True, Verdict.CONSISTENT, f"Several tables fit the numbers{condition}.")


def _infer_class_sizes(report: ReportedNumbers, table: Table | None) -> area.ClassSizes | None:
    cases, controls, total = (int(report[key].value) if key in report else 0 for key in SIZE_NAMES)
    if table:
        cases, controls = table.tp + table.fn, table.fp + table.tn
    elif total and (cases or controls):
        cases, controls = cases or total - controls, controls or total - cases
    return (cases, controls) if cases and controls else None
