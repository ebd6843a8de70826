"""A format-independent request to read columns from a data file."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from rocdist.config.source import Source
from rocdist.data.names import normalize_name, quote_value, suggest_name
from rocdist.errors import StudyError, prefix_errors
from rocdist.io.files import LIMITS, open_decompressed, validate_size_limit
from rocdist.io.formats.header import Header
from rocdist.io.parsing.column import Column

SUPPORTED_FORMATS = "CSV, TSV, Excel, Parquet, R, SPSS, Stata or SAS"
_BLOCK_SIZE = 1 << 20


@dataclass(frozen=True)
class ReadRequest:
    """A data file and the columns to read from it."""

    path: Path
    origin: str
    source: Source
    required_columns: Sequence[str]
    """The names of the required columns, the outcome first."""
    is_optional_column: Callable[[str], bool]
    """A predicate on column names that selects the optional columns to read."""
    missing_columns: Sequence[str] = ()
    """The keys of a `missing` mapping. Each must be in the header, even if it is not read."""

    def select_column_indices(self, header: Header, row_count: int) -> list[int]:
        """Return the indices in `header` of the required columns, then of the optional columns.

        Raise `StudyError` if `row_count` or the resulting cell count exceeds `LIMITS`.
        """
        if not any(map(str.strip, header.names)):
            raise StudyError(
                f"{header.origin} is empty. Specify a file with a header and data rows."
            )
        indices = [header.get_column_index(name) for name in self.required_columns]
        with prefix_errors("`missing`"):
            for name in self.missing_columns:
                header.get_column_index(name)
        required_indices = set(indices)
        indices += [
            i
            for i, name in enumerate(header.names)
            if i not in required_indices and self.is_optional_column(name)
        ]
        validate_size_limit(header.origin, row_count, "rows")
        validate_size_limit(
            header.origin, row_count * len(indices), "cells in the columns to analyse"
        )
        return indices

    def select_column_names(self, columns: Sequence[str], row_count: int) -> list[str]:
        """Return the names in `columns` that `select_column_indices` selects, in the same order."""
        return [
            columns[index]
            for index in self.select_column_indices(Header(self.origin, 0, columns), row_count)
        ]

    def read_selected_columns[Key](
        self, keys: Sequence[Key], read: Callable[[Sequence[Key]], list[Column]]
    ) -> list[Column]:
        """Call `read` on the column `keys`, omitting optional columns that it cannot decode.

        One undecodable column fails the entire call, so the optional columns are bisected.
        """

        def read_optional_columns(subset: Sequence[Key]) -> list[Column]:
            with suppress(ValueError, TypeError, OSError, pa.ArrowException):
                return read(subset) if subset else []
            middle = len(subset) // 2
            return (
                read_optional_columns(subset[:middle]) + read_optional_columns(subset[middle:])
                if middle
                else []
            )

        required_count = len(self.required_columns) or len(keys)
        return read(keys[:required_count]) + read_optional_columns(keys[required_count:])

    def select_table_names(self, key: str, names: Sequence[str]) -> Sequence[str]:
        """Return the `names` that match the config `key` (sheet or object), or all if unset."""
        configured_name = getattr(self.source, key)
        if configured_name is None:
            return names
        if matches := [
            name for name in names if normalize_name(name) == normalize_name(configured_name)
        ]:
            return [configured_name] if configured_name in matches else matches
        raise StudyError(
            f"{self.origin} has no {key} {quote_value(configured_name)}. "
            f"{suggest_name(configured_name, names)}"
        )

    def read_blocks(self) -> Iterator[bytes]:
        """Yield blocks of decompressed bytes. Raise `StudyError` if they exceed `LIMITS`."""
        compressed_size = self.path.stat().st_size
        with open_decompressed(self.path) as file:
            while block := file.read(_BLOCK_SIZE):
                size = file.tell()
                # Decompressing up to the limit is slow, so extrapolate from the ratio so far.
                if size > LIMITS["bytes when unpacked"] // 32:
                    size = size * compressed_size // os.lseek(file.fileno(), 0, os.SEEK_CUR)
                validate_size_limit(self.origin, size, "bytes when unpacked")
                yield block

    def build_corruption_error(self, error: Exception) -> StudyError:
        """Build the `StudyError` that reports a parser's `error` as a corrupt file."""
        return StudyError(
            f"cannot read {self.origin}: {str(error).rstrip('.')}. It may be corrupt or truncated. "
            "Copy or export it again."
        )
