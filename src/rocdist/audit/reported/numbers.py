"""The keys of a `reported` claim, and the parsing of their printed values."""

import re
from collections.abc import Mapping

from rocdist.audit.printed import PrintedEstimate, PrintedNumber
from rocdist.data.names import format_conjunction_list, quote_value, suggest_name

SIZE_NAMES = {"cases": "cases", "controls": "controls", "total": "total"}
COUNT_NAMES = SIZE_NAMES | {"tp": "TP", "fp": "FP", "fn": "FN", "tn": "TN"}
RATE_NAMES = {
    "prevalence": "prevalence",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "accuracy",
    "f1": "F1",
}
RATIO_NAMES = {"lr_positive": "LR+", "lr_negative": "LR\N{MINUS SIGN}"}
AUC_NAMES = {"auc": "AUC", "auc_low": "AUC lower limit", "auc_high": "AUC upper limit"}
DISPLAY_NAMES = COUNT_NAMES | RATE_NAMES | RATIO_NAMES | AUC_NAMES | {"p_value": "p-value"}
"""The display name of each key."""

ReportedNumbers = dict[str, PrintedNumber]
"""Printed numbers by key. Confidence limits have keys such as `ppv_low`."""

MAX_SUBJECTS = 10**9
_COUNT_PATTERN = re.compile(r"\d+(?:[.,]00?)?|[1-9]\d{0,2}(?:[,'\s]\d{3})+")
# A proportion and its confidence limits are below this value, so any other number is a percentage.
PERCENTAGE_THRESHOLD = 2


def parse_report(raw_values: Mapping[str, object]) -> ReportedNumbers:
    """Parse `raw_values`, the numbers reported for one diagnostic test at one threshold.

    The message of a `ValueError` starts with the offending key.
    """
    report: ReportedNumbers = {}
    for key, value in raw_values.items():
        if key not in DISPLAY_NAMES:
            raise ValueError(f"unknown key {quote_value(key)}. {suggest_name(key, DISPLAY_NAMES)}")
        if text := _to_text(value):
            try:
                report |= (
                    {key: _parse_count(text)}
                    if key in COUNT_NAMES
                    else _parse_estimate_and_limits(key, text)
                )
            except ValueError as error:
                raise ValueError(f"{key}: {error}.") from None
    for key_group in RATE_NAMES, AUC_NAMES:
        report |= _infer_percentages(
            {key: report[key] for key in report if strip_limit_suffix(key) in key_group}
        )
    return {
        key: report[key]
        for key in sorted(report, key=lambda key: [*DISPLAY_NAMES].index(strip_limit_suffix(key)))
    }


def strip_limit_suffix(key: str) -> str:
    """Return `key` without the suffix `_low` or `_high` of a confidence limit."""
    return key.removesuffix("_low").removesuffix("_high")


def format_reported_numbers(report: ReportedNumbers, *keys: str) -> str:
    """Format the `keys` of `report` as a phrase, such as "30 cases and sensitivity 81.0%"."""
    return format_conjunction_list(
        f"{report[key].text} {DISPLAY_NAMES[key]}"
        if key in ("cases", "controls")
        else f"{DISPLAY_NAMES[key]} {report[key].text}"
        for key in report
        if key in keys
    )


def _to_text(value: object) -> str:
    """Convert `value` to a string, or to "" if it is missing.

    A float drops trailing zeros, so its implied precision may be lower than the printed one.
    """
    if value is None or value != value:
        return ""
    return f"{value:.12g}" if isinstance(value, float) else str(value).strip()


def _parse_count(text: str) -> PrintedNumber:
    if not _COUNT_PATTERN.fullmatch(text):
        raise ValueError(f"{quote_value(text)} is not an integer count, such as 1250")
    count = int(re.sub(r"[.,]00?$|\D", "", text))
    if count > MAX_SUBJECTS:
        raise ValueError(f"{quote_value(text)} exceeds the maximum count of {MAX_SUBJECTS:,}")
    return PrintedNumber.parse(str(count))


def _parse_estimate_and_limits(key: str, text: str) -> ReportedNumbers:
    parts = PrintedEstimate.parse(text).parts
    if len(parts) > 1 and (key != strip_limit_suffix(key) or key == "p_value"):
        raise ValueError(f"{quote_value(text)} is an interval, but a single number is required")
    return {key + suffix: part for suffix, part in parts.items()}


def _infer_percentages(numbers: ReportedNumbers) -> ReportedNumbers:
    """Return the unitless `numbers` as percentages if any is at least `PERCENTAGE_THRESHOLD`.

    A value such as 81.0 must be a percentage. A value such as 0.9 in the same `numbers` could then
    be a proportion or a percentage, and raises `ValueError`.
    """
    unitless = {key: n for key, n in numbers.items() if n.as_percent() != n and n.value}
    percent_keys = [key for key, number in unitless.items() if number.value >= PERCENTAGE_THRESHOLD]
    if not percent_keys:
        return {}
    if ambiguous_keys := [
        key
        for key in unitless
        if key not in percent_keys and strip_limit_suffix(key) not in percent_keys
    ]:
        raise ValueError(
            f"{ambiguous_keys[0]}: {quote_value(unitless[ambiguous_keys[0]].text)} could be a "
            f"proportion or a percentage, because {percent_keys[0]} is "
            f"{quote_value(unitless[percent_keys[0]].text)}. Append % to each percentage."
        )
    return {key: number.as_percent() for key, number in unitless.items()}
