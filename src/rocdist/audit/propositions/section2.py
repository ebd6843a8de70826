"""Section 2: implications among the stochastic orders and among the aging classes."""

import numpy as np

from rocdist.audit.propositions.logic import (
    Conclusion,
    check_conclusions,
    check_implications,
    define_statement,
    require_hypotheses,
)
from rocdist.audit.propositions.terms import get_support_max, get_support_min
from rocdist.theory import (
    AGING_CLASSES,
    ORDERS,
    Check,
    Distribution,
    has_aging,
    is_smaller,
    left_skewed,
    right_skewed,
)

_TABLE_1_IMPLICATIONS = [("lr", "hr"), ("lr", "rhr"), ("hr", "st"), ("rhr", "st")]
_TABLE_2_IMPLICATIONS = [
    ("ILR", "IHR"),
    ("ILR", "DRHR"),
    ("ID", "IHR"),
    ("IRHR", "ID"),
    ("DD", "DRHR"),
    ("DHR", "DD"),
]
_ONE_STAR, _TWO_STARS = ("DLR", "DHR"), ("DLR", "IRHR")


def _check_orders(X: Distribution, Y: Distribution) -> dict[str, Check]:
    return {order: is_smaller(X, Y, order) for order in ORDERS}


def _check_aging_classes(X: Distribution) -> dict[str, Check]:
    return {aging: has_aging(X, aging) for aging in AGING_CLASSES}


@define_statement("table-1")
def table_1(X: Distribution, Y: Distribution) -> Conclusion:
    """The lr order implies the hr and rhr orders, and each of those implies the st order."""
    return check_implications(_TABLE_1_IMPLICATIONS, _check_orders(X, Y))


@define_statement("converse-table-1")
def converse_table_1(X: Distribution, Y: Distribution) -> Conclusion:
    """The converses of the implications in Table 1 hold, which the paper denies."""
    return check_implications(
        [(weak, strong) for strong, weak in _TABLE_1_IMPLICATIONS], _check_orders(X, Y)
    )


@define_statement("table-2")
def table_2(X: Distribution) -> Conclusion:
    """Table 2's implications between aging classes hold, the starred ones on a half-line only."""
    starred = {(True, False): [_ONE_STAR], (False, True): [_TWO_STARS]}
    bounded = bool(np.isfinite(get_support_min(X))), bool(np.isfinite(get_support_max(X)))
    return check_implications(
        _TABLE_2_IMPLICATIONS + starred.get(bounded, []), _check_aging_classes(X)
    )


@define_statement("table-2-without-stars")
def table_2_without_stars(X: Distribution) -> Conclusion:
    """DLR implies DHR and IRHR on any support, which the paper denies."""
    return check_implications([_ONE_STAR, _TWO_STARS], _check_aging_classes(X))


@define_statement("equations-2.3-2.4")
def equations_2_3_and_2_4(X: Distribution, Y: Distribution) -> Conclusion:
    """X lies between its left-skewed and right-skewed versions in the lr order."""
    require_hypotheses(
        {
            "the supports overlap": get_support_min(X) < get_support_max(Y)
            and get_support_min(Y) < get_support_max(X)
        }
    )
    clauses = {
        "X_L <=lr X": is_smaller(left_skewed(X, Y), X, "lr"),
        "X <=lr X_R": is_smaller(X, right_skewed(X, Y), "lr"),
    }
    return check_conclusions(clauses)
