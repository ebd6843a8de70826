"""Parsing of a column as labels: an outcome, a test-set indicator or a categorical feature."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocdist.data.names import format_truncated_list, normalize_name, quote_value, suggest_encoding
from rocdist.errors import StudyError
from rocdist.io.parsing.column import DEFAULT_MISSING_CODES, Column

MAX_LABELS = 100_000
_NUMBER = re.compile(r"[+-]?[0-9]{1,30}([.,][0-9]{0,30})?(e[+-]?[0-9]{1,3})?")
# Such as #REF!, #DIV/0! and #NAME?, their translations, and LibreOffice's Err:502, in lower case.
SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#n/d|#getting_data|err:5\d\d")
# A value label or factor level for a non-response, optionally after its code: "9. Missing".
_NON_RESPONSE = re.compile(
    r"[-\d\W]*((system |user )?missing( (data|values?))?|unknown|refus(ed|al)( to answer)?|"
    r"(do not|don.?t) know|dk|no (answer|response|data)|n[/.]?a|prefer not to (say|answer)|"
    r"not (known|applicable|available|answered|asked|ascertained|assessed|done|measured|recorded|"
    r"reported|stated))\W*"
)


def normalize_label(label: str) -> str:
    """Return the comparison key of `label`: its normalized name, or its numeric value (1 = 1.0)."""
    normalized = normalize_name(label)
    if not _NUMBER.fullmatch(normalized):
        return normalized
    return str(Decimal(normalized.replace(",", ".")).normalize(Context(prec=60)) or 0)


def get_missing_codes(column: Column) -> list[str]:
    """Return the configured missing-value codes of `column`, and those labelled as non-response."""
    if column.missing == []:
        return []
    value_labels = {level: level for level in column.levels or ()} | dict(column.labels)
    return _get_declared_codes(column) + [
        value
        for value, label in value_labels.items()
        if all(
            map(_NON_RESPONSE.fullmatch, re.split(r"(?<=\w\w) ?/ ?| or |, ", normalize_name(label)))
        )
    ]


def _get_declared_codes(column: Column) -> list[str]:
    """Return `column.missing`, and the values whose value label matches one of its codes."""
    configured_codes = column.missing or ()
    keys = set(map(normalize_label, configured_codes))
    return [
        *configured_codes,
        *(
            code
            for code, value_label in column.labels.items()
            if normalize_label(value_label) in keys
        ),
    ]


@dataclass(frozen=True, eq=False)
class EncodedLabels:
    """A dictionary-encoded column: its distinct values and each row's code."""

    column: Column
    values: list[str]
    """The distinct values after normalization, each as the text of its first occurrence."""
    codes: NDArray[np.int32]
    """An index into ``values``, or -1 where the value is missing."""

    @classmethod
    def from_column(cls, column: Column, configured_labels: Sequence[str] = ()) -> Self:
        """Dictionary-encode `column`, merging values that are equal after normalization.

        A value in `configured_labels` is never treated as a missing-value code.
        """
        text = column.as_text()
        distinct = pc.unique(text)
        if len(distinct) > MAX_LABELS:
            raise StudyError(
                f"{column} has {len(distinct):,} distinct values, but at most {MAX_LABELS:,} "
                "labels are supported. Specify a categorical column."
            )
        spellings = [spelling.strip() for spelling in distinct.to_pylist()]
        keys = [normalize_label(spelling) for spelling in spellings]
        configured_keys = {normalize_label(label) for label in configured_labels}
        # A non-response is a valid nominal category, but has no rank among ordered levels.
        declared = get_missing_codes(column) if column.levels else _get_declared_codes(column)
        errors = filter(SPREADSHEET_ERROR.fullmatch, keys)
        missing_keys = {
            normalize_label(code) for code in (*DEFAULT_MISSING_CODES, *declared, *errors)
        } - configured_keys
        # Match case if only case distinguishes the configured labels, or all values: Aa and aa.
        is_case_sensitive = (
            len(configured_keys) < len(set(configured_labels))
            if configured_labels
            else len(set(keys) - missing_keys) == 1
        )
        groups: dict[str, int] = {}
        values, recode = [], []
        for spelling, key in zip(spellings, keys, strict=True):
            group = (
                spelling
                if is_case_sensitive and not _NUMBER.fullmatch(normalize_name(spelling))
                else key
            )
            if key not in missing_keys and group not in groups:
                groups[group] = len(groups)
                values.append(spelling)
            recode.append(groups.get(group, -1))
        codes = np.array(recode, np.int32)[pc.index_in(text, distinct).to_numpy()]
        return cls(column, values, codes)

    @cached_property
    def names(self) -> list[str]:
        """The display names: each value's label in the file, or else the value itself."""
        labels_by_key = {
            normalize_label(code): value_label for code, value_label in self.column.labels.items()
        }
        return [labels_by_key.get(normalize_label(value)) or value for value in self.values]

    @property
    def distinct_names(self) -> list[str]:
        """The display names if they are unique, and otherwise the values."""
        return self.names if len(set(self.names)) == len(self.names) else self.values

    def match_label(self, label: str) -> int | None:
        """Return the code whose value or value label matches `label`, or None."""
        key, spellings = normalize_label(label), list(zip(self.values, self.names, strict=True))
        matches = [
            code
            for code, value_and_name in enumerate(spellings)
            if key in map(normalize_label, value_and_name)
        ]
        exact_matches = [
            code for code in matches if self.values[code] == label and not self.column.labels
        ]
        if len(codes := exact_matches or matches) > 1:
            raise StudyError(
                f"in {self.column}, {quote_value(label)} can mean {self._format_value(codes[0])} "
                f"or {self._format_value(codes[1])}. Specify a value or label that matches only "
                "one of them."
            )
        return codes[0] if codes else None

    def get_code(self, label: str) -> int:
        """Return the code that matches `label`, or raise `StudyError` if there is none."""
        if (code := self.match_label(label)) is not None:
            return code
        if not self.values:
            raise StudyError(f"{self.column} is empty. Specify a column that has values.")
        hint = suggest_encoding(label, self.values) if self.column.separator else ""
        raise StudyError(
            f"{self.column} never has the value {quote_value(label)}. It has "
            f"{self.format_value_counts()}. Specify one of these values.{hint}"
        )

    def as_category(self, names: Sequence[str], key: Callable[[str], Any]) -> pd.Series:
        """Return the rows as a categorical series, with the category `names[code]` for each code.

        Categories are sorted by applying `key` to the corresponding element of `values`.
        """
        order = sorted(range(len(names)), key=lambda code: key(self.values[code]))
        categorical = pd.Categorical.from_codes(self.codes, pd.Index(names, dtype=str))
        return pd.Series(categorical.reorder_categories([names[code] for code in order]))

    def sort_codes_by_frequency(self) -> list[int]:
        """Return the codes in descending order of frequency."""
        return [int(code) for code in np.argsort(-self._count_rows(), kind="stable")]

    def format_value_counts(self) -> str:
        """Format the values with their counts, and the first row of each infrequent value."""
        counts, order = self._count_rows(), self.sort_codes_by_frequency()
        codes, first_indices = np.unique(self.codes, return_index=True)
        rows = self.column.row[first_indices[codes >= 0]]

        def format_entry(code: int) -> str:
            count_text = f"1, row {rows[code]}" if counts[code] == 1 else f"{counts[code]:,} rows"
            location = (
                f", from row {rows[code]}" if counts[code] > 1 and code not in order[:2] else ""
            )
            return f"{self._format_value(code)} ({count_text}{location})"

        return format_truncated_list(map(format_entry, order))

    def _format_value(self, code: int) -> str:
        value, name = self.values[code], self.names[code]
        return quote_value(value) if name == value else f"{value} = {quote_value(name)}"

    def _count_rows(self) -> NDArray[np.intp]:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))


def concatenate_columns(columns: Sequence[Column]) -> Column:
    """Concatenate `columns` as text, so that labels are encoded consistently across files."""
    chunks = [chunk for column in columns for chunk in column.as_text().chunks]
    row = np.concatenate([column.row for column in columns])
    return replace(columns[0], row=row, text=pa.chunked_array(chunks, pa.string()), stored=None)
