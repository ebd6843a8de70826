"""Matching of reported numbers to 2 x 2 tables, and explanation of inconsistent numbers."""

import math
from collections.abc import Collection, Iterator
from itertools import combinations

from rocdist.audit.reported.numbers import (
    COUNT_NAMES,
    DISPLAY_NAMES,
    MAX_SUBJECTS,
    RATIO_NAMES,
    SIZE_NAMES,
    ReportedNumbers,
    format_reported_numbers,
)
from rocdist.audit.reported.search import (
    MAX_BOXES,
    MEASURES,
    SearchLimitError,
    Table,
    build_measures_at_prevalence,
    compute_measure,
    find_tables,
)

_DENOMINATOR_KEYS = {"sensitivity": "cases", "specificity": "controls", "accuracy": "total"}


def get_table_keys(report: ReportedNumbers) -> list[str]:
    """Return the keys of `report` that constrain the 2 x 2 table, excluding the class sizes."""
    return [key for key in report if key in MEASURES or key == "auc"]


def find_matching_tables(
    report: ReportedNumbers, keys: Collection[str], *, lenient: bool = True, max_count: int = 1
) -> list[Table]:
    """Return up to `max_count` tables that match the class sizes and the `keys` of `report`."""
    return find_tables(_build_search_limits(report, keys, lenient), max_count)


def find_tables_at_assumed_prevalence(report: ReportedNumbers) -> list[Table]:
    """Return up to two tables that match `report`, with its prevalence as an assumed value.

    PPV, NPV and accuracy are computed by Bayes' rule, because a case-control study reports them at
    a population prevalence that differs from the sample prevalence.
    """
    prevalence = report["prevalence"].value if "prevalence" in report else 0
    if not 0 < prevalence < 1 or report.keys().isdisjoint(["ppv", "npv"]):
        return []
    limits = _build_search_limits(
        report, set(get_table_keys(report)) - {"prevalence"}, lenient=True
    )
    return find_tables(limits, 2, build_measures_at_prevalence(prevalence))


def identify_ratio_approximation(report: ReportedNumbers) -> str:
    """Describe the approximation that reproduces the likelihood ratios of `report`, or return "".

    This applies when the likelihood ratios are the only numbers that match no table.
    """
    ratios = [key for key in RATIO_NAMES if key in report]
    matching_tables = (
        find_matching_tables(report, set(get_table_keys(report)) - set(ratios), max_count=2)
        if ratios
        else []
    )
    approximations = {}
    if matching_tables and {"sensitivity", "specificity"} <= report.keys():
        tpr, tnr = report["sensitivity"].value, report["specificity"].value
        approximations["from the rounded sensitivity and specificity"] = (
            tpr,
            1 - tnr,
            1 - tpr,
            tnr,
        )
    if len(matching_tables) == 1 and 0 in matching_tables[0]:
        approximations["after adding 0.5 to each cell"] = Table(
            *(cell + 0.5 for cell in matching_tables[0])
        )
    for description, cells in approximations.items():
        if all(
            report[key].matches_value(compute_measure(MEASURES[key], Table(*cells)))
            for key in ratios
        ):
            return description
    return ""


def explain_inconsistency(report: ReportedNumbers) -> tuple[tuple[str, ...], str]:
    """Return the keys of a smallest inconsistent subset of `report`, and an explanation."""
    keys = get_table_keys(report)
    tables_without_key = {
        key: _try_find_tables(report, set(keys) - {key}, max_count=2) for key in keys
    }
    inconsistent_subsets = (
        subset
        for subset in _iter_candidate_subsets(tables_without_key)
        if _try_find_tables(report, subset) == []
    )
    inconsistent_keys = next(inconsistent_subsets, tuple(keys))
    suspect_keys = [key for key in tables_without_key if tables_without_key[key]]
    sizes_text = (
        f" with {format_reported_numbers(report, *SIZE_NAMES)}"
        if report.keys() & SIZE_NAMES
        else ""
    )
    sentences = [
        f"No 2 \N{MULTIPLICATION SIGN} 2 table{sizes_text} gives "
        f"{format_reported_numbers(report, *inconsistent_keys)}."
    ]
    if "auc" in inconsistent_keys and len(inconsistent_keys) > 1:
        sentences.append(
            "An ROC curve through that operating point has an AUC between sensitivity "
            "\N{MULTIPLICATION SIGN} specificity and 1 minus the product of the two error rates."
        )
    if (
        len(suspect_keys) == 1
        and len(remaining_tables := tables_without_key[suspect_keys[0]] or []) == 1
    ):
        sentences.append(_describe_corrected_value(report, suspect_keys[0], *remaining_tables))
    elif len(inconsistent_keys) == 1:
        sentences += _describe_nearest_fractions(report, *inconsistent_keys)
    return inconsistent_keys, " ".join(sentences)


def _try_find_tables(
    report: ReportedNumbers, keys: Collection[str], max_count: int = 1
) -> list[Table] | None:
    """Return the tables that match `keys`, or None if the search exceeds `MAX_BOXES // 20` boxes.

    At most `max_count` tables are returned. The verdict on `report` is already known, so an aborted
    search only makes the explanation less specific.
    """
    try:
        return find_tables(
            _build_search_limits(report, keys, lenient=True), max_count, max_boxes=MAX_BOXES // 20
        )
    except SearchLimitError:
        return None


def _build_search_limits(
    report: ReportedNumbers, keys: Collection[str], lenient: bool
) -> dict[str, tuple[float, float]]:
    limits: dict[str, tuple[float, float]] = {}
    for key in report.keys() & {*keys, *SIZE_NAMES}:
        number = report[key]
        low, high = number.lenient_limits if lenient else number.limits
        if key == "auc":
            limits |= {"min_auc": (-math.inf, high), "max_auc": (low, math.inf)}
        else:
            limits[key] = (number.value, number.value) if key in COUNT_NAMES else (low, high)
    if report.keys().isdisjoint(COUNT_NAMES):
        limits["total"] = MAX_SUBJECTS, MAX_SUBJECTS  # No count constrains the rates.
    return limits


def _iter_candidate_subsets(
    tables_without_key: dict[str, list[Table] | None],
) -> Iterator[tuple[str, ...]]:
    """Yield candidate inconsistent subsets of the keys, in increasing size.

    `tables_without_key` maps each key to the tables that match when that key is omitted. A key with
    such a table belongs to every inconsistent subset.
    """
    other_keys = [key for key in tables_without_key if not tables_without_key[key]]
    for size in range(len(other_keys) + 1):
        for extra_keys in combinations(other_keys, size):
            yield tuple(
                key for key in tables_without_key if tables_without_key[key] or key in extra_keys
            )


def _describe_corrected_value(report: ReportedNumbers, key: str, table: Table) -> str:
    names = ("min_auc", "max_auc") if key == "auc" else (key,)
    values = " to ".join(
        report[key].format_value(float(compute_measure(MEASURES[n], table))) for n in names
    )
    return f"The other numbers fit only {table}, which has {DISPLAY_NAMES[key]} {values}."


def _describe_nearest_fractions(report: ReportedNumbers, key: str) -> Iterator[str]:
    number = report[key]
    if _DENOMINATOR_KEYS.get(key) in report and 0 < number.value < 1:
        size = int(report[_DENOMINATOR_KEYS[key]].value)
        floor_count = math.floor(number.value * size)
        fractions = (
            f"{count:,}/{size:,} = {number.format_value(count / size)}"
            for count in (floor_count, floor_count + 1)
        )
        yield from [f"The nearest attainable values are {' and '.join(fractions)}."] if size else []
