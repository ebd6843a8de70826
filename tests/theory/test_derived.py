"""Derived distributions compared with the equivalent parametric families."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from rocdist import theory

PROBABILITIES = np.array([1e-7, 1e-3, 0.1, 0.5, 0.77, 0.999])
norm, expon, uniform = stats.norm(), stats.expon(), stats.uniform()

CLOSED_FORM_CASES = {
    "tilted normal": (lambda: theory.weighted(norm, np.exp), stats.norm(1)),
    "scalar weight function": (lambda: theory.weighted(norm, math.exp), stats.norm(1)),
    "constant weight": (lambda: theory.weighted(stats.cauchy(), lambda t: 2), stats.cauchy()),
    "indicator": (lambda: theory.weighted(norm, lambda t: t > 1), stats.truncnorm(1, np.inf)),
    "weight with a pole": (lambda: theory.weighted(expon, lambda t: t**-0.5), stats.gamma(0.5)),
    "underflowing weight": (
        lambda: theory.weighted(norm, lambda t: np.exp(-7.5 * t**2)),
        stats.norm(0, 0.25),
    ),
    "biased gamma": (
        lambda: theory.length_biased(stats.gamma(0.1, scale=1e-6)),
        stats.gamma(1.1, scale=1e-6),
    ),
    "biased pareto": (lambda: theory.length_biased(stats.pareto(1.5)), stats.pareto(0.5)),
    "biased arcsine": (lambda: theory.length_biased(stats.arcsine()), stats.beta(1.5, 0.5)),
    "equilibrium expon": (
        lambda: theory.equilibrium(stats.expon(scale=1e6)),
        stats.expon(scale=1e6),
    ),
    "equilibrium lomax": (lambda: theory.equilibrium(stats.lomax(1.2)), stats.lomax(0.2)),
    "equilibrium uniform": (lambda: theory.equilibrium(uniform), stats.beta(1, 2)),
    "equilibrium with support above 0": (
        lambda: theory.equilibrium(stats.uniform(3, 2)),
        stats.trapezoid(0, 0.6, scale=5),
    ),
    "left normal": (lambda: theory.left_skewed(norm, stats.norm(0, 0.5)), stats.skewnorm(-2)),
    "right normal": (lambda: theory.right_skewed(norm, stats.norm(0, 0.25)), stats.skewnorm(4)),
    "left with narrower support": (
        lambda: theory.left_skewed(stats.uniform(0, 3), uniform),
        stats.beta(1, 2),
    ),
    "distorted": (lambda: theory.distort(expon, lambda u: u**3), stats.exponweib(3, 1)),
    "distorted by OD": (
        lambda: theory.distort(norm, theory.od_distortion(norm, stats.logistic())),
        stats.logistic(),
    ),
    "V": (lambda: theory.relative_variable(expon, stats.expon(0, 2), "V"), stats.beta(1, 0.5)),
    "S": (lambda: theory.relative_variable(expon, stats.expon(0, 2), "S"), stats.beta(0.5, 1)),
    "W": (lambda: theory.relative_variable(expon, stats.expon(0, 2), "W"), stats.beta(1, 2)),
    "T": (lambda: theory.relative_variable(expon, stats.expon(0, 2), "T"), stats.beta(2, 1)),
    "V^e": (lambda: theory.relative_equilibrium(expon, stats.expon(0, 2), "V"), stats.beta(1, 1.5)),
    "S^e with an atom": (
        lambda: theory.relative_equilibrium(uniform, stats.uniform(0, 2), "S"),
        stats.beta(1, 2),
    ),
    "nested": (
        lambda: theory.length_biased(
            theory.equilibrium(theory.left_skewed(theory.equilibrium(expon), expon))
        ),
        stats.gamma(2, scale=0.5),
    ),
}


@pytest.mark.parametrize("name", CLOSED_FORM_CASES)
def test_derived_distribution_matches_parametric_family(name):
    derive, expected = CLOSED_FORM_CASES[name]
    derived, t = derive(), expected.ppf(PROBABILITIES)
    assert_allclose(derived.support(), expected.support(), atol=1e-14)
    assert_allclose(derived.pdf(t), expected.pdf(t), rtol=1e-7)
    assert_allclose(derived.cdf(t), PROBABILITIES, atol=1e-9)
    assert_allclose(derived.sf(t), 1 - PROBABILITIES, atol=1e-9)
    assert_allclose(derived.ppf(PROBABILITIES), t, rtol=1e-7, atol=1e-10)
    assert_allclose(derived.isf(1 - PROBABILITIES[1:]), t[1:], rtol=1e-7, atol=1e-10)
    assert_allclose(derived.mean(), expected.mean(), rtol=1e-8, atol=1e-12)
    for order in theory.ORDERS:
        assert theory.is_smaller(derived, expected, order)
        assert theory.is_smaller(expected, derived, order)


def test_derived_distributions_retain_relative_precision_in_extreme_tails():
    maximum, t = theory.right_skewed(norm, norm), np.array([5.0, 15, 25])
    assert_allclose(maximum.logcdf(-t), 2 * special.log_ndtr(-t), rtol=1e-11)
    assert_allclose(maximum.sf(t), special.ndtr(-t) * (1 + special.ndtr(t)), rtol=1e-9)
    assert_allclose(theory.equilibrium(expon).isf(1e-200), 200 * np.log(10), rtol=1e-11)


def test_cdf_pdf_and_ppf_return_limits_at_and_beyond_support_endpoints():
    X = theory.equilibrium(uniform)
    t = [-np.inf, -1, 0, 1, 2, np.inf, np.nan]
    assert_allclose(X.cdf(t), [0, 0, 0, 1, 1, 1, np.nan])
    assert_allclose(X.pdf(t), [0, 0, 2, 0, 0, 0, np.nan])
    assert_allclose(X.ppf([0, 1]), [0, 1])


def test_length_biased_density_is_zero_at_removable_singularity():
    assert theory.length_biased(stats.gamma(0.5)).pdf(0) == pytest.approx(0)


def test_derived_distribution_is_picklable():
    X = theory.length_biased(theory.equilibrium(theory.left_skewed(expon, expon)))
    assert pickle.loads(pickle.dumps(X)).mean() == pytest.approx(1)


def test_distribution_derived_from_scalar_callable_is_picklable():
    for X in theory.weighted(stats.gamma(2), math.sqrt), theory.distort(stats.expon(), math.sqrt):
        assert pickle.loads(pickle.dumps(X)).cdf(1) == X.cdf(1)
    assert theory.length_biased(stats.expon()).expect(math.sqrt) == pytest.approx(math.gamma(2.5))


def test_nested_derivation_has_accurate_mean_for_lognormal_tail():
    # The maximum of two standard lognormals has E X^k = 2 exp(k^2 / 2) Phi(k / sqrt(2)).
    first_moment, second_moment = (
        2 * math.exp(k * k / 2) * special.ndtr(k / math.sqrt(2)) for k in (1, 2)
    )
    X = theory.distort(stats.lognorm(1), np.square)
    assert X.mean() == pytest.approx(first_moment, rel=1e-8)
    assert theory.length_biased(X).mean() == pytest.approx(second_moment / first_moment, rel=1e-5)
    assert theory.equilibrium(X).mean() == pytest.approx(second_moment / first_moment / 2, rel=1e-5)


def test_random_variable_is_accurate_when_scipy_tail_quantiles_fail():
    rice = stats.make_distribution(stats.rice)(b=1.0)
    assert theory.as_distribution(rice).mean() == pytest.approx(stats.rice(1).mean(), rel=1e-10)
    half_normal = stats.truncate(stats.Normal(), lb=0)
    assert theory.gini(half_normal) == pytest.approx(math.sqrt(2) - 1, rel=1e-10)


def test_length_biased_moments_hazards_and_variates_match_gamma():
    X = theory.length_biased(expon)
    assert (X.var(), X.std()) == pytest.approx((2, np.sqrt(2)))
    assert X.expect(np.log) == pytest.approx(special.digamma(2))
    assert X.hazard(3) == pytest.approx(3 / 4)
    assert X.reversed_hazard(3) == pytest.approx(3 / (np.exp(3) - 4))
    assert stats.kstest(X.rvs(2000, random_state=1), stats.gamma(2).cdf).pvalue > 0.001


def test_weighted_cdf_is_accurate_with_100_discontinuities():
    X = theory.weighted(uniform, lambda t: np.floor(100 * t) % 3)
    masses = np.cumsum(np.arange(100) % 3)
    assert_allclose(X.cdf(np.arange(1, 101) / 100), masses / masses[-1], atol=1e-10)


def test_relative_variable_mean_and_orders_account_for_atom():
    V = theory.relative_variable(uniform, stats.uniform(0, 2), "V")
    assert (V.cdf(0.999), V.ppf(0.6), V.mean()) == pytest.approx((0.4995, 1, 0.75))
    assert theory.length_biased(V).cdf(0.5) == pytest.approx(1 / 12)
    for order in theory.ORDERS:
        assert theory.is_smaller(uniform, V, order)
        assert not theory.is_smaller(V, uniform, order)


def test_relative_variable_is_degenerate_for_disjoint_supports():
    V = theory.relative_variable(uniform, stats.uniform(2, 1), "V")
    assert (V.support(), V.mean()) == ((1, 1), pytest.approx(1))
    assert theory.equilibrium(V).cdf(0.3) == pytest.approx(0.3)


def test_left_skewing_40_times_gives_minimum_of_41_exponentials():
    X, Y = theory.as_distribution(expon), expon
    for _ in range(40):
        Y = theory.left_skewed(X, Y)
    assert Y.mean() == pytest.approx(1 / 41, rel=1e-10)
