"""Conversion of serialized R objects, as parsed by rdata, to data frame columns.

rdata's own conversion is not used: it converts every object and column, and fails on the first
unsupported one, such as a fitted model or the result of scale().
"""

import codecs
import os
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType, parse_data
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from rocdist.errors import StudyError
from rocdist.io.files import detect_encoding, validate_size_limit
from rocdist.io.formats.request import ReadRequest
from rocdist.io.parsing.temporal import (
    SECONDS_PER_DAY,
    build_durations,
    format_timestamps,
    get_unit_seconds,
)

_ATOMIC_TYPES = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_TIMESTAMP_UNIT_SECONDS = {"Date": SECONDS_PER_DAY, "POSIXct": 1}
# A lubridate Period holds only its seconds as the vector, and these units as attributes.
_PERIOD_UNITS = ("year", "month", "day", "hour", "minute")
_ENCODING_FLAGS = int(CharFlags.ASCII | CharFlags.UTF8 | CharFlags.LATIN1)
_LATIN1 = int(CharFlags.LATIN1)
_CHAR = RObjectType.CHAR.value
# The base namespace and the unbound value, which have no content (serialize.c in R).
_EMPTY_TYPES = (250, 252)
_FLAGS_AND_LENGTH = struct.Struct(">ii")


@dataclass(frozen=True)
class RValue:
    """An R object, and the encoding of its strings that have no encoding flag, if known."""

    parsed: RObject
    encoding: str | None

    def get_attribute(self, name: str) -> RValue | None:
        value = dict(_iterate_pairlist(self.parsed.attributes)).get(name.encode())
        return None if value is None else RValue(value, self.encoding)

    def get_attribute_values(self, attribute: str) -> list[Any]:
        """Return the elements of `attribute`, or an empty list if it is absent or not atomic."""
        value = self.get_attribute(attribute)
        return (
            value.to_array().to_pylist()
            if value and value.parsed.info.type in _ATOMIC_TYPES
            else []
        )

    @property
    def names(self) -> list[str]:
        return [name or "" for name in self.get_attribute_values("names")]

    @property
    def row_count(self) -> int:
        """The number of rows. R stores the row names 1 to n compactly as NA and -n."""
        rows = dict(_iterate_pairlist(self.parsed.attributes))[b"row.names"].value
        return abs(int(rows[1])) if np.ma.is_masked(rows) else len(rows)

    def to_array(self) -> pa.Array:
        """Return the elements of the vector, ignoring its R class."""
        cells = self.parsed.value
        if self.parsed.info.type != RObjectType.STR:
            return pa.array(np.ma.getdata(cells), mask=np.ma.getmaskarray(cells))
        unmarked = b"\n".join(c.value for c in cells if c.value and not c.info.gp & _ENCODING_FLAGS)
        native_encoding = self.encoding or (
            "ascii" if unmarked.isascii() else detect_encoding(unmarked)
        )

        def decode_string(cell: RObject) -> Any:
            flags = int(cell.info.gp)
            encoding = (
                "cp1252"
                if flags & _LATIN1
                else "utf-8"
                if flags & _ENCODING_FLAGS
                else native_encoding
            )
            return cell.value and cell.value.decode(encoding, "backslashreplace")

        return pa.array(map(decode_string, cells), pa.string())

    def convert_temporal_values(self, cells: pa.Array, classes: list[str]) -> pa.Array | None:
        """Convert `cells` to durations or ISO 8601 strings according to the R `classes`.

        Return None if the vector holds strings, or `classes` has no date, time or duration class.
        """
        if self.parsed.info.type == RObjectType.STR:
            return None
        for name, unit_seconds in _TIMESTAMP_UNIT_SECONDS.items():
            if name in classes:
                seconds = pc.multiply(cells, float(unit_seconds))
                return format_timestamps(seconds, "1970-01-01", date_only=name == "Date")
        if {"Duration", "Interval", "Period"}.isdisjoint(classes):  # lubridate's, in seconds
            return None
        for unit in _PERIOD_UNITS:
            if component := self.get_attribute(unit):
                cells = pc.add(
                    cells, pc.multiply(component.to_array(), float(get_unit_seconds(unit)))
                )
        return build_durations(cells)

    def get_difftime_unit(self, column_index: int) -> float | None:
        """Return the unit in seconds of the `difftime` column at `column_index`, or else None."""
        column = RValue(self.parsed.value[column_index], self.encoding)
        units = (
            column.get_attribute_values("units")
            if "difftime" in column.get_attribute_values("class")
            else None
        )
        return get_unit_seconds(units[0]) if units else None

    def read_column(self, column_index: int) -> tuple[pa.Array, dict[Any, str]]:
        """Return the column at `column_index`, converted by its R class, and its value labels."""
        column, n_rows = RValue(self.parsed.value[column_index], self.encoding), self.row_count
        if column.parsed.info.type not in _ATOMIC_TYPES or len(column.parsed.value) != n_rows:
            return pa.repeat("<a list or matrix>", n_rows), {}
        cells, classes = column.to_array(), column.get_attribute_values("class")
        if "factor" in classes:
            levels = pa.array(column.get_attribute_values("levels"), pa.string())
            codes = pc.subtract(cells, 1)
            return pa.DictionaryArray.from_arrays(codes, levels, ordered="ordered" in classes), {}
        if "integer64" in classes:  # bit64 stores int64 bits in a double; the minimum is NA.
            integers = column.parsed.value.view(np.int64)
            return pa.array(integers, mask=integers == np.iinfo(np.int64).min), {}
        if (temporal := column.convert_temporal_values(cells, classes)) is not None:
            return temporal, {}
        values = cells.to_pandas()
        # These attributes are haven's, for data that came from SPSS, Stata or SAS.
        missing = values.isin(column.get_attribute_values("na_values"))
        if missing_range := column.get_attribute_values("na_range"):
            missing |= values.between(*missing_range)
        labels = column.get_attribute("labels") if "haven_labelled" in classes else None
        value_labels = (
            dict(zip(column.get_attribute_values("labels"), labels.names, strict=False))
            if labels
            else {}
        )
        return pc.if_else(missing.to_numpy(), None, cells), value_labels


