"""Textbook standard errors and confidence limits, with which the audit recomputes published values.

Each `*_limit` function returns one confidence limit: the lower for a negative normal quantile `z`
and the upper for a positive one. `rocdist audit` imports this module, so it must load neither numba
nor SciPy at import time.
"""

import math

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import expit, logit


def compute_exponential_auc_se(auc: float, case_count: float, control_count: float) -> float:
    """Return the standard error of `auc` for exponentially distributed scores in both classes.

    Q1 = AUC / (2 - AUC) and Q2 = 2 AUC^2 / (1 + AUC) (Hanley and McNeil, 1982, Radiology 143).
    """
    q1, q2 = auc / (2 - auc), 2 * auc**2 / (1 + auc)
    return _compute_hanley_mcneil_se(auc, q1, q2, case_count, control_count)


def compute_empirical_auc_se(
    auc: float,
    case_proportions: NDArray[np.float64],
    control_proportions: NDArray[np.float64],
    case_count: float,
    control_count: float,
) -> float:
    """Return the standard error of `auc` with Q1 and Q2 estimated from the data.

    The arrays hold the proportion of each class at each distinct score, in increasing order of
    score (Hanley and McNeil, 1982, Radiology 143, Table II).
    """
    cases, controls = case_proportions, control_proportions
    cases_above, controls_below = 1 - cases.cumsum(), controls.cumsum() - controls
    q1 = controls @ (cases_above**2 + cases_above * cases + cases**2 / 3)
    q2 = cases @ (controls_below**2 + controls_below * controls + controls**2 / 3)
    return _compute_hanley_mcneil_se(auc, float(q1), float(q2), case_count, control_count)


def _compute_hanley_mcneil_se(auc: float, q1: float, q2: float, m: float, n: float) -> float:
    """Return the standard error of `auc` for `m` cases and `n` controls.

    `q1` is the probability that two cases both outrank a control, and `q2` that a case outranks
    two controls.
    """
    scaled_variance = auc * (1 - auc) + (m - 1) * (q1 - auc**2) + (n - 1) * (q2 - auc**2)
    return math.sqrt(max(scaled_variance, 0) / (m * n))


def compute_wilson_limit(
    proportion: float, size: float, z: float, *, continuity_correction: bool = False
) -> float:
    """Return a score confidence limit for a `proportion` of `size` trials (Wilson, 1927, JASA 22).

    `continuity_correction` moves the success count outwards by 0.5 (Newcombe, 1998, Statistics in
    Medicine 17).
    """
    correction = 0.5 if continuity_correction else 0
    p = min(max(proportion + math.copysign(correction, z) / size, 0), 1)
    margin = z * math.sqrt((p * (1 - p) + z * z / (4 * size)) / size)
    return (p + z * z / (2 * size) + margin) / (1 + z * z / size)


def compute_logit_limit(estimate: float, logit_se: float, z: float) -> float:
    """Return a logit-scale Wald confidence limit for `estimate` at the normal quantile `z`.

    `logit_se` is the standard error of logit(`estimate`). Mercaldo, Lau and Zhou (2007, Statistics
    in Medicine 26) use this limit for predictive values.
    """
    return _shift_logit(estimate, z * logit_se)


def compute_auc_logit_limit(auc: float, standard_error: float, z: float) -> float:
    """Return a logit-scale confidence limit for `auc` by the delta method, or `auc` if 0 or 1.

    See Pepe (2003), The Statistical Evaluation of Medical Tests for Classification and Prediction.
    """
    logit_se = standard_error / (auc * (1 - auc)) if 0 < auc < 1 else 0
    return compute_logit_limit(auc, logit_se, z)


def compute_proportion_logit_limit(proportion: float, size: float, z: float) -> float:
    """Return a logit-scale confidence limit for a `proportion` in (0, 1) of `size` trials.

    See Brown, Cai and DasGupta (2001, Statistical Science 16).
    """
    return _shift_logit(proportion, z / math.sqrt(size * proportion * (1 - proportion)))


def compute_log_limit(ratio: float, log_se: float, z: float) -> float:
    """Return a log-scale Wald confidence limit for `ratio` at the normal quantile `z`.

    `log_se` is the standard error of log(`ratio`). Simel, Samsa and Matchar (1991, Journal of
    Clinical Epidemiology 44) use this limit for likelihood ratios.
    `rocdist.inference.variance.proportions` computes `log_se`.
    """
    return ratio * math.exp(z * log_se)


def _shift_logit(probability: float, shift: float) -> float:
    return float(expit(logit(probability) + shift))
