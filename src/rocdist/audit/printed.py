"""Parsing of printed numbers, whose precision determines the comparison tolerance."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple, Self

_SYMBOL_REPLACEMENTS = {
    "[\N{MINUS SIGN}\N{HYPHEN}-\N{EM DASH}]": "-",
    "[\N{MIDDLE DOT}\N{DOT OPERATOR}\N{BULLET OPERATOR}](?!\\s*10\\^?-)": ".",
    "<=|\N{LESS-THAN OR SLANTED EQUAL TO}|\N{LESS-THAN OVER EQUAL TO}": "≤",
    ">=|\N{GREATER-THAN OR SLANTED EQUAL TO}|\N{GREATER-THAN OVER EQUAL TO}": "≥",
    "\\s*[\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}x*]\\s*10\\^?(?=[+-]?\\d)": "e",
    "\N{INFINITY}|infinity": "inf",
    r"^p\s*(=\s*|(?=[<>≤≥]))": "",
}
_THOUSANDS = r"[1-9]\d{0,2}(?:[ ']\d{3})+|[1-9]\d{0,2}(?:,\d{3}){2,}"
_DIGITS = rf"[+-]?(?:(?:{_THOUSANDS}|\d+(?:[.,]\d+|\.)?|\.\d+)(?:e[+-]?\d{{1,3}})?|inf)"
_NUMBER = re.compile(rf"(?P<bound>[<>≤≥]?)\s*(?P<number>{_DIGITS})\s*(?P<percent>%?)")
_FRACTION = re.compile(r"(\d{1,9}) ?/ ?([1-9]\d*)")
_AMBIGUOUS_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

_PART = rf"[<>≤≥]?\s*{_DIGITS}\s*%?"
_INTERVAL = re.compile(
    rf"(?:(?P<estimate>{_PART}|\d+ ?/ ?\d+)\s*(?:[(\[]|[,;]?\s(?=\s*\d+\s*%\s*ci))|[(\[])?\s*"
    r"(?:(?:(?P<level>\d\d(?:\.\d)?)\s*%\s*)?ci\s*[:,=]?\s*)?"
    rf"(?P<low>{_PART})\s*(?:-|to|;|~|,\s|(?<=\.\d),|(?<=\.\d\d),|(?<=\.\d{{3}}),|(?<=\.\d{{4}}),)"
    rf"\s*(?P<high>{_PART})\s*[)\]]?"
)

# A rounding tie may go in either direction, and floating-point error can shift a value off the tie.
_ROUNDING_TOLERANCE = 1e-6
_HALF_UNIT = 0.5 + _ROUNDING_TOLERANCE
# Successive rounding takes 0.4445 to 0.5, but no value below 0.4444...
_MAX_DOUBLE_ROUNDING_ERROR = 5 / 9
# Spreadsheet formulas print more digits than are accurate in floating point.
_MIN_RELATIVE_UNIT = 1e-12


@dataclass(frozen=True)
class PrintedNumber:
    """A rounded number such as ``73.1%``, or a bound such as ``<0.001``.

    A fraction such as ``1/3`` is rounded to eight decimals.

    >>> printed = PrintedNumber.parse("12.5%")
    >>> [printed.limits[0] <= value <= printed.limits[1] for value in (0.1254, 0.1256)]
    [True, False]
    """

    number: Decimal
    percent: bool
    bound: str
    text: str

    @classmethod
    def parse(cls, text: str) -> Self:
        normalized = _normalize_symbols(text)
        if fraction := _FRACTION.fullmatch(normalized):
            return cls(round(Decimal(fraction[1]) / int(fraction[2]), 8), False, "", text)
        match = _NUMBER.fullmatch(normalized)
        if match is None:
            raise ValueError(
                f'"{text}" is not a number such as 0.893, 73.1%, 1.2e-5, 1/3 or <0.001'
            )
        digits, percent = match["number"], bool(match["percent"])
        if _AMBIGUOUS_COMMA.fullmatch(digits) and not percent:
            raise ValueError(
                f'"{text}" is not a number in an unambiguous format: the comma may be a '
                f"thousands separator or a decimal mark. Write it as {digits.replace(',', '')} or "
                f"as {digits.replace(',', '.')}"
            )
        digits = digits.replace(",", ".") if digits.count(",") == 1 else digits
        return cls(Decimal(re.sub("[ ',]", "", digits)), percent, match["bound"], text)

    @property
    def value(self) -> float:
        return float(self.number) / self._scale

    @property
    def unit(self) -> float:
        """The unit in the last place (ULP) of the printed number, such as 0.001 for 73.1%."""
        if not math.isfinite(self.value):
            return 0.0
        return max(
            10.0 ** -max(self._decimals, -300) / self._scale, _MIN_RELATIVE_UNIT * abs(self.value)
        )

    @property
    def significant_digits(self) -> int:
        return len(self.number.as_tuple().digits)

    @property
    def limits(self) -> tuple[float, float]:
        """The minimum and maximum value that round to the printed number.

        An inclusive bound such as "≤0.05" also covers values that round to 0.05.
        """
        half_width = 0 if self.bound in ("<", ">") else _HALF_UNIT * self.unit
        return self._apply_bound(self.value - half_width, self.value + half_width)

    @property
    def lenient_limits(self) -> tuple[float, float]:
        """The `limits` of a rate, widened to account for truncation and double rounding."""
        low, high = _MAX_DOUBLE_ROUNDING_ERROR * self.unit, (1 - _ROUNDING_TOLERANCE) * self.unit
        return self._apply_bound(self.value - low, self.value + high)

    def matches_value(self, value: float, margin: float = 0.0) -> bool:
        """Return whether a number within `margin` of `value` rounds to the printed number."""
        return self.overlaps_range(value - margin, value + margin)

    def overlaps_range(self, minimum: float, maximum: float) -> bool:
        """Return whether a number in [`minimum`, `maximum`] rounds to the printed number."""
        low, high = self.limits
        return low <= maximum and minimum <= high

    def is_within_one_unit(self, value: float) -> bool:
        """Return whether `value` differs from the printed number by less than `unit`."""
        return not self.bound and abs(value - self.value) < (1 - _ROUNDING_TOLERANCE) * self.unit

    def format_value(self, value: float) -> str:
        """Format `value` on the printed scale (such as percent), with two more digits."""
        scaled = value * self._scale
        if self._decimals <= 0 and scaled.is_integer():
            text = f"{scaled:.0f}"
        elif 0 < abs(scaled) < 1e-4:
            text = f"{scaled:.{self.significant_digits + 1}e}"
        else:
            text = f"{scaled:.{min(max(self._decimals + 2, 0), 12)}f}"
        return text + "%" * self.percent

    def as_percent(self) -> Self:
        """Reinterpret the number as a percentage (81 as 81%), unless it is a fraction.

        This applies when the "%" sign is in the column header or on a related number.
        """
        if self.percent or "/" in self.text:
            return self
        return replace(self, percent=True, text=f"{self.text}%")

    def _apply_bound(self, low: float, high: float) -> tuple[float, float]:
        if self.bound in ("<", "≤"):
            return -math.inf, high
        return low, math.inf if self.bound else high

    @property
    def _scale(self) -> float:
        return 100.0 if self.percent else 1.0

    @property
    def _decimals(self) -> int:
        return -int(self.number.as_tuple().exponent) if self.number.is_finite() else 0


class PrintedEstimate(NamedTuple):
    """A parsed estimate, confidence interval or both, with `parts` keyed by column suffix.

    >>> parts, level = PrintedEstimate.parse("73% (90% CI 63-83)")
    >>> {suffix: part.value for suffix, part in parts.items()}, level
    ({'': 0.73, '_low': 0.63, '_high': 0.83}, 0.9)
    """

    parts: dict[str, PrintedNumber]
    level: float | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        normalized = _normalize_symbols(text)
        match = None if _NUMBER.fullmatch(normalized) else _INTERVAL.fullmatch(normalized)
        if match is None:
            return cls({"": PrintedNumber.parse(text)})
        texts = {"": match["estimate"], "_low": match["low"], "_high": match["high"]}
        parts = {key: PrintedNumber.parse(part.strip()) for key, part in texts.items() if part}
        if any(part.percent for part in parts.values()):
            parts = {key: part.as_percent() for key, part in parts.items()}
        return cls(parts, float(match["level"]) / 100 if match["level"] else None)


def _normalize_symbols(text: str) -> str:
    """Return `text` in lower case with each symbol replaced by its canonical form.

    NFKC normalization also converts superscripts and full-width forms.
    """
    normalized = unicodedata.normalize("NFKC", text).strip().lower()
    for pattern, symbol in _SYMBOL_REPLACEMENTS.items():
        normalized = re.sub(pattern, symbol, normalized)
    return normalized
