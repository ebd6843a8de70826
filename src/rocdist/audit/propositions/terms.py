"""Support conditions, hypotheses and table checks used by several statements."""

import math

import numpy as np

from rocdist.audit.propositions.logic import TOLERANCE, Clauses, check_equality, require_hypotheses
from rocdist.theory import Distortion, Distribution
from rocdist.theory.logits import Array, Function

EVALUATION_GRID = np.concatenate([[0.001], np.arange(0.0125, 1, 0.025), [0.999]])
"""The values of u at which two curves are compared."""


def get_support_min(X: Distribution) -> float:
    return X.support()[0]


def get_support_max(X: Distribution) -> float:
    return X.support()[1]


def is_support_max_at_most(Y: Distribution, X: Distribution) -> bool:
    return get_support_max(Y) <= get_support_max(X) or math.isclose(
        get_support_max(Y), get_support_max(X), rel_tol=1e-12
    )


def has_interval_support(X: Distribution) -> bool:
    """Return whether the density of `X` is positive between all adjacent quantiles of a grid."""
    t = X.ppf(np.linspace(0.001, 0.999, 999))
    return bool((X.logpdf(t[:-1] + 0.382 * np.diff(t)) > -np.inf).all())


def has_lower_half_line_support(X: Distribution) -> bool:
    return get_support_min(X) == -np.inf and get_support_max(X) < np.inf and has_interval_support(X)


def _has_unresolved_mass(X: Distribution, Y: Distribution) -> bool:
    """Return whether `X` and `Y` both have mass within one ULP of an endpoint of `X`.

    Values that close to the endpoint cannot be ordered in floating point.
    """
    first, last = np.nextafter(X.support(), X.median())
    return bool(max(min(X.cdf(first), Y.cdf(first)), min(X.sf(last), Y.sf(last))) > TOLERANCE)


def require_curve_assumptions(X: Distribution, Y: Distribution, names: str = "X and Y") -> None:
    """Require the assumptions of Definitions 3.1 and 3.2, on which ROC, OD, V and W depend."""
    has_same_start = math.isclose(get_support_min(X), get_support_min(Y), rel_tol=1e-12)
    require_hypotheses(
        {
            f"{names} have the same initial point": has_same_start,
            f"{names} have interval supports": has_interval_support(X) and has_interval_support(Y),
            f"floating point resolves the endpoints of {names}": not _has_unresolved_mass(X, Y),
        }
    )


def require_income_distribution(X: Distribution) -> None:
    require_hypotheses({"X is non-negative": get_support_min(X) >= 0})
    require_hypotheses({"X has a finite mean": math.isfinite(X.mean())})


def check_table_column(
    name: str, cdf: Array, ppf: Function, mean: float, printed: tuple[Distortion, ...]
) -> Clauses:
    """Check the column for the random variable `name` in Table 4 or 5 of Capaldo et al.

    `cdf` (on `EVALUATION_GRID`), `ppf` and `mean` are the computed values. `printed` holds the
    paper's distortions for the CDF, the survival function, the quantile function and the mean.
    """
    cdf_curve, sf_curve, ppf_curve, mean_curve = printed
    checks = {
        "CDF": check_equality(cdf, cdf_curve(EVALUATION_GRID), EVALUATION_GRID),
        "survival function": check_equality(
            1 - cdf, sf_curve(1 - EVALUATION_GRID), EVALUATION_GRID
        ),
        "quantile function": check_equality(
            ppf(EVALUATION_GRID), ppf_curve(EVALUATION_GRID), EVALUATION_GRID
        ),
        "mean": check_equality(mean, mean_curve.area),
    }
    return {f"the {entry} of {name} is as printed": check for entry, check in checks.items()}
