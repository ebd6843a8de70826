"""Numerical checks of inequalities and monotonicity that account for error bounds."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocdist.theory.logits import Array
from rocdist.theory.serialization import Serializable

Order = Literal["st", "hr", "rhr", "lr"]


@dataclass(frozen=True)
class Check(Serializable):
    """Result of a numerical check. Its truth value is True if no violation was found.

    Attributes
    ----------
    holds : bool
        Whether no violation was found.
    evidence : str
        A description of the violation.
    witness : float or None
        A counterexample: a point at which the property is violated.
    earlier : float or None
        For a monotonicity check, the violation occurs between this point and ``witness``.
    size : float
        The magnitude of the violation, approximately on the probability scale. It is near 0 if the
        violation is small or lies in an extreme tail.

    See Also
    --------
    is_smaller : Check a stochastic order between two distributions.
    has_aging : Check membership of an aging class.

    Examples
    --------
    >>> from scipy import stats
    >>> from rocdist import theory
    >>> print(theory.has_aging(stats.expon(), "IHR"))
    True: no violation was found
    """

    holds: bool
    evidence: str = "no violation was found"
    witness: float | None = None
    earlier: float | None = None
    size: float = field(default=0.0, repr=False)

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return f"{self.holds}: {self.evidence}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Display ``str(self)`` in IPython and Jupyter."""
        printer.text(str(self))


def format_within_tolerance(value: float, tolerance: float) -> str:
    """Format `value` with the fewest significant digits (at least 4) accurate to `tolerance`."""
    texts = (f"{value:.{digits}g}" for digits in range(4, 17))
    return next((text for text in texts if abs(float(text) - value) <= tolerance), str(value))


@dataclass(frozen=True)
class ErrorBounds:
    """Elementwise bounds [low, high] on an array. NaN represents 0 / 0 and is ignored by checks."""

    low: Array
    high: Array

    def __neg__(self) -> ErrorBounds:
        return ErrorBounds(-self.high, -self.low)

    def __sub__(self, other: ErrorBounds) -> ErrorBounds:
        with np.errstate(invalid="ignore"):
            return ErrorBounds(self.low - other.high, self.high - other.low)

    def __getitem__(self, index: slice | NDArray[np.bool_]) -> ErrorBounds:
        return ErrorBounds(self.low[index], self.high[index])


@np.errstate(all="ignore")
def _find_largest_violation(excess: Array, log_tail_mass: ArrayLike) -> tuple[int, float] | None:
    """Return the index and size of the largest violation, or None if no `excess` is positive.

    The size of a violation is min(`excess`, 1) multiplied by exp(`log_tail_mass`).
    """
    violation_indices = np.flatnonzero(excess > 0)
    if not violation_indices.size:
        return None
    log_size = (np.log(np.minimum(excess, 1)) + np.asarray(log_tail_mass))[violation_indices]
    return int(violation_indices[log_size.argmax()]), float(np.exp(log_size.max()))


def check_upper_bound(
    t: Array, a: ErrorBounds, b: ErrorBounds, description: str, log_tail_mass: ArrayLike = 0
) -> Check:
    """Check that a <= b at every t; `description` is the evidence text for a violation."""
    excess = (a - b).low
    violation = _find_largest_violation(excess, log_tail_mass)
    if violation is None:
        return Check(True)
    index, size = violation
    witness = float(t[index])
    tolerance = np.abs(t[~(excess > 0)] - witness).min(initial=np.inf) / 2
    return Check(
        False, f"{description} at {format_within_tolerance(witness, tolerance)}", witness, size=size
    )


def check_monotonicity(
    t: Array, values: ErrorBounds, name: str, *, increasing: bool, log_tail_mass: ArrayLike = 0
) -> Check:
    """Check that `values` are non-decreasing in t if `increasing`, and otherwise non-increasing."""
    values = values if increasing else -values
    log_tail_mass = np.broadcast_to(log_tail_mass, t.shape)
    # A violation is weighted by the smaller tail mass of its two points, so start at the center.
    for min_log_mass in -4, -12, -np.inf:
        lower_bounds = np.where(
            (log_tail_mass >= min_log_mass) & ~np.isnan(values.low), values.low, -np.inf
        )
        running_max = np.maximum.accumulate(lower_bounds)
        running_argmax = np.maximum.accumulate(
            np.where(lower_bounds == running_max, np.arange(t.size), 0)
        )
        with np.errstate(invalid="ignore"):
            excess = np.where(log_tail_mass >= min_log_mass, running_max - values.high, 0)
        if violation := _find_largest_violation(
            excess, np.minimum(log_tail_mass, log_tail_mass[running_argmax])
        ):
            index, size = violation
            earlier, later = float(t[running_argmax[index]]), float(t[index])
            direction = "decreases" if increasing else "increases"
            start, end = (
                format_within_tolerance(point, abs(later - earlier) / 100)
                for point in (earlier, later)
            )
            evidence = f"{name} {direction} between {start} and {end}"
            return Check(False, evidence, later, earlier, size)
    return Check(True)
