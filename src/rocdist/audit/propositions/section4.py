"""Section 4: stochastic orders and aging, characterized by the curves and relative variables."""

import numpy as np

from rocdist.audit.propositions.logic import (
    Clauses,
    Conclusion,
    check_conclusions,
    check_equivalences,
    check_greater_equal,
    define_statement,
    require_any_hypothesis,
    require_hypotheses,
)
from rocdist.audit.propositions.terms import (
    EVALUATION_GRID,
    has_lower_half_line_support,
    is_support_max_at_most,
    require_curve_assumptions,
)
from rocdist.theory import (
    Check,
    Distortion,
    Distribution,
    distort,
    has_aging,
    is_smaller,
    relative_variable,
)
from rocdist.theory import od_distortion as od
from rocdist.theory import roc_distortion as roc
from rocdist.theory.checks import ErrorBounds, Order, check_monotonicity, check_upper_bound
from rocdist.theory.distribution import Uniform
from rocdist.theory.logits import Array

_UNIFORM = Uniform()
_CURVE_TOLERANCE = 1e-9  # The maximum absolute error of a computed point of a curve.


def _build_relative_v(X: Distribution, Y: Distribution) -> Distribution:
    return relative_variable(X, Y, "V")


def _check_order_clauses(X: Distribution, Y: Distribution, order: Order) -> Clauses:
    """Check parts (i) to (iii) of Propositions 4.1 to 4.4 for `order`."""
    return {
        f"X <={order} Y": is_smaller(X, Y, order),
        f"U <={order} V": is_smaller(_UNIFORM, _build_relative_v(X, Y), order),
        f"W <={order} U": is_smaller(relative_variable(X, Y, "W"), _UNIFORM, order),
    }


def _check_curve_below(u: Array, a: Array, b: Array) -> Check:
    return check_upper_bound(
        u, ErrorBounds(a - _CURVE_TOLERANCE, a), ErrorBounds(b, b), "the curve crosses the diagonal"
    )


def _check_monotone_ratio(
    u: Array, numerator: Array, denominator: Array, *, increasing: bool
) -> Check:
    u, numerator, denominator = (
        values[denominator > 2 * _CURVE_TOLERANCE] for values in (u, numerator, denominator)
    )
    ratio = ErrorBounds(
        (numerator - _CURVE_TOLERANCE) / (denominator + _CURVE_TOLERANCE),
        (numerator + _CURVE_TOLERANCE) / (denominator - _CURVE_TOLERANCE),
    )
    return check_monotonicity(
        u, ratio, "the ratio", increasing=increasing, log_tail_mass=np.log(denominator)
    )


@define_statement("proposition-4.1", require_curve_assumptions)
def proposition_4_1(X: Distribution, Y: Distribution) -> Conclusion:
    """X <=st Y iff U <=st V, iff W <=st U, iff OD(u) <= u, iff ROC(u) >= u."""
    (u, OD), (v, ROC) = od(X, Y).points(), roc(X, Y).points()
    curves = {
        "OD(u) <= u": _check_curve_below(u, OD, u),
        "ROC(u) >= u": _check_curve_below(v, v, ROC),
    }
    return check_equivalences({**_check_order_clauses(X, Y, "st"), **curves})


@define_statement("corollary-4.1")
def corollary_4_1(X: Distribution, Y: Distribution) -> Conclusion:
    """If X <=st Y, then Pr(Y > X) >= 1/2."""
    require_hypotheses({"X <=st Y": is_smaller(X, Y, "st")})
    probability = Y.expect(X.cdf)
    return check_conclusions(
        {f"Pr(Y > X) = {probability:.6f} >= 1/2": check_greater_equal(probability, 0.5)}
    )


@define_statement("proposition-4.2", require_curve_assumptions)
def proposition_4_2(X: Distribution, Y: Distribution) -> Conclusion:
    """X <=hr Y iff U <=hr V, iff W <=hr U, iff (1 - OD) / (1 - u) rises, iff ROC / u falls."""
    (u, OD), (v, ROC) = od(X, Y).points(), roc(X, Y).points()
    curves = {
        "(1 - OD) / (1 - u) increases": _check_monotone_ratio(u, 1 - OD, 1 - u, increasing=True),
        "ROC / u decreases": _check_monotone_ratio(v, ROC, v, increasing=False),
    }
    return check_equivalences({**_check_order_clauses(X, Y, "hr"), **curves})


@define_statement("proposition-4.3", require_curve_assumptions)
def proposition_4_3(X: Distribution, Y: Distribution) -> Conclusion:
    """X <=rhr Y iff U <=rhr V, iff W <=rhr U, iff OD / u rises, iff (1 - ROC) / (1 - u) falls."""
    (u, OD), (v, ROC) = od(X, Y).points(), roc(X, Y).points()
    curves = {
        "OD / u increases": _check_monotone_ratio(u, OD, u, increasing=True),
        "(1 - ROC) / (1 - u) decreases": _check_monotone_ratio(v, 1 - ROC, 1 - v, increasing=False),
    }
    return check_equivalences({**_check_order_clauses(X, Y, "rhr"), **curves})


@define_statement("proposition-4.4", require_curve_assumptions)
def proposition_4_4(X: Distribution, Y: Distribution) -> Conclusion:
    """X <=lr Y iff U <=lr V, iff W <=lr U, iff OD is convex, iff ROC is concave, iff V is ID."""
    curves = {
        "OD is convex": od(X, Y).is_convex(),
        "ROC is concave": roc(X, Y).is_concave(),
        # Table 4 takes V on all of [0, 1], where the density is 0 beyond the end of V's support.
        "V is ID": has_aging(_build_relative_v(X, Y), "ID") and is_support_max_at_most(X, Y),
    }
    return check_equivalences({**_check_order_clauses(X, Y, "lr"), **curves})


