"""Bisection to full floating-point precision."""

import numpy as np

from rocdist.theory.logits import Array, Function


def invert_monotone_function(function: Function, levels: Array, low: float, high: float) -> Array:
    """Return, for each y in `levels`, the largest x in [low, high] with function(x) <= y.

    `function` must be non-decreasing. Floats have the same order as their bit patterns, so 64
    bisection steps on the bit patterns give the exact result at any scale.
    """

    def reorder_negative_bits(bits: np.ndarray) -> np.ndarray:
        return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)

    left, right = (
        reorder_negative_bits(np.full(levels.shape, float(endpoint)).view(np.int64))
        for endpoint in (low, high)
    )
    while (left < right).any():
        middle = (left | right) - ((left ^ right) >> 1)  # The mean, rounded up, with no overflow.
        is_at_most_level = function(reorder_negative_bits(middle).view(float)) <= levels
        left, right = (
            np.where(is_at_most_level, middle, left),
            np.where(is_at_most_level, right, middle - 1),
        )
        right = np.maximum(left, right)
    return reorder_negative_bits(left).view(float)


def find_support_boundary(log_function: Function, inner: float, outer: float) -> float:
    """Find by bisection the boundary of the region where `log_function` exceeds -inf.

    `inner` lies inside the region and `outer` outside. The result is the float inside the region
    that is closest to `outer`.
    """
    sign = 1 if inner < outer else -1

    def compute_zero_indicator(t: Array) -> Array:
        return np.where(log_function(sign * t) == -np.inf, 1.0, 0.0)

    return float(
        sign
        * invert_monotone_function(compute_zero_indicator, np.zeros(1), sign * inner, sign * outer)[
            0
        ]
    )
