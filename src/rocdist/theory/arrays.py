"""Conversion between user input (scalars, arrays, callables) and one-dimensional float arrays."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocdist.theory.logits import Array, Function

_BLOCK_SIZE = 2**14


def apply_elementwise_function(function: Function, values: ArrayLike) -> Any:
    """Apply a function of 1-D arrays to `values`, preserving the shape; a scalar gives a float."""
    array = np.asarray(values, dtype=float)
    # Processing in chunks keeps temporary arrays in the CPU cache and bounds their size.
    flat, starts = array.ravel(), range(0, max(array.size, 1), _BLOCK_SIZE)
    result = np.concatenate([function(flat[i : i + _BLOCK_SIZE]) for i in starts]).reshape(
        array.shape
    )
    return result if array.ndim else float(result)


def validate_unit_interval(u: Array) -> Array:
    out_of_range = ~((u >= 0) & (u <= 1))
    if out_of_range.any():
        raise ValueError(f"a rate or probability must lie in [0, 1], but got {u[out_of_range][0]}")
    return u


def vectorize_function(function: Function, argument_name: str) -> Function:
    """Wrap a scalar or vectorized `function` so that it accepts arrays.

    Raise ValueError, naming `argument_name`, if `function` is not callable.
    """
    if not callable(function):
        raise ValueError(f"{argument_name} must be callable, but got {function!r:.80}")
    return partial(_evaluate_array, function)  # Unlike a closure, this can be pickled.


def _evaluate_array(function: Function, x: Array) -> Array:
    try:
        return np.broadcast_to(np.asarray(function(x), dtype=float), x.shape)
    except TypeError, ValueError:
        return np.array([_evaluate_scalar(function, value) for value in x])


def _evaluate_scalar(function: Any, x: float) -> float:
    try:
        return float(function(x))
    except OverflowError:
        return np.inf


def get_function_name(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)
