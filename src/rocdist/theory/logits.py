"""Probabilities on the logit scale, z = log(p / (1 - p)).

In double precision 1 - 1e-20 equals 1, but the logit represents both tails to full relative
precision, and the complement of a probability is a change of sign. ``rocdist.theory`` therefore
computes on this scale. These are NumPy implementations of the scipy.special functions, so that
evaluating a curve does not import SciPy.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Function = Callable[[Array], Array]

MAX_LOGIT = 700.0
"""The largest logit in use: exp(-700), about 1e-304, is close to the smallest normal float."""


def logit(p: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(p) - np.log1p(-p)


def log_expit(z: Array) -> Array:
    """Return log p for z = logit(p). ``log_expit(-z)`` is log(1 - p)."""
    return np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))


def expit(z: Array) -> Array:
    return np.asarray(np.exp(np.minimum(z, 0)) / (1 + np.exp(-np.abs(z))))


def compute_log_jacobian(z: Array) -> Array:
    """Return the logarithm of dp / dz = p (1 - p) for z = logit(p)."""
    return log_expit(z) + log_expit(-z)