@define_statement("proposition-4.5", require_curve_assumptions)
def proposition_4_5(X: Distribution, Y: Distribution) -> Conclusion:
    """V is IHR if X <=lr Y, or if X is DHR and Y is IHR."""
    aging = has_aging(X, "DHR") and has_aging(Y, "IHR")
    require_any_hypothesis({"X <=lr Y": is_smaller(X, Y, "lr"), "X is DHR and Y is IHR": aging})
    return check_conclusions({"V is IHR": has_aging(_build_relative_v(X, Y), "IHR")})


@define_statement("proposition-4.6", require_curve_assumptions)
def proposition_4_6(X: Distribution, Y: Distribution) -> Conclusion:
    """V is DRHR if Y <=lr X, or if X is ID and Y is DRHR and both lie on lower half-lines."""
    require_hypotheses({"V has no atom, as Definition 2.2 asks": is_support_max_at_most(Y, X)})
    half_lines = has_lower_half_line_support(X) and has_lower_half_line_support(Y)
    aging = half_lines and has_aging(X, "ID") and has_aging(Y, "DRHR")
    require_any_hypothesis(
        {"Y <=lr X": is_smaller(Y, X, "lr"), "X is ID and Y is DRHR, on half-lines": aging}
    )
    return check_conclusions({"V is DRHR": has_aging(_build_relative_v(X, Y), "DRHR")})


def _check_relative_order(
    X1: Distribution, Y1: Distribution, X2: Distribution, Y2: Distribution, order: Order
) -> Conclusion:
    """Check that X2 <= X1 and Y1 <= Y2 imply V1 <= V2 in `order` (Propositions 4.7 to 4.9)."""
    require_hypotheses({f"X2 <={order} X1": is_smaller(X2, X1, order)})
    require_hypotheses({f"Y1 <={order} Y2": is_smaller(Y1, Y2, order)})
    return check_conclusions(
        {
            f"V1 <={order} V2": is_smaller(
                _build_relative_v(X1, Y1), _build_relative_v(X2, Y2), order
            )
        }
    )


@define_statement("proposition-4.7")
def proposition_4_7(
    X1: Distribution, Y1: Distribution, X2: Distribution, Y2: Distribution
) -> Conclusion:
    """If X2 <=st X1 and Y1 <=st Y2, then V1 <=st V2."""
    return _check_relative_order(X1, Y1, X2, Y2, "st")


@define_statement("corollary-4.2")
def corollary_4_2(X: Distribution, Y: Distribution, q1: Distortion, q2: Distortion) -> Conclusion:
    """If q1 is strictly increasing and q1(u) >= u >= q2(u), then V <=st V* of q1(F) and q2(G)."""
    (u, Q1), (v, Q2) = q1.points(), q2.points()
    require_hypotheses(
        {"q1 is strictly increasing": bool((np.diff(q1(EVALUATION_GRID)) > 0).all())}
    )
    require_hypotheses(
        {"q1(u) >= u": _check_curve_below(u, u, Q1), "u >= q2(u)": _check_curve_below(v, Q2, v)}
    )
    return check_conclusions(
        {
            "V <=st V*": is_smaller(
                _build_relative_v(X, Y), _build_relative_v(distort(X, q1), distort(Y, q2)), "st"
            )
        }
    )


@define_statement("proposition-4.8")
def proposition_4_8(
    X1: Distribution, Y1: Distribution, X2: Distribution, Y2: Distribution
) -> Conclusion:
    """If X2 <=hr X1 and Y1 <=hr Y2, with X1 DHR and Y1 IHR, then V1 <=hr V2."""
    require_curve_assumptions(X1, Y1, "X1 and Y1")
    require_curve_assumptions(X2, Y2, "X2 and Y2")
    require_hypotheses({"X1 is DHR": has_aging(X1, "DHR"), "Y1 is IHR": has_aging(Y1, "IHR")})
    return _check_relative_order(X1, Y1, X2, Y2, "hr")


@define_statement("proposition-4.9")
def proposition_4_9(
    X1: Distribution, Y1: Distribution, X2: Distribution, Y2: Distribution
) -> Conclusion:
    """If X2 <=rhr X1 and Y1 <=rhr Y2, with X2 IRHR and Y2 DRHR on half-lines, then V1 <=rhr V2."""
    require_curve_assumptions(X1, Y1, "X1 and Y1")
    require_hypotheses(
        {"X2 and Y2 lie on lower half-lines": all(map(has_lower_half_line_support, (X2, Y2)))}
    )
    require_hypotheses({"X2 is IRHR": has_aging(X2, "IRHR"), "Y2 is DRHR": has_aging(Y2, "DRHR")})
    return _check_relative_order(X1, Y1, X2, Y2, "rhr")


@define_statement("proposition-4.9-with-end-points")
def proposition_4_9_with_end_points(
    X1: Distribution, Y1: Distribution, X2: Distribution, Y2: Distribution
) -> Conclusion:
    """Proposition 4.9 holds if, in addition, Y2's support ends no later than X2's."""
    require_hypotheses({"Y2's support ends no later than X2's": is_support_max_at_most(Y2, X2)})
    return proposition_4_9.check_function(X1, Y1, X2, Y2)
