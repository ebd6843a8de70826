"""Detection of a table's header: the first row that contains the configured columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from rocdist.data.names import (
    format_truncated_list,
    normalize_name,
    quote_value,
    suggest_encoding,
    suggest_name,
)
from rocdist.errors import StudyError
from rocdist.io.files import validate_size_limit

MAX_HEADER_SEARCH_ROWS = 200


@dataclass(frozen=True)
class Header:
    """A candidate header row."""

    origin: str
    """The file, with the sheet or object, for use in error messages."""
    index: int
    names: Sequence[str]
    separator: str | None = None
    """The field separator, or None if the file is not delimited text."""

    @cached_property
    def named_column_count(self) -> int:
        """The number of columns, up to the last that has a name."""
        return max((index + 1 for index, name in enumerate(self.names) if name.strip()), default=0)

    @cached_property
    def _indices_by_key(self) -> dict[str, list[int]]:
        validate_size_limit(self.origin, len(self.names), "columns")
        indices_by_key: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            indices_by_key.setdefault(normalize_name(name), []).append(index)
        return indices_by_key

    def find_absent_columns(self, required_columns: Sequence[str]) -> list[str]:
        """Return the names in `required_columns` that are absent from the header."""
        return [
            name for name in required_columns if normalize_name(name) not in self._indices_by_key
        ]

    def is_single_cell(self, required_columns: Sequence[str]) -> bool:
        """Return whether a single cell contains all of `required_columns`."""
        if self.named_column_count != 1 or not self.find_absent_columns(required_columns):
            return False
        return all(
            normalize_name(name) in normalize_name(self.names[0]) for name in required_columns
        )

    def compute_match_score(self, required_columns: Sequence[str]) -> tuple[int, int]:
        """Return a sort key for candidate headers.

        It compares the number of `required_columns` present, then the number of names that start
        with a letter.
        """
        return -len(self.find_absent_columns(required_columns)), sum(
            name[:1].isalpha() for name in self._indices_by_key
        )

    def get_column_index(self, name: str) -> int:
        """Return the index of the column `name`, preferring an exact match to a normalized one."""
        indices = self._indices_by_key.get(normalize_name(name), [])
        if not indices:
            hint = suggest_encoding(name, self.names) if self.separator else ""
            raise StudyError(
                f"{self.origin} has no column {quote_value(name)}. "
                f"{suggest_name(name, self.names)}{hint}"
            )
        exact_indices = [index for index in indices if self.names[index].strip() == name] or indices
        if len(exact_indices) > 1:
            first, second = (index + 1 for index in exact_indices[:2])
            raise StudyError(
                f"{self.origin} has two columns named {quote_value(name)}: columns {first} and "
                f"{second}. Rename one of them."
            )
        return exact_indices[0]


def find_header(
    origin: str, rows: Iterable[Sequence[object]], required_columns: Sequence[str]
) -> Header:
    """Return the first row that has all `required_columns`, or else the best partial match."""
    best_header = Header(origin, 0, [])
    for index, row in enumerate(islice(rows, MAX_HEADER_SEARCH_ROWS)):
        header = Header(origin, index, [format_cell(cell) for cell in row])
        # A single name could also occur in a title row, so in that case all rows are scored.
        if len(required_columns) > 1 and not header.find_absent_columns(required_columns):
            return header
        if not any(best_header.names) or header.compute_match_score(
            required_columns
        ) > best_header.compute_match_score(required_columns):
            best_header = header
    return best_header


def select_table(headers: Sequence[Header], required_columns: Sequence[str], key: str) -> int:
    """Return the index of the sheet or object whose header best matches `required_columns`."""
    matching_headers = [
        header
        for header in headers
        if required_columns and not header.find_absent_columns(required_columns)
    ]
    if len(matching_headers) > 1:
        first, second = (header.origin for header in matching_headers[:2])
        raise StudyError(
            f"both {first} and {second} have the columns "
            f"{format_truncated_list(map(quote_value, required_columns))}. "
            f"Select one with `{key}`."
        )
    return max(
        range(len(headers)), key=lambda index: headers[index].compute_match_score(required_columns)
    )


def format_cell(cell: object) -> str:
    """Format the workbook value `cell` as displayed, such as 2020 for the float 2020.0."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(getattr(cell, "value", cell))