def read_data_frames(request: ReadRequest) -> dict[str, RValue]:
    """Return the file's data frames by name. The data frame of an RDS file has an empty name."""
    data = b"".join(request.read_blocks())
    is_rdata = data.startswith(b"RD")
    body = memoryview(data)[5 if is_rdata else 0 :]

    def expand_sequence(state: RObject) -> Any:
        """Expand the ALTREP compact integer sequence `state` (length, start, step) to an array.

        This replaces the function in rdata 1.1, which drops the last two elements of a descending
        sequence.
        """
        length, first, step = map(int, state.value)
        validate_size_limit(request.origin, length, "rows")
        return replace(state.info, type=RObjectType.INT), first + step * np.arange(length)

    altrep_constructors = {**DEFAULT_ALTREP_MAP, b"compact_intseq": expand_sequence}
    altrep_constructors[b"wrap_list"] = altrep_constructors[b"wrap_real"]
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = (
                _Parser(
                    body[2:], expand_altrep=True, altrep_constructor_dict=altrep_constructors
                ).parse_all()
                if body[0] == ord("X")
                else parse_data(data, altrep_constructor_dict=altrep_constructors)
            )
        declared_encoding = codecs.lookup(parsed.extra.encoding or "ascii").name
    except StudyError:
        raise
    except (LookupError, ValueError, AssertionError, RuntimeError, struct.error) as error:
        raise StudyError(
            f"cannot read {request.origin}: it is truncated, or contains an unsupported object "
            f"type ({error}). In R, export the data frame as CSV with write.csv."
        ) from None
    encoding = request.source.encoding or (
        None if declared_encoding == "ascii" else declared_encoding
    )
    objects = _iterate_pairlist(parsed.object) if is_rdata else [(b"", parsed.object)]
    values = {
        name.decode(encoding or "utf-8", "replace"): RValue(o, encoding) for name, o in objects
    }
    return {
        name: value
        for name, value in values.items()
        if "data.frame" in value.get_attribute_values("class")
    }


def _iterate_pairlist(pairlist: RObject | None) -> Iterator[tuple[bytes, RObject]]:
    while pairlist is not None and pairlist.tag is not None:
        name = (pairlist.tag.referenced_object or pairlist.tag).value.value
        item, pairlist = pairlist.value
        yield name, item


class _Parser(ParserXDR):
    """An XDR parser that extends rdata's with `_EMPTY_TYPES` and faster string vector parsing.

    The types in `_EMPTY_TYPES` occur in serialized fitted models, and are parsed as NULL.
    """

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        if info_int is None:
            if self.parse_int() in _EMPTY_TYPES:
                return RObject(parse_r_object_info(RObjectType.NILVALUE.value), None, None)
            self.file.seek(-4, os.SEEK_CUR)
        return super().parse_R_object(reference_list, bytecode_rep_list, info_int)

    def _parse_vector_value(self, *args: Any, **kwargs: Any) -> list[RObject]:
        start, info = self.file.tell(), cache(parse_r_object_info)
        read, items = self.file.read, []
        for _ in range(self.parse_int()):
            flags, length = _FLAGS_AND_LENGTH.unpack(read(8).ljust(8))
            if flags & 0xFF != _CHAR:
                self.file.seek(start)
                return super()._parse_vector_value(*args, **kwargs)
            items.append(RObject(info(flags), None if length < 0 else read(length), None))
        return items
