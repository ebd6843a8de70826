"""Consistency checks between class sizes, an AUC, its confidence interval and its p-value.

Few combinations can be proved impossible: ties reduce a standard error, and clustering or a
multiplicity correction can widen an interval or increase a p-value without bound. The other checks
only flag implausible values.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

from rocdist.audit.reported.numbers import (
    DISPLAY_NAMES,
    SIZE_NAMES,
    ReportedNumbers,
    format_reported_numbers,
)
from rocdist.inference.variance.textbook import compute_exponential_auc_se

ClassSizes = tuple[int, int]
"""The number of cases and the number of controls."""

_Z = NormalDist().inv_cdf(0.975)
_IMPLAUSIBLE_FACTOR = 2  # A standard error or z statistic that differs by this factor is flagged.
# With fewer misranked observations than this, a standard error may be near 0.
_MIN_MISRANKED_COUNT = 2


class Inconsistency(NamedTuple):
    keys: tuple[str, ...]
    reason: str


def find_impossible_values(
    report: ReportedNumbers, sizes: ClassSizes | None
) -> Iterator[Inconsistency]:
    """Yield an `Inconsistency` per impossible confidence interval or p-value in `report`.

    An interval is impossible if it excludes its estimate or its limits are reversed. A p-value is
    impossible outside [0, 1], or below the minimum attainable for the AUC and the class `sizes`.
    """
    for key in DISPLAY_NAMES:
        for lower, upper in (
            (f"{key}_low", key),
            (key, f"{key}_high"),
            (f"{key}_low", f"{key}_high"),
        ):
            if {lower, upper} <= report.keys() and _get_lower_bound(
                report, lower
            ) > _get_upper_bound(report, upper):
                low, high = report[lower].text, report[upper].text
                violation = (
                    "must lie within its confidence interval"
                    if key in (lower, upper)
                    else "has reversed confidence limits"
                )
                yield Inconsistency(
                    (lower, upper), f"The {DISPLAY_NAMES[key]} {violation}: {low} exceeds {high}."
                )
    if "p_value" not in report:
        return
    if _get_lower_bound(report, "p_value") > 1 or report["p_value"].value < 0:
        yield Inconsistency(("p_value",), f"A p-value cannot be {report['p_value'].text}.")
    if sizes and "auc" in report and (max_effect := _compute_effect_range(report)[1]) < 0.5:
        # The Mann-Whitney z is maximal for a binary marker that is positive only in the larger
        # class, where z^2 < 6 * max_effect * max(sizes). The divisor extends this to DeLong's z.
        min_pvalue = _compute_normal_sf(
            math.sqrt(6 * max_effect * max(sizes)) / (1 - 2 * max_effect)
        )
        if _get_upper_bound(report, "p_value") < min_pvalue:
            yield Inconsistency(
                ("auc", "p_value"),
                f"With {format_reported_numbers(report, *SIZE_NAMES, 'auc')}, no test of AUC = 0.5 "
                f"gives {format_reported_numbers(report, 'p_value')}. Even one-sided and with "
                f"ties, p exceeds {min_pvalue:.1g}.",
            )


def find_implausible_values(
    report: ReportedNumbers, sizes: ClassSizes | None
) -> Iterator[Inconsistency]:
    """Yield an `Inconsistency` per implausible AUC, CI or p-value in `report`."""
    if "auc" not in report or report["auc"].bound:
        return
    auc, (min_effect, max_effect) = report["auc"], _compute_effect_range(report)
    standard_errors = []
    if sizes:
        denominator = 2 * math.prod(sizes)
        if (
            math.ceil(_get_lower_bound(report, "auc") * denominator)
            > _get_upper_bound(report, "auc") * denominator
        ):
            yield Inconsistency(
                ("auc",),
                f"With these class sizes the empirical AUC is a multiple of 1/{denominator}, and "
                f"{auc.text} is not. A smoothed curve or a mean over folds could explain that.",
            )
        standard_errors = [
            compute_exponential_auc_se(0.5 + max_effect, *ordered_sizes)
            for ordered_sizes in (sizes, sizes[::-1])
        ]
    if {"auc_low", "auc_high"} <= report.keys():
        max_width = _get_upper_bound(report, "auc_high") - _get_lower_bound(report, "auc_low")
        if sizes and (0.5 - max_effect) * sum(sizes) >= _MIN_MISRANKED_COUNT:
            expected_width = 2 * _Z * min(standard_errors)
            if max_width * _IMPLAUSIBLE_FACTOR < expected_width:
                yield Inconsistency(
                    ("auc", "auc_low", "auc_high"),
                    f"With {format_reported_numbers(report, *SIZE_NAMES, 'auc')}, a 95% confidence "
                    f"interval is typically about {expected_width:.2g} wide. The reported one, "
                    f"{report['auc_low'].text} to {report['auc_high'].text}, is less than half as "
                    "wide. Many ties, or an interval for a mean over resamples, could explain "
                    "that.",
                )
        min_width = _get_lower_bound(report, "auc_high") - _get_upper_bound(report, "auc_low")
        standard_errors += [width / (2 * _Z) for width in (max_width, min_width)]
    if sizes:
        standard_errors.append(
            math.sqrt((sum(sizes) + 1) / (12 * math.prod(sizes)))
        )  # Under the null
    if "p_value" in report and standard_errors:
        yield from _check_pvalue_plausibility(
            report,
            min_effect / max(*standard_errors, 1e-9),
            max_effect / max(min(standard_errors), 1e-9),
        )


def _check_pvalue_plausibility(
    report: ReportedNumbers, min_z: float, max_z: float
) -> Iterator[Inconsistency]:
    """Yield an `Inconsistency` if `report`'s p-value is implausible for z in [`min_z`, `max_z`].

    Software reports very small p-values as a bound, so one below 0.01 is never flagged as too
    large.
    """
    is_too_large = _get_lower_bound(report, "p_value") > max(
        2 * _compute_normal_sf(min_z / _IMPLAUSIBLE_FACTOR), 0.01
    )
    if is_too_large or _get_upper_bound(report, "p_value") < _compute_normal_sf(
        max_z * _IMPLAUSIBLE_FACTOR
    ):
        yield Inconsistency(
            ("auc", "p_value"),
            f"With {format_reported_numbers(report, *SIZE_NAMES, 'auc', 'auc_low', 'auc_high')}, "
            f"standard tests of AUC = 0.5 give p from {2 * _compute_normal_sf(max_z):.1g} to "
            f"{2 * _compute_normal_sf(min_z):.1g}, not {report['p_value'].text}. The p-value may "
            "refer to another hypothesis.",
        )


def _get_lower_bound(report: ReportedNumbers, key: str) -> float:
    return report[key].lenient_limits[0]


def _get_upper_bound(report: ReportedNumbers, key: str) -> float:
    return report[key].lenient_limits[1]


def _compute_effect_range(report: ReportedNumbers) -> tuple[float, float]:
    """Return the range of |AUC - 0.5| within the rounding limits of `report`'s AUC."""
    low, high = _get_lower_bound(report, "auc") - 0.5, _get_upper_bound(report, "auc") - 0.5
    return max(low, -high, 0), min(max(high, -low), 0.5)


def _compute_normal_sf(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2
