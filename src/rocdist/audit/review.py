"""Reader for a systematic review's table, in which each row (one study) becomes a claim."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rocdist.audit.claims import Claim
from rocdist.audit.reported.numbers import (
    AUC_NAMES,
    COUNT_NAMES,
    DISPLAY_NAMES,
    PERCENTAGE_THRESHOLD,
    RATE_NAMES,
    parse_report,
)
from rocdist.config.source import Source
from rocdist.data.names import format_truncated_list, normalize_name, quote_value
from rocdist.errors import StudyError
from rocdist.io.config_loader import validate_content
from rocdist.io.formats.dispatch import read_columns
from rocdist.io.parsing.column import DEFAULT_MISSING_CODES, Column
from rocdist.io.parsing.numerals import NonNumericError, read_numbers

_HEADER_PATTERNS = {
    "study": "study|study (id|name)|id|(first )?authors?|author,? year|reference|paper|name",
    "cases": "(n )?(cases|diseased)",
    "controls": "(n )?(controls|non-?diseased)",
    "total": "(n )?total|total n|n|sample size",
    "tp": "true positives?",
    "fp": "false positives?",
    "fn": "false negatives?",
    "tn": "true negatives?",
    "sensitivity": "sens|sn|recall|tpr",
    "specificity": "spec|sp|tnr",
    "ppv": "positive predictive value|precision",
    "npv": "negative predictive value",
    "accuracy": "acc",
    "f1": "f1[ -]score",
    "lr_positive": r"lr ?\+|\+ ?lr|plr|positive (lr|likelihood ratio)",
    "lr_negative": "lr ?[-\N{MINUS SIGN}\N{EN DASH}]|- ?lr|nlr|negative (lr|likelihood ratio)",
    "auc": "auroc|roc auc|area under the (roc )?curve|c[ -]statistic",
    "auc_low": "auc lower",
    "auc_high": "auc upper",
    "p_value": "p|p-value",
}
_CI_LABEL = re.compile(r"[(\[]?95 ?% ?ci[)\]]?")
_UNIT = re.compile(r"[(\[](%|n)[)\]]|,? ?%")
_NOT_REPORTED = ["nr", "nr.", "n.r.", "not reported", "-", "\N{EN DASH}", "\N{EM DASH}"]
_UNITLESS_NUMBER = re.compile(r"^\d*\.?\d+(e[+-]?\d+)?(?=$| ?[(\[])")
_POOLED_ROW_LABEL = re.compile(
    r"(total|pooled|overall|summary|combined|mean|average)( estimates?)?:?"
)
_DECIMAL_COMMA = re.compile(r"\b0,\d|\d,\d\d?\b")


class ReviewTable(NamedTuple):
    claims: list[Claim]
    ignored_columns: list[str]
    """The column headers that match no known key."""


def read_review(path: Path, **read_options: Any) -> ReviewTable:
    """Read each row of the table at `path` as a `reported` claim.

    `read_options` takes the config keys of a data file, such as `sheet`.
    """
    source = validate_content({"path": path.absolute(), **read_options}, Source, path)
    all_columns = read_columns(path, source, [], is_extra_column=lambda name: bool(name.strip()))
    columns_by_key = _index_columns_by_key(all_columns)
    columns = read_columns(path, source, [column.name for column in columns_by_key.values()])
    for column in columns:
        if error_message := column.find_row_error():
            raise StudyError(error_message)
    cells = {
        key: _parse_cells(key, column) for key, column in zip(columns_by_key, columns, strict=True)
    }
    names = cells.pop("study", [""] * len(columns[0].row))
    claims = []
    for index, (row, name) in enumerate(zip(columns[0].row.tolist(), names, strict=True)):
        numbers = {key: column_cells[index] or None for key, column_cells in cells.items()}
        try:
            parse_report(numbers)
        except ValueError as error:
            raise StudyError(f"row {row} of {columns[0].origin}: {error}") from None
        title = f"{name} (row {row})" if name else f"Row {row}"
        if _POOLED_ROW_LABEL.fullmatch(normalize_name(name)):
            reason = "Pooled estimates need not fit a single contingency table."
            claims.append(Claim(id=title, statement=title, not_checkable=reason))
        elif name or any(numbers.values()):
            claims.append(Claim(id=title, finding=title, reported=numbers))
    return ReviewTable(
        claims, [column.name for column in all_columns if _match_header(column.name) is None]
    )


def _match_header(header: str) -> str | None:
    normalized = normalize_name(
        _UNIT.sub("", _CI_LABEL.sub("", normalize_name(header))).replace("_", " ")
    )
    for key in "study", *DISPLAY_NAMES:
        if normalized == key.replace("_", " ") or re.fullmatch(
            _HEADER_PATTERNS.get(key, key), normalized
        ):
            return key
    return None


def _index_columns_by_key(columns: list[Column]) -> dict[str, Column]:
    columns_by_key: dict[str, Column] = {}
    for column in columns:
        key = _match_header(column.name)
        if key and columns_by_key.setdefault(key, column) is not column and key != "study":
            raise StudyError(
                f"{column.origin} has two columns for {key}: "
                f"{quote_value(columns_by_key[key].name)} and {quote_value(column.name)}. Rename "
                "the column that should be ignored."
            )
    if len(columns_by_key.keys() - {"study"}) < 2:
        raise StudyError(
            f"{columns[0].origin} has the columns "
            f"{format_truncated_list(quote_value(c.name) for c in columns)}. A table of studies "
            f"requires at least two of: {', '.join(DISPLAY_NAMES)}."
        )
    return columns_by_key


def _parse_cells(key: str, column: Column) -> list[str]:
    cells = [" ".join(cell.split()) for cell in column.as_text().to_pylist()]
    if key == "study":
        return cells
    cells = [
        "" if cell in (*DEFAULT_MISSING_CODES, *_NOT_REPORTED) else cell
        for cell in map(normalize_name, cells)
    ]
    return (
        _parse_counts(column, cells)
        if key in COUNT_NAMES
        else _normalize_printed_values(key, column, cells)
    )


def _parse_counts(column: Column, cells: list[str]) -> list[str]:
    """Parse `column` as counts, and return them as strings.

    Counts are integers, so a period or comma before three digits is a thousands separator, unless
    all cells end in 000 (as in 30.000).
    """
    separators = {match[1] for cell in cells if (match := re.fullmatch(r"\d+([.,])\d{3}", cell))}
    if len(separators) == 1 and not all(re.search("^$|[.,]000$", cell) for cell in cells):
        column = replace(column, decimal=column.decimal or ("." if "," in separators else ","))
    try:
        counts = read_numbers(replace(column, missing=[*_NOT_REPORTED]))
    except NonNumericError as error:
        remedy = "Enter a count, or NR if it is not reported."
        raise StudyError(f"{column} {error.description}. {remedy}") from None
    return ["" if math.isnan(count) else f"{count:.12g}" for count in counts]


def _normalize_printed_values(key: str, column: Column, cells: list[str]) -> list[str]:
    """Normalize decimal commas and percent signs in `cells`.

    The values remain strings, because the number of printed digits sets the tolerance.
    """
    joined_text = " ".join(cells)
    if column.decimal == "," or (_DECIMAL_COMMA.search(joined_text) and "." not in joined_text):
        cells = [re.sub(r"(?<=\d),(?=\d)", ".", cell) for cell in cells]
    # A workbook stores 81% as 0.81, so "%" in a header applies only if a value is 2 or more.
    in_percent = key in RATE_NAMES | AUC_NAMES and "%" in _CI_LABEL.sub(
        "", normalize_name(column.name)
    )
    unitless_values = [float(match[0]) for match in map(_UNITLESS_NUMBER.match, cells) if match]
    if in_percent and max(unitless_values, default=0) >= PERCENTAGE_THRESHOLD:
        return [_UNITLESS_NUMBER.sub(r"\g<0>%", cell) for cell in cells]
    return cells
