"""Exception types, and error message helpers shared between layers."""

from collections.abc import Iterator
from contextlib import contextmanager


class NotApplicable(ValueError):
    """Error raised when the input is valid but the method is not applicable to it.

    A study records the reason in its result table and continues. Any other exception aborts the
    study.
    """


def describe_invalid_risk_range(minimum: float, maximum: float) -> str:
    """Return the error message for predicted risks outside [0, 1], with a suggested fix.

    `minimum` and `maximum` are the smallest and largest observed risk.
    """
    remedy = (
        "If these are percentages, divide them by 100."
        if minimum >= 0 and maximum <= 100
        else "Log odds and decision functions are not probabilities."
    )
    return f"must lie between 0 and 1, but ranges from {minimum} to {maximum}. {remedy}"


class StudyError(ValueError):
    """Error raised for an invalid config, claims file or data file.

    The message names the file, the key, column or row, the offending value and the remedy. Commands
    print it without a traceback and exit with status 2.
    """


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Prefix the message of any `StudyError` with `location`, such as a file name and key path."""
    try:
        yield
    except StudyError as error:
        raise StudyError(f"{location}: {error}") from None
