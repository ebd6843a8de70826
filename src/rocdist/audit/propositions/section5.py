"""Section 5: the relative areas, the skewed variables and the equilibrium variables."""

import numpy as np

from rocdist.audit.propositions.logic import (
    Clauses,
    Conclusion,
    check_conclusions,
    check_equality,
    check_equivalences,
    check_greater_equal,
    define_statement,
    require_hypotheses,
)
from rocdist.audit.propositions.terms import (
    EVALUATION_GRID,
    check_table_column,
    is_support_max_at_most,
    require_curve_assumptions,
)
from rocdist.theory import (
    Distortion,
    Distribution,
    has_aging,
    is_smaller,
    left_skewed,
    relative_equilibrium,
    right_skewed,
)
from rocdist.theory import od_distortion as od
from rocdist.theory import roc_distortion as roc
from rocdist.theory.logits import Array
from rocdist.theory.relative import RelativeVariableName


def _compute_area_proportion(curve: Distortion, u: Array) -> Array:
    """Return the proportion of the area under `curve` over [0, `u`], computed from its inverse.

    The skewed variables integrate over X's quantiles, so this independent computation uses Y's.
    """
    inverse = curve.inverse()
    total_area = inverse.dual().area
    areas = [x * y - inverse.partial_area(0, y) for x, y in zip(u, curve(u), strict=True)]
    return np.array([area / total_area for area in areas])


def _check_relative_area(
    name: str, curve: Distortion, skewed_name: str, skewed: Distortion
) -> Conclusion:
    # Equality over [0, u] for every u gives it over every [u1, u2].
    clauses = {
        f"{name} = {skewed_name}": check_equality(
            _compute_area_proportion(curve, EVALUATION_GRID),
            skewed(EVALUATION_GRID),
            EVALUATION_GRID,
        ),
        f"{name} is convex": curve.relative().is_convex(),
    }
    return check_conclusions(clauses)


@define_statement("proposition-5.1", require_curve_assumptions)
def proposition_5_1(X: Distribution, Y: Distribution) -> Conclusion:
    """The relative AUROC is the ROC curve between X and its left-skewed version, and is convex."""
    return _check_relative_area("rAUROC", roc(X, Y), "ROC(X, X_L)", roc(X, left_skewed(X, Y)))


@define_statement("proposition-5.2", require_curve_assumptions)
def proposition_5_2(X: Distribution, Y: Distribution) -> Conclusion:
    """The relative AUOD is the OD curve between X and its right-skewed version, and is convex."""
    return _check_relative_area("rAUOD", od(X, Y), "OD(X, X_R)", od(X, right_skewed(X, Y)))


def _check_dual_relations(X: Distribution, Y: Distribution, *, tilde: bool) -> Conclusion:
    u, XL, XR = EVALUATION_GRID, left_skewed(X, Y), right_skewed(X, Y)
    rAUROC, rAUOD = roc(X, Y).relative(), od(X, Y).relative()
    last_curve, name = (rAUROC.dual(), "dual rAUROC") if tilde else (rAUROC, "rAUROC")
    clauses = {
        "dual rAUROC = OD(X, X_L)": check_equality(rAUROC.dual()(u), od(X, XL)(u), u),
        "OD(X, X_L) >= OD(X, X_R)": check_greater_equal(od(X, XL)(u), od(X, XR)(u), u),
        "OD(X, X_R) = rAUOD": check_equality(od(X, XR)(u), rAUOD(u), u),
        "dual rAUOD = ROC(X, X_R)": check_equality(rAUOD.dual()(u), roc(X, XR)(u), u),
        "ROC(X, X_R) >= ROC(X, X_L)": check_greater_equal(roc(X, XR)(u), roc(X, XL)(u), u),
        f"ROC(X, X_L) = {name}": check_equality(roc(X, XL)(u), last_curve(u), u),
    }
    return check_conclusions(clauses)


@define_statement("remark-5.1", require_curve_assumptions)
def remark_5_1(X: Distribution, Y: Distribution) -> Conclusion:
    """Dual rAUROC >= rAUOD, and dual rAUOD >= ROC(X, X_L) = dual rAUROC."""
    return _check_dual_relations(X, Y, tilde=True)


