"""Holm's adjustment for multiple testing."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocdist.docstrings import make_docstring_decorator


@make_docstring_decorator({})
def holm(pvalues: ArrayLike) -> NDArray[np.float64]:
    """Adjust p-values by Holm's step-down method, which controls the family-wise error rate.

    The i-th smallest of k p-values is multiplied by k - i + 1. The adjusted values are then made
    nondecreasing by a cumulative maximum, and capped at 1.

    Parameters
    ----------
    pvalues : array_like
        One p-value per test. NaN denotes a test that could not be run. It remains NaN and does not
        count towards k.

    Returns
    -------
    ndarray
        The adjusted p-values, in the order of `pvalues`.

    See Also
    --------
    delong_test : Comparison of two AUCs.
    delong_joint_test : Joint test of equal AUCs for several markers.

    References
    ----------
    Holm (1979). Scandinavian Journal of Statistics 6.

    Examples
    --------
    >>> holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    values = np.asarray(pvalues, dtype=np.float64)
    if values.ndim != 1:
        raise ValueError(f"pvalues must be one-dimensional, but has shape {values.shape}")
    out_of_range = values[(values < 0) | (values > 1)]
    if out_of_range.size:
        raise ValueError(f"pvalues must be between 0 and 1, but contains {out_of_range[0]}")
    test_count = np.count_nonzero(~np.isnan(values))
    sort_order = np.argsort(values)[:test_count]
    adjusted = np.full(values.shape, np.nan)
    adjusted[sort_order] = np.maximum.accumulate(values[sort_order] * np.arange(test_count, 0, -1))
    return adjusted.clip(max=1.0)
