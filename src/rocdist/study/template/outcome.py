"""Inferring the outcome keys and a possible follow-up time column for ``rocdist init``."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rocdist.config.outcome import OutcomeConfig
from rocdist.data.names import format_truncated_list, is_follow_up, quote_value, rank_follow_up_name
from rocdist.errors import StudyError
from rocdist.io.config_loader import validate_content
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.outcome import (
    ClassAssignment,
    NonBinaryOutcomeError,
    assign_classes,
    parse_follow_up_times,
)

# An event indicator may be named like a follow-up time, but has fewer distinct values than this.
_MIN_DISTINCT_TIMES = 5
_CALENDAR_YEAR_RANGE = 1800, 2200


class ResolvedOutcome(NamedTuple):
    keys: dict[str, Any]
    """The keys of the config's `outcome`."""
    suggested_keys: dict[str, Any]
    """Additional keys, which are written as comments."""
    classes: ClassAssignment
    notes: list[str]


def resolve_outcome(keys: dict[str, Any], columns: Sequence[Column]) -> ResolvedOutcome:
    """Add defaults to the outcome's config `keys`, and assign each row to a class.

    `columns` holds all the file's columns: first the outcome, then the follow-up time if `keys` has
    `time`.
    """
    notes, suggested_keys, time_column = [], {}, None
    if "time" in keys and "horizons" not in keys:
        keys = keys | {"horizons": [horizon := _compute_default_horizon(columns[1])]}
        notes.append(
            f"Horizon: {horizon:.15g}, about the median time. Set `horizons` in the config to the "
            "times of interest."
        )
    outcome = validate_content(keys, OutcomeConfig, Path())  # No config file exists yet.
    if outcome.kind == "binary":
        time_column = max(
            filter(is_follow_up_time, columns[1:]),
            key=lambda column: rank_follow_up_name(column.name),
            default=None,
        )
    classes = _classify_rows(columns[0], outcome, time_column)
    if time_column:
        suggested_keys = {
            "time": time_column.name,
            "horizons": [_compute_default_horizon(time_column)],
        }
        suggested_keys |= {"competing": classes.unlisted_values} if classes.unlisted_values else {}
        notes.append(
            f"{quote_value(time_column.name)} looks like a follow-up time. If some controls have "
            "incomplete follow-up, they are censored, and the AUCs will be biased. In that case "
            "use --time, or uncomment the suggested keys in the config."
        )
    if outcome.kind == "multiclass" and classes.unlisted_values:
        notes.append(
            f"Rows with {format_truncated_list(map(quote_value, classes.unlisted_values))} are "
            "excluded."
        )
    horizons = {"horizons": outcome.horizons} if outcome.kind == "censored" else {}
    return ResolvedOutcome(keys | horizons, suggested_keys, classes, notes)


def is_follow_up_time(column: Column) -> bool:
    """Return whether the name and values of `column` are those of a follow-up time."""
    with suppress(StudyError):
        return (
            is_follow_up(column.name)
            and not is_calendar_year(column)
            and parse_follow_up_times([column]).nunique() >= _MIN_DISTINCT_TIMES
        )
    return False


def is_calendar_year(column: Column) -> bool:
    """Return whether `column` has a follow-up time name, but values in `_CALENDAR_YEAR_RANGE`."""
    with suppress(StudyError):
        return is_follow_up(column.name) and bool(
            parse_follow_up_times([column]).dropna().between(*_CALENDAR_YEAR_RANGE).all()
        )
    return False


def _compute_default_horizon(column: Column) -> float:
    """Return the median follow-up time in `column`, rounded to two significant digits.

    Zero and the maximum are excluded. Many rows may be censored at the maximum, which is not a
    valid horizon.
    """
    times = parse_follow_up_times([column])
    if (interior_times := times[(times > 0) & (times < times.max())]).empty:
        raise StudyError(
            f"{column} has no time strictly between 0 and its maximum, {times.max():g}, so there "
            "is no default horizon. Specify `horizons`."
        )
    return float(f"{interior_times.median():.2g}")


def _classify_rows(column: Column, outcome: OutcomeConfig, time: Column | None) -> ClassAssignment:
    """Assign each row of `column` to a class of `outcome`.

    If a binary outcome has more than two values and `time` (a probable follow-up time column) is
    not None, the error suggests a time-to-event outcome, so that censored rows are not
    misclassified as controls.
    """
    try:
        return assign_classes(column, outcome)
    except NonBinaryOutcomeError as error:
        if time is None:
            raise
        raise StudyError(
            f"{error.description} Column {quote_value(time.name)} looks like a follow-up time. If "
            f"it is, add `time: {time.name}`, and specify the censoring values with `negative` and "
            "the competing events with `competing`. Otherwise specify the controls with "
            "`negative`."
        ) from None
