"""Detection of columns that identify subjects, by their names and by their values."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rocdist.data.names import IdentifierName, classify_identifier_name, normalize_name, quote_value
from rocdist.data.outcomes import Indices
from rocdist.errors import StudyError
from rocdist.io.parsing.column import DEFAULT_MISSING_CODES, Column
from rocdist.io.parsing.grouping import MIN_REPEAT_PROPORTION, RowGrouping
from rocdist.io.parsing.labels import SPREADSHEET_ERROR

# A column such as `arm_id`, with fewer values and more rows per value than these, is a category.
_MIN_IDENTIFIER_VALUES, _MAX_ROWS_PER_VALUE = 5, 10
# If `subject` is set, a column such as `hospital_id` with more subjects per value is a stratum.
_MAX_SUBJECTS_PER_VALUE = 5
# A subject's baseline measurement repeats throughout, but a computed risk only in occasional ties.
_MIN_ROWS_PER_DECIMAL_VALUE = 1.5
_LEADING_NUMBER = r"^[<>=≤≥$€£ ]*(?P<number>-?\d*\.?\d+(?:e[+-]?\d+)?)"


@dataclass(frozen=True, eq=False)
class IdentifierCandidate:
    """A column that may identify subjects."""

    column: Column
    keys: pa.Array
    """The distinct values, indexed by the codes of `grouping`."""
    grouping: RowGrouping

    @cached_property
    def name_kind(self) -> IdentifierName:
        return classify_identifier_name(self.column.name)

    @cached_property
    def leading_numbers(self) -> pa.Array | None:
        """The numeric prefix of each of `keys`, such as 0.5 for "<0.5" or the year of an ISO date.

        None if at least half of the keys have no numeric prefix.
        """
        matches = pc.extract_regex(pc.replace_substring(self.keys, ",", "."), _LEADING_NUMBER)
        numbers = pc.struct_field(matches, "number").cast(pa.float64())
        return numbers if 2 * numbers.null_count < len(numbers) else None

    @property
    def is_measurement(self) -> bool:
        return self.name_kind is IdentifierName.NONE and self.leading_numbers is not None

    @cached_property
    def has_decimals(self) -> bool:
        return bool(pc.any(pc.match_substring_regex(self.keys, r"^-?\d*[.,]\d+$")).as_py())

    def compute_sort_key(self) -> tuple[int, bool, bool, int]:
        """Return a sort key that is higher for a more probable identifier."""
        group_count = self.grouping.group_count
        return self.name_kind, not self.is_measurement, not self.has_decimals, group_count

    def is_subject_by_data(self, subjects: Indices | None) -> bool:
        grouping = self.grouping.collapse_subjects(subjects)
        if not (grouping.has_many_small_groups() and grouping.has_constant_outcome()):
            return False
        if (
            self.is_measurement
            and self.has_decimals
            and (grouping.row_count < _MIN_ROWS_PER_DECIMAL_VALUE * grouping.group_count)
        ):
            return False
        # Subject numbers are often assigned in class order, so they also predict the outcome.
        # Unlike the values of a measurement, their numbers may all be equally frequent.
        if not self.is_measurement or np.ptp(self.grouping.sizes) == 0:
            return True
        table = pa.table({"number": self.leading_numbers, "key": self.keys})
        order = pc.sort_indices(table, [("number", "ascending"), ("key", "ascending")])
        return grouping.has_constant_outcome(order.to_numpy())

    def is_subject_by_name(self, subjects: Indices | None, min_kind: IdentifierName) -> bool:
        grouping = self.grouping.collapse_subjects(subjects)
        if self.name_kind < min_kind or grouping.group_count < 2 or not grouping.repeat_count:
            return False
        if self.name_kind is IdentifierName.PERSON:
            return True
        mean_size = grouping.row_count / grouping.group_count
        if subjects is None:
            return (
                grouping.group_count >= _MIN_IDENTIFIER_VALUES or mean_size <= _MAX_ROWS_PER_VALUE
            )
        is_nested = pd.Series(subjects[grouping.codes >= 0]).is_unique
        return is_nested and mean_size <= _MAX_SUBJECTS_PER_VALUE


@dataclass(frozen=True, eq=False)
class IdentifierScan:
    """The result of `scan_identifiers` for the columns of one file."""

    named_identifiers: list[Column]
    """The columns with an identifier name. Their training and test values must be disjoint."""
    detected: list[IdentifierCandidate]
    """The columns whose values repeat across subjects. The first is suggested as `subject`."""
    is_detected_by_name: bool
    """Whether `detected[0]` is identified by its name, regardless of the outcomes."""


def scan_identifiers(
    columns: Iterable[Column],
    outcomes: Indices,
    subject: Column | None = None,
    features: Sequence[Column] = (),
) -> IdentifierScan:
    """Detect subject identifiers in `columns` from their names and their repeated values.

    `outcomes` holds each row's class code. Repeats within one `subject` are ignored, as are
    repeated measurements in rows that are duplicates in all `features`. Only candidates are
    retained in memory, so `columns` may be a generator over a large file.
    """
    subjects = None if subject is None else _encode_keys(subject, *_encode_cells(subject))[1]
    candidates = []
    for column in columns:
        is_named = classify_identifier_name(column.name) >= IdentifierName.GENERIC
        values, codes = _encode_cells(column)
        if is_named or _MIN_IDENTIFIER_VALUES < len(values) <= (
            (1 - MIN_REPEAT_PROPORTION) * codes.size
        ):
            keys, codes = _encode_keys(column, values, codes)
            candidate = IdentifierCandidate(column, keys, RowGrouping(codes, outcomes))
            if is_named or candidate.is_subject_by_data(subjects):
                candidates.append(candidate)
    if features and any(candidate.is_measurement for candidate in candidates):
        # Duplicated rows repeat every measurement. The leakage check reports those.
        cells = pd.DataFrame(dict(enumerate(_encode_cells(column)[1] for column in features)))
        copies = np.asarray(cells.groupby(list(cells), sort=False).ngroup(), np.intp)
        candidates = [c for c in candidates if not c.is_measurement or c.is_subject_by_data(copies)]

    # If there is a person identifier, a name such as `sample_id` is not evidence.
    kinds = [c.name_kind for c in candidates if c.grouping.group_count > 1]
    kinds += [classify_identifier_name(subject.name)] if subject else []
    min_kind = max([IdentifierName.GENERIC, *kinds])

    def detect_subjects(
        candidate_pool: Iterable[IdentifierCandidate], known_subjects: Indices | None
    ) -> list[IdentifierCandidate]:
        return [
            candidate
            for candidate in candidate_pool
            if candidate.is_subject_by_name(known_subjects, min_kind)
            or candidate.is_subject_by_data(known_subjects)
        ]

    detected = sorted(
        detect_subjects(candidates, subjects), key=IdentifierCandidate.compute_sort_key
    )[::-1]
    # Suggest the coarsest level of a hierarchy: the patient, and not the patient's samples.
    while detected and (
        coarser := detect_subjects(
            (c for c in detected if c.grouping.group_count < detected[0].grouping.group_count),
            detected[0].grouping.codes,
        )
    ):
        detected = [coarser[0], *(c for c in detected if c is not coarser[0])]
    min_shared_kind = IdentifierName.PERSON if subject else min_kind
    return IdentifierScan(
        [candidate.column for candidate in candidates if candidate.name_kind >= min_shared_kind],
        detected,
        bool(detected) and detected[0].is_subject_by_name(subjects, min_kind),
    )


def describe_identifier(
    scan: IdentifierScan, subject: Column | None, marker_names: Collection[str]
) -> str:
    """Build the error message for the first column in `scan.detected`.

    A column in `marker_names` is not suggested as `subject`.
    """
    candidate = scan.detected[0]
    column, grouping = candidate.column, candidate.grouping
    subjects = None if subject is None else _encode_keys(subject, *_encode_cells(subject))[1]
    codes = pd.Series(grouping.collapse_subjects(subjects).codes)
    repeated_code = codes[codes.duplicated() & (codes >= 0)].iloc[0]
    first, second = codes.index[codes == repeated_code][:2]
    evidence = (
        f"{column} looks like an identifier, and has {grouping.group_count:,} values in "
        f"{grouping.row_count:,} rows: {quote_value(column.as_text()[first].as_py().strip())} is "
        f"in rows {column.row[first]} and {column.row[second]}"
    )
    if subject:
        evidence += f", which differ in the subject column {quote_value(subject.name)}"
    if not scan.is_detected_by_name:
        evidence += ". Rows with the same value have the same outcome far more often than by chance"
    remedy = f"set `subject: {column.name}`"
    if normalize_name(column.name) in map(normalize_name, marker_names):
        remedy = "set `subject` to a column that identifies the subjects and is not a marker"
    override = "If the rows are independent, set `subject: none`."
    if subject:
        names = ", ".join(detected_column.column.name for detected_column in scan.detected)
        override = f"If these are different subjects, set `allow: [{names}]`."
    return f"{evidence}. Rows of one subject are not independent, so {remedy}. {override}"


def validate_disjoint_identifiers(train: Sequence[Column], test: Sequence[Column]) -> None:
    """Raise `StudyError` if an identifier value occurs in both `train` and `test`."""
    for training_column, test_column in product(train, test):
        training_keys = parse_identifier_keys(training_column).dropna()
        is_shared = parse_identifier_keys(test_column).isin(training_keys)
        if (
            normalize_name(training_column.name) == normalize_name(test_column.name)
            and training_keys.nunique() > 1
            and is_shared.any()
        ):
            raise StudyError(
                f"{test_column} looks like an identifier, and {is_shared.sum():,} of its values "
                f"are in {training_column.origin} too, such as that in row "
                f"{test_column.row[is_shared.argmax()]}. A subject must not be in both the "
                "training and the test set, so remove it from one file. If these are different "
                f"subjects, set `allow: [{test_column.name}]` or `subject: none`."
            )


def _normalize_identifiers(column: Column) -> pa.ChunkedArray:
    """Return the cells of `column` as text, or null if missing. 007 and 7.0 normalize to 7."""
    if column.stored is not None:
        with suppress(pa.ArrowInvalid):  # As text, a float of eleven digits has an exponent.
            column = replace(column, stored=column.stored.cast(pa.int64()))
    text = pc.utf8_trim_whitespace(column.as_text())
    codes = pa.array([*DEFAULT_MISSING_CODES, *(code.lower() for code in column.missing or ())])
    is_error = pc.match_substring_regex(text, f"^({SPREADSHEET_ERROR.pattern})$", ignore_case=True)
    is_missing = pc.or_(pc.is_in(pc.utf8_lower(text), codes), is_error)
    return pc.if_else(
        is_missing, None, pc.replace_substring_regex(text, r"^0*(\d+)([.,]0)?$", r"\1")
    )


def parse_identifier_keys(column: Column) -> pd.Series:
    return pd.Series(pc.utf8_lower(_normalize_identifiers(column)).to_pandas())


def _encode_cells(column: Column) -> tuple[pa.Array, Indices]:
    """Return the distinct raw values of `column`, and each row's index into them."""
    cells = column.as_text() if column.text is not None else column.stored
    encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.intp)


def _encode_keys(column: Column, values: pa.Array, codes: Indices) -> tuple[pa.Array, Indices]:
    """Return the distinct normalized keys of `values`, and `codes` remapped to index those keys.

    A missing value of `column` has the code -1.
    """
    cells = pa.chunked_array([values])
    distinct = (
        replace(column, stored=cells)
        if column.text is None
        else (replace(column, text=cells, stored=None))
    )
    encoded = pc.dictionary_encode(pc.utf8_lower(_normalize_identifiers(distinct))).combine_chunks()
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy().astype(np.intp)[codes]