@define_statement("remark-5.1-as-meant", require_curve_assumptions)
def remark_5_1_as_meant(X: Distribution, Y: Distribution) -> Conclusion:
    """Dual rAUROC >= rAUOD, and dual rAUOD >= ROC(X, X_L) = rAUROC, with no tilde."""
    return _check_dual_relations(X, Y, tilde=False)


def _check_equilibrium_cdf(
    X: Distribution, Y: Distribution, letter: RelativeVariableName, name: str, cdf: Distortion
) -> Conclusion:
    values = relative_equilibrium(X, Y, letter).cdf(EVALUATION_GRID)
    return check_conclusions(
        {
            f"the CDF of {letter}^e is {name}": check_equality(
                values, cdf(EVALUATION_GRID), EVALUATION_GRID
            )
        }
    )


@define_statement("proposition-5.3", require_curve_assumptions)
def proposition_5_3(X: Distribution, Y: Distribution) -> Conclusion:
    """The CDF of V^e is the OD curve between X and X_L."""
    return _check_equilibrium_cdf(X, Y, "V", "OD(X, X_L)", od(X, left_skewed(X, Y)))


@define_statement("proposition-5.4", require_curve_assumptions)
def proposition_5_4(X: Distribution, Y: Distribution) -> Conclusion:
    """V^e is IHR iff X_L <=hr Y, and DHR iff Y <=hr X_L."""
    Ve, XL = relative_equilibrium(X, Y, "V"), left_skewed(X, Y)
    return check_equivalences(
        {"V^e is IHR": has_aging(Ve, "IHR"), "X_L <=hr Y": is_smaller(XL, Y, "hr")},
        {"V^e is DHR": has_aging(Ve, "DHR"), "Y <=hr X_L": is_smaller(Y, XL, "hr")},
    )


@define_statement("proposition-5.5", require_curve_assumptions)
def proposition_5_5(X: Distribution, Y: Distribution) -> Conclusion:
    """If X is DHR and Y is IHR, then V^e is ILR."""
    require_hypotheses({"X is DHR": has_aging(X, "DHR"), "Y is IHR": has_aging(Y, "IHR")})
    return check_conclusions({"V^e is ILR": has_aging(relative_equilibrium(X, Y, "V"), "ILR")})


@define_statement("proposition-5.6", require_curve_assumptions)
def proposition_5_6(X: Distribution, Y: Distribution) -> Conclusion:
    """The CDF of W^e is the OD curve between Y and Y_L."""
    return _check_equilibrium_cdf(X, Y, "W", "OD(Y, Y_L)", od(Y, left_skewed(Y, X)))


def _check_clauses_of_5_7(X: Distribution, Y: Distribution) -> tuple[Clauses, Clauses]:
    We, Ve = relative_equilibrium(X, Y, "W"), relative_equilibrium(X, Y, "V")
    return {"X <=hr Y": is_smaller(X, Y, "hr")}, {"W^e <=lr V^e": is_smaller(We, Ve, "lr")}


@define_statement("proposition-5.7", require_curve_assumptions)
def proposition_5_7(X: Distribution, Y: Distribution) -> Conclusion:
    """If X <=hr Y, then W^e <=lr V^e."""
    hazard_clause, equilibrium_clause = _check_clauses_of_5_7(X, Y)
    require_hypotheses(hazard_clause)
    return check_conclusions(equilibrium_clause)


@define_statement("converse-5.7", require_curve_assumptions)
def converse_5_7(X: Distribution, Y: Distribution) -> Conclusion:
    """If W^e <=lr V^e, then X <=hr Y, as the word "equivalent" before Proposition 5.7 says."""
    hazard_clause, equilibrium_clause = _check_clauses_of_5_7(X, Y)
    require_hypotheses(equilibrium_clause)
    return check_conclusions(hazard_clause)


@define_statement("proposition-5.8", require_curve_assumptions)
def proposition_5_8(X: Distribution, Y: Distribution) -> Conclusion:
    """The CDF of S^e is the ROC curve between X and X_R."""
    return _check_equilibrium_cdf(X, Y, "S", "ROC(X, X_R)", roc(X, right_skewed(X, Y)))


