"""Rules that compare a printed value with a computed value and assign a verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean, stdev

from rocdist.audit.printed import PrintedNumber

HIGH_PRECISION_DIGITS = 5
MAX_STANDARD_DEVIATIONS = 3
MAX_SPLITS_PER_MATCH = 20
MAX_MONTE_CARLO_ERRORS = 4
DEFAULT_RESAMPLE_COUNT = 1000
UNDECIDED = "undecided"
LAST_DIGIT_REASON = "The difference is less than one unit in the last digit."


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    CONSISTENT = "consistent"
    NOT_REPRODUCED = "not reproduced"
    CONTRADICTED = "contradicted"
    NOT_CHECKABLE = "not checkable"


FAILED_VERDICTS = Verdict.CONTRADICTED, Verdict.NOT_REPRODUCED
VERDICTS_BY_SEVERITY = (
    *FAILED_VERDICTS,
    Verdict.NOT_CHECKABLE,
    Verdict.CONSISTENT,
    Verdict.REPRODUCED,
)

VERDICT_RULES = {
    Verdict.REPRODUCED: "The value rounds to the printed digits, by the paper's method or, if it "
    "names none, by a standard one. A threshold gives the same classification. A test's reported "
    "numbers fit exactly one 2 \N{MULTIPLICATION SIGN} 2 table. A statement held in every case "
    "tested, which is not a proof.",
    Verdict.CONSISTENT: f"A resampled number lies within {MAX_MONTE_CARLO_ERRORS} Monte Carlo "
    f"standard errors of the computed value. A number with {HIGH_PRECISION_DIGITS} or more "
    "significant digits differs by less than one unit in the last. Reported numbers fit several "
    "tables, or fit if they were truncated. "
    "Or the claim depends on an unpublished train/test split and "
    f"agrees with the random splits: a number lies within {MAX_STANDARD_DEVIATIONS} standard "
    "deviations of their mean, and a statement holds in at least one split in "
    f"{MAX_SPLITS_PER_MATCH}.",
    Verdict.NOT_REPRODUCED: "A mismatch that need not be an error in the paper: its data differ "
    "from those analysed, its split or method is unknown, or it follows from another mismatch. Or "
    "reported numbers are possible but implausible, or come from an approximation.",
    Verdict.CONTRADICTED: "Any other mismatch, or reported numbers that no data could give. The "
    "evidence is the computed value, a counterexample or the inconsistent numbers.",
    Verdict.NOT_CHECKABLE: "No available computation decides the claim, or the data are "
    "inconclusive. The evidence gives the reason.",
}


@dataclass(frozen=True)
class Evaluation:
    """The verdict on a claim, with the computed value and the reason.

    For a claim on an unpublished train/test split, `minimum` and `maximum` are the range of the
    value over repeated splits, and `percentile` is the printed number's percentile rank in it.
    """

    verdict: Verdict
    computed: str
    reason: str
    minimum: float | None = None
    maximum: float | None = None
    percentile: float | None = None


def format_verdict_counts(verdicts: Iterable[str]) -> str:
    """Return a summary line with the frequency of each `Verdict` in `verdicts`."""
    counts = Counter(verdicts)
    return f"Claims: {', '.join(f'{counts[verdict]} {verdict}' for verdict in Verdict)}"


def get_severity(evaluation: Evaluation) -> int:
    return -VERDICTS_BY_SEVERITY.index(evaluation.verdict)


def is_last_digit_match(printed: PrintedNumber, computed: float) -> bool:
    """Return whether a high-precision `printed` differs from `computed` in the last digit only.

    Numerical integration error can cause such a difference.
    """
    return printed.significant_digits >= HIGH_PRECISION_DIGITS and printed.is_within_one_unit(
        computed
    )


def evaluate_number(printed: PrintedNumber, computed: float) -> Evaluation:
    computed_text = printed.format_value(computed)
    if printed.matches_value(computed):
        agreement = (
            "lies within the printed bound" if printed.bound else "rounds to the printed one"
        )
        return Evaluation(Verdict.REPRODUCED, computed_text, f"The computed value {agreement}.")
    if is_last_digit_match(printed, computed):
        return Evaluation(Verdict.CONSISTENT, computed_text, LAST_DIGIT_REASON)
    return Evaluation(
        Verdict.CONTRADICTED, computed_text, f"The computed value is {computed_text}."
    )


def evaluate_number_over_splits(
    printed: PrintedNumber, computed: float, split_values: Sequence[float]
) -> Evaluation:
    """Evaluate `printed` against the mean and standard deviation of `split_values`.

    `computed`, the value on the main train/test split, is reported but does not affect the verdict,
    because a match on one random split would be coincidental.
    """
    mean, standard_deviation = fmean(split_values), stdev(split_values)
    is_consistent = printed.matches_value(mean, margin=MAX_STANDARD_DEVIATIONS * standard_deviation)
    reason = (
        f"The split is unpublished. Over {len(split_values)} splits the mean is "
        f"{printed.format_value(mean)} and the standard deviation "
        f"{printed.format_value(standard_deviation)}, so the printed value lies "
        f"{'within' if is_consistent else 'beyond'} {MAX_STANDARD_DEVIATIONS} standard deviations "
        "of the mean."
    )
    percentile = 100 * fmean(value <= printed.value for value in split_values)
    evaluation = _select_split_verdict(is_consistent, printed.format_value(computed), reason)
    return Evaluation(*evaluation, min(split_values), max(split_values), percentile)


def evaluate_statement(result: str, expected: str, evidence: str) -> Evaluation:
    if result == UNDECIDED:
        reason = f"The result is undecided on these data. {evidence}".strip()
        return Evaluation(Verdict.NOT_CHECKABLE, result, reason)
    verdict = Verdict.REPRODUCED if result == expected else Verdict.CONTRADICTED
    return Evaluation(verdict, result, evidence or f"The computed result is: {result}.")


def evaluate_statement_over_splits(
    split_values: Sequence[str], expected: str, evidence: str
) -> Evaluation:
    """Evaluate a statement by the proportion of `split_values` that equal `expected`.

    An undecided split is neither a match nor a mismatch. The verdict "not reproduced" requires
    mismatches in more than half of the splits.
    """
    undecided_count, split_count = split_values.count(UNDECIDED), len(split_values)
    match_count = split_values.count(expected) if expected != UNDECIDED else 0
    mismatch_count = split_count - match_count - undecided_count
    frequency = f"{match_count} of {split_count} splits"
    other_counts = (
        f", false in {mismatch_count} and undecided in {undecided_count}" if undecided_count else ""
    )
    reason = (
        f"The split is unpublished. True in {frequency}{other_counts}. "
        f"On the main split: {evidence}"
    )
    is_consistent = match_count * MAX_SPLITS_PER_MATCH >= split_count
    if not is_consistent and 2 * mismatch_count <= split_count:
        return Evaluation(Verdict.NOT_CHECKABLE, frequency, reason)
    return Evaluation(*_select_split_verdict(is_consistent, frequency, reason))


def mark_not_checkable(reason: str) -> Evaluation:
    return Evaluation(Verdict.NOT_CHECKABLE, "", reason)


def _select_split_verdict(
    is_consistent: bool, computed: str, reason: str
) -> tuple[Verdict, str, str]:
    if is_consistent:
        return Verdict.CONSISTENT, computed, reason
    return Verdict.NOT_REPRODUCED, computed, f"{reason} Unpublished settings could explain that."
