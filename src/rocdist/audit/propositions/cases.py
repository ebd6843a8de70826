"""The test distributions on which the audit checks each statement."""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy import stats

from rocdist.audit.propositions import section2, section3, section4, section5
from rocdist.audit.propositions.logic import Finding, Statement
from rocdist.theory import Distribution, as_distribution
from rocdist.theory.logits import Array

STATEMENTS: dict[str, Statement] = {
    value.id: value
    for section in (section2, section3, section4, section5)
    for value in vars(section).values()
    if isinstance(value, Statement)
}
"""Every statement by its id, in the paper's order."""


def _build_step_distribution(*heights: float) -> Distribution:
    """Return the distribution with a piecewise constant density of `heights` on [0, 1]."""
    histogram = np.array(heights), np.linspace(0, 1, len(heights) + 1)
    return as_distribution(stats.rv_histogram(histogram, name=f"steps{heights}"))


def distort_to_minimum(u: Array) -> Array:
    return 1 - (1 - u) ** 2


def distort_to_maximum(u: Array) -> Array:
    return u**2


def build_test_cases() -> dict[str, list[tuple[Any, ...]]]:
    """Return the argument tuples to check, by statement id."""

    @cache
    def get_distribution(family: str, *args: float, **kwargs: float) -> Distribution:
        return as_distribution(getattr(stats, family)(*args, **kwargs))

    weibull_max = partial(get_distribution, "weibull_max")
    uniform, expon, lomax = (
        get_distribution("uniform"),
        get_distribution("expon"),
        get_distribution("lomax", 2),
    )
    rayleigh, arcsine = get_distribution("weibull_min", 2), get_distribution("beta", 0.5, 0.5)
    shifted, unequal_variance = (
        (get_distribution("norm", 0, 1), get_distribution("norm", 1, 1)),
        (get_distribution("norm", 0, 1), get_distribution("norm", 1, 2)),
    )
    light_tailed = get_distribution("gamma", 2), get_distribution("weibull_min", 1.5, scale=3)
    heavy_tailed = get_distribution("lomax", 0.5), get_distribution("fisk", 0.5)
    unequal_support = get_distribution("uniform", 0, 1), get_distribution("uniform", 0, 2)
    partly_ordered = [
        (uniform, _build_step_distribution(0.8, 0.6, 1.5, 1.1)),
        (uniform, _build_step_distribution(0.9, 0.6, 1.5)),
        (uniform, _build_step_distribution(0.5, 1.4, 1.1)),
        (uniform, _build_step_distribution(0.4, 1.1, 0.9, 1.6)),
    ]
    order_cases = [shifted, unequal_variance, unequal_support, *partly_ordered]
    income_cases = [(light_tailed[0],), (get_distribution("pareto", 1.5),), (uniform,)]
    endpoint_cases = [light_tailed, unequal_support, unequal_support[::-1]]
    half_line_cases = [
        (weibull_max(1, scale=0.5), weibull_max(2, scale=2), weibull_max(1), weibull_max(2)),
        (weibull_max(2, loc=1), weibull_max(1, loc=1), weibull_max(1), weibull_max(1, loc=1)),
    ]
    equilibrium_cases = [
        (expon, get_distribution("expon", scale=2)),
        (expon, get_distribution("fisk", 4, scale=2.2)),
    ]
    increasing_ratio = uniform, get_distribution("beta", 2, 1)
    right_skew_cases = [
        increasing_ratio,
        (uniform, get_distribution("beta", 2, 0.2)),
        unequal_support,
    ]
    # The statements that are not listed below hold for any (X, Y), and use two default cases.
    return {id: [light_tailed, heavy_tailed] for id in STATEMENTS} | {
        "table-1": [shifted, *partly_ordered],
        "converse-table-1": partly_ordered,
        "table-2": [(shifted[0],), (lomax,), (weibull_max(0.5),), (arcsine,)],
        "table-2-without-stars": [(arcsine,)],
        "definitions-3.1-3.2": endpoint_cases,
        "definitions-3.1-3.2-with-end-points": endpoint_cases,
        "equation-3.14": income_cases,
        "proposition-3.3": income_cases,
        "proposition-4.1": order_cases,
        "corollary-4.1": [shifted, unequal_variance, partly_ordered[0]],
        "proposition-4.2": order_cases,
        "proposition-4.3": order_cases,
        "proposition-4.4": order_cases,
        "proposition-4.5": [shifted, (lomax, rayleigh)],
        "proposition-4.6": [shifted[::-1], (weibull_max(1), weibull_max(2))],
        "proposition-4.7": [
            (*shifted, get_distribution("norm", -0.5, 1), get_distribution("norm", 1.5, 1))
        ],
        "corollary-4.2": [(expon, rayleigh, distort_to_minimum, distort_to_maximum)],
        "proposition-4.8": [
            (
                lomax,
                rayleigh,
                get_distribution("lomax", 3),
                get_distribution("weibull_min", 2, scale=2),
            )
        ],
        "proposition-4.9": half_line_cases,
        "proposition-4.9-with-end-points": half_line_cases,
        "remark-5.1": [light_tailed],
        "proposition-5.4": [
            increasing_ratio,
            (uniform, get_distribution("beta", 0.2, 2)),
            unequal_support,
        ],
        "proposition-5.5": [(lomax, rayleigh)],
        "proposition-5.7": equilibrium_cases,
        "converse-5.7": equilibrium_cases,
        "proposition-5.9": right_skew_cases,
        "proposition-5.9-with-end-points": right_skew_cases,
        "table-5": [light_tailed],
        "remark-5.2": [light_tailed],
        "remark-5.2-limit": [light_tailed, shifted],
    }


def check_all() -> list[Finding]:
    """Check every statement on each of its test cases.

    Returns
    -------
    list of Finding
        In the paper's order. ``pandas.DataFrame(check_all())`` shows them as a table.
    """
    test_cases = build_test_cases()
    return [statement(*case) for id, statement in STATEMENTS.items() for case in test_cases[id]]