@define_statement("proposition-5.9", require_curve_assumptions)
def proposition_5_9(X: Distribution, Y: Distribution) -> Conclusion:
    """S^e is IHR iff Y <=rhr X_R, and DHR iff X_R <=rhr Y."""
    Se, XR = relative_equilibrium(X, Y, "S"), right_skewed(X, Y)
    return check_equivalences(
        {"S^e is IHR": has_aging(Se, "IHR"), "Y <=rhr X_R": is_smaller(Y, XR, "rhr")},
        {"S^e is DHR": has_aging(Se, "DHR"), "X_R <=rhr Y": is_smaller(XR, Y, "rhr")},
    )


@define_statement("proposition-5.9-with-end-points", require_curve_assumptions)
def proposition_5_9_with_end_points(X: Distribution, Y: Distribution) -> Conclusion:
    """Proposition 5.9 holds if, in addition, Y's support ends no later than X's."""
    require_hypotheses({"Y's support ends no later than X's": is_support_max_at_most(Y, X)})
    return proposition_5_9.check_function(X, Y)


@define_statement("proposition-5.10", require_curve_assumptions)
def proposition_5_10(X: Distribution, Y: Distribution) -> Conclusion:
    """The CDF of T^e is the ROC curve between Y and Y_R."""
    return _check_equilibrium_cdf(X, Y, "T", "ROC(Y, Y_R)", roc(Y, right_skewed(Y, X)))


@define_statement("table-5", require_curve_assumptions)
def table_5(X: Distribution, Y: Distribution) -> Conclusion:
    """V^e, S^e, W^e and T^e have the skewed variables' curves as CDFs, quantiles and means."""
    XL, XR, YL, YR = left_skewed(X, Y), right_skewed(X, Y), left_skewed(Y, X), right_skewed(Y, X)

    def check_column(letter: RelativeVariableName, *printed: Distortion) -> Clauses:
        Z = relative_equilibrium(X, Y, letter)
        return check_table_column(f"{letter}^e", Z.cdf(EVALUATION_GRID), Z.ppf, Z.mean(), printed)

    clauses = {
        **check_column("V", od(X, XL), roc(X, XL), od(XL, X), roc(X, XL)),
        **check_column("S", roc(X, XR), od(X, XR), roc(XR, X), od(X, XR)),
        **check_column("W", od(Y, YL), roc(Y, YL), od(YL, Y), roc(Y, YL)),
        **check_column("T", roc(Y, YR), od(Y, YR), roc(YR, Y), od(Y, YR)),
    }
    return check_conclusions(clauses)


def _compute_iterates(curve: Distortion, count: int) -> list[Distortion]:
    if count < 1:
        raise ValueError(f"count must be at least 1, but got {count}")
    return curve.iterates(count)


@define_statement("remark-5.2", require_curve_assumptions)
def remark_5_2(X: Distribution, Y: Distribution, count: int = 3) -> Conclusion:
    """Iterating the relative area gives the curves between X and its repeatedly skewed versions."""
    clauses, XL, XR, u = {}, Y, Y, EVALUATION_GRID
    iterates = zip(_compute_iterates(roc(X, Y), count), od(X, Y).iterates(count), strict=True)
    for n, (ROC, OD) in enumerate(iterates, start=1):
        XL, XR = left_skewed(X, XL), right_skewed(X, XR)
        clauses[f"ROC iterate {n} = ROC(X, X_L{n})"] = check_equality(ROC(u), roc(X, XL)(u), u)
        clauses[f"OD iterate {n} = OD(X, X_R{n})"] = check_equality(OD(u), od(X, XR)(u), u)
    return check_conclusions(clauses)


@define_statement("remark-5.2-limit", require_curve_assumptions)
def remark_5_2_limit(X: Distribution, Y: Distribution, count: int = 20) -> Conclusion:
    """Iterate k is E[(u - S)+^k] / E[(1 - S)^k] <= u^k, so the limit is a point mass at 1."""
    last_curve, u = _compute_iterates(roc(X, Y), count)[-1], np.array([0.5, 0.9]) ** (1 / count)

    def compute_moment(u: float) -> float:
        return Y.expect(lambda t: np.maximum(u - X.sf(t), 0) ** count)

    ratios = np.array([compute_moment(point) for point in u]) / compute_moment(1)
    clauses = {
        f"iterate {count} is the ratio of moments": check_equality(last_curve(u), ratios, u),
        f"iterate {count} is at most u^{count}": check_greater_equal(
            EVALUATION_GRID**count, last_curve(EVALUATION_GRID), EVALUATION_GRID
        ),
    }
    return check_conclusions(clauses)
