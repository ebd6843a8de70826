"""Section 3: the ROC and OD distortions, the Gini index and the relative variables."""

import numpy as np

from rocdist.audit.propositions.logic import (
    Clauses,
    Conclusion,
    check_conclusions,
    check_equality,
    define_statement,
    require_hypotheses,
)
from rocdist.audit.propositions.terms import (
    EVALUATION_GRID,
    check_table_column,
    is_support_max_at_most,
    require_curve_assumptions,
    require_income_distribution,
)
from rocdist.theory import (
    Distortion,
    Distribution,
    equilibrium,
    gini,
    length_biased,
    relative_variable,
)
from rocdist.theory import od_distortion as od
from rocdist.theory import roc_distortion as roc
from rocdist.theory.bisection import invert_monotone_function
from rocdist.theory.logits import Array, Function


@define_statement("definitions-3.1-3.2", require_curve_assumptions)
def definitions_3_1_and_3_2(X: Distribution, Y: Distribution) -> Conclusion:
    """For interval supports with one initial point, ROC and OD are continuous distortions."""
    # With a discontinuity in (0, 1), the identities below would fail at some quantiles of Y.
    t = Y.ppf(EVALUATION_GRID)
    t = t[(X.cdf(t) > 1e-6) & (X.sf(t) > 1e-6)]
    t = np.append(t, X.median())
    clauses = {
        "ROC is continuous at 0": check_equality(roc(X, Y)([0]), 0, points=[0]),
        "OD is continuous at 0": check_equality(od(X, Y)([0]), 0, points=[0]),
        "ROC(1 - F) = 1 - G": check_equality(roc(X, Y)(X.sf(t)), Y.sf(t), t),
        "OD(F) = G": check_equality(od(X, Y)(X.cdf(t)), Y.cdf(t), t),
    }
    return check_conclusions(clauses)


@define_statement("definitions-3.1-3.2-with-end-points", require_curve_assumptions)
def definitions_3_1_and_3_2_with_end_points(X: Distribution, Y: Distribution) -> Conclusion:
    """ROC and OD are continuous distortions if, in addition, Y's support ends no later than X's."""
    require_hypotheses({"Y's support ends no later than X's": is_support_max_at_most(Y, X)})
    return definitions_3_1_and_3_2.check_function(X, Y)


@define_statement("proposition-3.1", require_curve_assumptions)
def proposition_3_1(X: Distribution, Y: Distribution) -> Conclusion:
    """AUROC = Pr(Y > X) and AUOD = Pr(Y <= X), for independent X and Y."""
    # The areas integrate over X's quantiles, and the probabilities over Y's.
    clauses = {
        "AUROC = Pr(Y > X)": check_equality(roc(X, Y).area, Y.expect(X.cdf)),
        "AUOD = Pr(Y <= X)": check_equality(od(X, Y).area, Y.expect(X.sf)),
    }
    return check_conclusions(clauses)


@define_statement("equation-3.14")
def equation_3_14(X: Distribution) -> Conclusion:
    """Gini = 1 - 2 AUOD = 2 AUROC - 1, between X and its length-biased version."""
    require_income_distribution(X)
    # E|X - X'| / 2 = E[X (2 F(X) - 1)], which needs no Lorenz curve.
    gini_index, biased = X.expect(lambda t: t * (2 * X.cdf(t) - 1)) / X.mean(), length_biased(X)
    clauses = {
        "Gini = 1 - 2 AUOD": check_equality(gini_index, 1 - 2 * od(X, biased).area),
        "Gini = 2 AUROC - 1": check_equality(gini_index, 2 * roc(X, biased).area - 1),
    }
    return check_conclusions(clauses)


@define_statement("table-4", require_curve_assumptions)
def table_4(X: Distribution, Y: Distribution) -> Conclusion:
    """V, S, W and T have the ROC and OD curves and areas as their CDFs, quantiles and means."""

    def check_column(name: str, rank: Function, Z: Distribution, *printed: Distortion) -> Clauses:
        # The variable is rank(Z). Its CDF at u is the largest p whose quantile is at most u.
        def compute_quantiles(p: Array) -> Array:
            return rank(Z.ppf(p) if name in "VW" else Z.isf(p))

        return check_table_column(
            name,
            invert_monotone_function(compute_quantiles, EVALUATION_GRID, 1e-9, 1),
            compute_quantiles,
            Z.expect(rank),
            printed,
        )

    clauses = {
        **check_column("V", X.cdf, Y, od(X, Y), roc(X, Y), od(Y, X), roc(X, Y)),
        **check_column("S", X.sf, Y, roc(X, Y), od(X, Y), roc(Y, X), od(X, Y)),
        **check_column("W", Y.cdf, X, od(Y, X), roc(Y, X), od(X, Y), roc(Y, X)),
        **check_column("T", Y.sf, X, roc(Y, X), od(Y, X), roc(X, Y), od(Y, X)),
    }
    return check_conclusions(clauses)


@define_statement("proposition-3.2", require_curve_assumptions)
def proposition_3_2(X: Distribution, Y: Distribution) -> Conclusion:
    """E T = E V and E S = E W."""
    V, S, W, T = (relative_variable(X, Y, which).mean() for which in ("V", "S", "W", "T"))
    return check_conclusions({"E T = E V": check_equality(T, V), "E S = E W": check_equality(S, W)})


@define_statement("proposition-3.3")
def proposition_3_3(X: Distribution) -> Conclusion:
    """The Gini index is the AUOD between X's equilibrium version and X."""
    require_income_distribution(X)
    return check_conclusions({"Gini = AUOD": check_equality(gini(X), od(equilibrium(X), X).area)})
