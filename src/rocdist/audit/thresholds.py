"""Comparison of a printed and a computed threshold by the classifications that they produce."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocdist import curves
from rocdist.audit import verdicts
from rocdist.audit.printed import PrintedNumber
from rocdist.audit.verdicts import Evaluation, Verdict
from rocdist.inference.thresholds.confusion_matrix import find_threshold_vertex


def get_numeric_thresholds(sample: curves.Sample) -> NDArray[np.float64]:
    """Return the threshold of each ROC vertex of `sample`, followed by an infinite sentinel.

    A non-numeric ordinal level is NaN.
    """
    numbers = pd.to_numeric(pd.Series(sample.thresholds), errors="coerce").to_numpy(float)
    return np.append(numbers, -sample.direction_sign * math.inf)


def find_reported_vertex(sample: curves.Sample, threshold: Any) -> int:
    """Return the index of the ROC vertex of `sample` at a `threshold` read from a result table.

    Reading the table converts an ordinal level such as "4" to a number.
    """
    if sample.levels is not None and not isinstance(threshold, str):
        for vertex in np.flatnonzero(get_numeric_thresholds(sample)[:-1] == threshold):
            return int(vertex)
    return find_threshold_vertex(sample, threshold)


def evaluate_threshold(
    printed: PrintedNumber, sample: curves.Sample, threshold: float
) -> Evaluation:
    """Evaluate whether `printed` and `threshold` give the same classification of `sample`.

    Software may report the nearest positive score, the nearest negative score or their midpoint.
    """
    thresholds, vertex = get_numeric_thresholds(sample), find_threshold_vertex(sample, threshold)
    lower_score, upper_score = sorted(thresholds[vertex : vertex + 2].tolist())
    value, computed_text = printed.value, printed.format_value(threshold)
    score_range = f"the adjacent scores {lower_score:.10g} and {upper_score:.10g}"
    # "≥ t" and "< t" group a score of t with the larger scores. Without an operator, t is positive.
    is_tie_above = printed.bound in ("≥", "<") if printed.bound else sample.direction_sign > 0
    if lower_score < value < upper_score or value == (upper_score if is_tie_above else lower_score):
        return Evaluation(
            Verdict.REPRODUCED,
            computed_text,
            f"The classification is the same, with a threshold between {score_range}.",
        )
    if not printed.bound and printed.matches_value(threshold):
        return verdicts.evaluate_number(printed, threshold)
    if not printed.bound and value in (lower_score, upper_score):
        reason = (
            f"The classification is the same, with a threshold between {score_range}, "
            "if a score equal to the threshold is classified as negative."
        )
        return Evaluation(Verdict.CONSISTENT, computed_text, reason)
    is_observed_score = bool(printed.bound) and value in (lower_score, upper_score)
    if not is_observed_score and replace(printed, bound="").overlaps_range(
        lower_score, upper_score
    ):
        reason = f"The classification differs, but a threshold between {score_range} rounds to it."
        return Evaluation(Verdict.CONSISTENT, computed_text, reason)
    reason = f"The classification differs. The computed threshold lies between {score_range}."
    return Evaluation(Verdict.CONTRADICTED, computed_text, reason)
