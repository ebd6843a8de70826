"""Dates and durations, which typed formats store as numbers in various units."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocdist.data.names import normalize_name, quote_value
from rocdist.errors import StudyError

SECONDS_PER_DAY = 86_400
# A year is the Julian year of 365.25 days, as in R's lubridate and survival packages.
_SECONDS_PER_UNIT = {
    "seconds?|secs?|s": 1,
    "minutes?|mins?": 60,
    "hours?|hrs?|h": 3_600,
    "days?|d": SECONDS_PER_DAY,
    "weeks?|wks?": 7 * SECONDS_PER_DAY,
    "months?|mos?": 365.25 / 12 * SECONDS_PER_DAY,
    "years?|yrs?|y": 365.25 * SECONDS_PER_DAY,
}


def get_unit_seconds(unit: str) -> float:
    """Return the length in seconds of the time unit that `unit` starts with.

    >>> get_unit_seconds("Hours after surgery")
    3600
    """
    for pattern, seconds in _SECONDS_PER_UNIT.items():
        if re.match(rf"({pattern})\b", normalize_name(unit)):
            return seconds
    raise StudyError(
        f"a duration cannot be converted to {quote_value(unit)}. Set `unit` to seconds, minutes, "
        "hours, days, weeks, months or years."
    )


def build_durations(seconds: pa.Array) -> pa.Array:
    """Convert `seconds` to Arrow durations, with null where int64 microseconds would overflow."""
    microseconds = np.round(np.asarray(seconds.cast(pa.float64())) * 1e6)
    is_valid = np.abs(microseconds) < 2.0**63
    counts = np.where(is_valid, microseconds, 0).astype(np.int64)
    return pa.array(counts, pa.duration("us"), mask=~is_valid)


def format_timestamps(seconds: pa.Array, epoch: str, *, date_only: bool) -> pa.Array:
    """Format `seconds` since `epoch` as ISO 8601 timestamps, or as dates if `date_only`.

    Arrow does the conversion, because Python's `datetime` does not support years after 9999.
    """
    offsets = build_durations(seconds).cast(pa.duration("s"), safe=False).cast(pa.int64())
    origin = int(np.datetime64(epoch, "s").astype(np.int64))
    timestamps = pc.add(offsets, origin).cast(pa.timestamp("s"))
    return (timestamps.cast(pa.date32()) if date_only else timestamps).cast(pa.string())
