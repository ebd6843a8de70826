from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import ndtri

import rocdist
from rocdist.curves.binormal import BinormalCurve
from rocdist.curves.models import MarshallOlkin, ProportionalHazards

U = np.linspace(0, 1, 21)


def compute_exact_partial_auc(theta, u):
    """Evaluate the published Marshall-Olkin partial AUC in 80-digit arithmetic."""
    with localcontext(prec=80):
        theta, u = Decimal(theta), Decimal(u)
        return float(theta / (theta - 1) * (u - (1 + (theta - 1) * u).ln() / (theta - 1)))


@pytest.mark.parametrize("theta", [1e-18, 1e-3, 0.5, 0.9, 1 - 1e-8, 1 + 1e-12, 1.1, 1.11, 4, 1e15])
def test_marshall_olkin_partial_auc_matches_high_precision_formula(theta):
    curve = MarshallOlkin(theta)
    for u in 1e-6, 0.1, 0.7, 1:
        exact = compute_exact_partial_auc(theta, u)
        assert curve.partial_area(0, u) == pytest.approx(exact, rel=1e-13, abs=0)
        assert curve.relative()(u) == pytest.approx(
            exact / compute_exact_partial_auc(theta, 1), rel=1e-12
        )


@pytest.mark.parametrize("family", [ProportionalHazards, MarshallOlkin])
def test_from_area_reproduces_target_auc(family):
    for area in [1e-15, 1e-6, 0.5 - 1e-12, 0.5 + 2e-16, 1 - 1e-14, *np.linspace(0.001, 0.999, 999)]:
        assert family.from_area(area).area == pytest.approx(area, rel=1e-12, abs=0)
    assert family.from_area(0.5).theta == 1


@pytest.mark.parametrize(
    "curve", [ProportionalHazards(0.3), MarshallOlkin(5), BinormalCurve(1.2, 0.6)]
)
def test_model_curve_closed_forms_match_numerical_definitions(curve):
    assert curve.dual()(U) == pytest.approx(1 - curve(1 - U))
    assert curve.inverse()(curve(U)) == pytest.approx(U)
    assert curve.area == pytest.approx(quad(curve, 0, 1)[0])
    assert curve.partial_area(0.1, 0.4) == pytest.approx(quad(curve, 0.1, 0.4)[0])
    assert curve.relative()(0.3) == pytest.approx(quad(curve, 0, 0.3)[0] / curve.area)


@pytest.mark.parametrize("method", ["phr", "marshall_olkin"])
def test_model_curve_is_convex_for_auc_below_half(asah, method):
    curve = rocdist.roc(asah.poor, -asah.s100b, method)
    assert curve.area == pytest.approx(1 - 2159 / 2952)
    assert curve(0.5) < 0.5


@pytest.mark.parametrize("method", ["phr", "marshall_olkin"])
@pytest.mark.parametrize("scores", [[1, 2], [2, 1]])
def test_model_fit_rejects_perfect_separation(method, scores):
    with pytest.raises(ValueError, match="separates the classes"):
        rocdist.roc([0, 1], scores, method)


@pytest.mark.parametrize(
    "scores", [[1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1], [1, 2, 6, 3, 4, 5], [7] * 6]
)
def test_binormal_fit_rejects_unidentifiable_slope(scores):
    with pytest.raises(ValueError, match="No binormal curve"):
        rocdist.roc([0, 0, 0, 1, 1, 1], scores, "binormal")


def test_binormal_derivative_equals_likelihood_ratio():
    u = np.array([1e-9, 0.1, 0.5, 0.99999])
    assert BinormalCurve(3, 1).derivative(u) == pytest.approx(
        np.exp(-4.5 - 3 * ndtri(u)), abs=0, rel=1e-9
    )
