"""ROC curves, Lorenz curves and Gini indices compared with their closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from rocdist import theory

U = np.concatenate([[0, 1e-12, 1e-6], np.linspace(0.01, 0.99, 50), [1 - 1e-6, 1]])
parametrize_scale = pytest.mark.parametrize("scale", [1e-6, 1, 1e6])


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-10)


def integrate_function(function, low=0, high=1):
    return integrate.quad(function, low, high, epsabs=1e-12, epsrel=1e-12)[0]


@parametrize_scale
@pytest.mark.parametrize(("mean", "sd"), [(1, 1), (0, 3), (-2, 0.2), (9, 1), (0.5, 1e-3)])
def test_normal_pair_matches_binormal_closed_form(mean, sd, scale):
    X, Y = stats.norm(0, scale), stats.norm(mean * scale, sd * scale)
    curve = theory.roc_distortion(X, Y)
    assert_close(curve(U), special.ndtr((mean + special.ndtri(U)) / sd))
    assert_close(curve.area, special.ndtr(mean / np.hypot(1, sd)))
    assert_close(theory.od_distortion(X, Y)(U), special.ndtr((special.ndtri(U) - mean) / sd))
    t = X.isf(0.3)
    assert curve.derivative(0.3) == pytest.approx(Y.pdf(t) / X.pdf(t), rel=1e-9)


@parametrize_scale
@pytest.mark.parametrize("theta", [0.05, 0.5, 4])
@pytest.mark.parametrize(
    "make_pair",
    [
        lambda theta, s: (stats.expon(scale=s), stats.expon(scale=s / theta)),
        lambda theta, s: (stats.weibull_min(0.5, 0, s), stats.weibull_min(0.5, 0, s / theta**2)),
        lambda theta, s: (stats.pareto(2, scale=s), stats.pareto(2 * theta, scale=s)),
    ],
    ids=["exponential", "weibull", "pareto"],
)
def test_proportional_hazards_roc_is_power_function(make_pair, theta, scale):
    curve = theory.roc_distortion(*make_pair(theta, scale))
    assert_close(curve(U), U**theta)
    assert_close(curve.area, 1 / (1 + theta))
    assert_close(curve.relative()(U), U ** (1 + theta))
    assert_close(curve.partial_area(0, 0.2), 0.2 ** (1 + theta) / (1 + theta))
    assert_close(curve.inverse()(U), U ** (1 / theta))


@pytest.mark.parametrize("alpha", [1 / 3, 1 / 2, 1, 2])
def test_exponential_weibull_roc_matches_example_3_1(alpha):
    X, Y, u = stats.expon(), stats.weibull_min(alpha), U[1:-1]
    assert_close(theory.roc_distortion(X, Y)(u), np.exp(-((-np.log(u)) ** alpha)))
    area = integrate_function(lambda t: np.exp(-t - t**alpha), 0, np.inf)
    assert_close(
        [theory.roc_distortion(X, Y).area, theory.od_distortion(X, Y).area], [area, 1 - area]
    )


@pytest.mark.parametrize("beta", [1 / 4, 1 / 2, 1, 3 / 2])
def test_roc_with_infinite_means_matches_example_3_2(beta):
    def evaluate_equation_3_9(u):
        return u / (u + (1 - u ** (1 / beta)) ** beta)

    X, Y, area = stats.lomax(beta), stats.fisk(beta), integrate_function(evaluate_equation_3_9)
    assert_close(theory.roc_distortion(X, Y)(U), evaluate_equation_3_9(U))
    assert_close(
        [theory.roc_distortion(X, Y).area, theory.od_distortion(X, Y).area], [area, 1 - area]
    )


@parametrize_scale
@pytest.mark.parametrize("sigma", [0.01, 1, 4])
def test_lognormal_lorenz_and_gini_match_closed_forms(sigma, scale):
    X = stats.lognorm(sigma, scale=scale)
    assert_close(theory.lorenz(X)(U), special.ndtr(special.ndtri(U) - sigma))
    assert_close(theory.gini(X), special.erf(sigma / 2))


@parametrize_scale
@pytest.mark.parametrize("shape", [0.02, 2, 300])
def test_gamma_lorenz_and_gini_match_closed_forms(shape, scale):
    X = stats.gamma(shape, scale=scale)
    assert_close(theory.lorenz(X)(U), special.gammainc(shape + 1, special.gammaincinv(shape, U)))
    assert_close(theory.gini(X), special.beta(shape + 0.5, 0.5) / np.pi)


@parametrize_scale
@pytest.mark.parametrize("shape", [1.01, 1.5, 20])
def test_pareto_lorenz_and_gini_match_closed_forms(shape, scale):
    X = stats.pareto(shape, scale=scale)
    assert_close(theory.lorenz(X)(U), 1 - (1 - U) ** (1 - 1 / shape))
    assert_close(theory.gini(X), 1 / (2 * shape - 1))


def test_gini_and_equilibrium_are_accurate_for_heavy_tailed_fisk():
    X = stats.fisk(1.04)
    assert_close(theory.gini(X), 1 / 1.04)
    assert_close(theory.equilibrium(X).pdf(0), 1 / X.mean())


def test_weighted_lorenz_accepts_negative_support():
    assert_close(theory.lorenz(stats.norm(), np.exp)(U), special.ndtr(special.ndtri(U) - 1))


def test_auc_near_zero_retains_relative_precision():
    area = theory.roc_distortion(stats.norm(), stats.norm(-8)).area
    assert area == pytest.approx(special.ndtr(-8 / np.sqrt(2)), rel=1e-9, abs=0)


def test_roc_has_jumps_when_supports_differ():
    wider_support = theory.roc_distortion(stats.uniform(0, 1), stats.uniform(0, 2))
    assert_close([wider_support(0), wider_support.area, wider_support.dual()(1)], [0.5, 0.75, 1])
    x, y = wider_support.points()
    assert_close(y[x == 0].max(), 0.5)
    disjoint = theory.roc_distortion(stats.uniform(0, 1), stats.uniform(2, 1))
    assert_close(
        [disjoint(0), disjoint.area, disjoint.inverse()(0.99), disjoint.inverse().area],
        [1, 1, 0, 0],
    )


def test_disconnected_control_support_gives_right_continuous_jump():
    X, Y = stats.rv_histogram(([1, 0, 1], [0, 1, 2, 3])), stats.uniform(0, 3)
    for curve in theory.roc_distortion(X, Y), theory.od_distortion(X, Y):
        assert_close([curve(0.5), curve(0.5 - 1e-11), curve.area], [2 / 3, 1 / 3, 0.5])


def test_scipy_random_variables_and_mixtures_match_closed_forms():
    mixture = stats.Mixture([stats.Normal(mu=1), stats.Normal(mu=5)], weights=[0.3, 0.7])
    expected = np.dot([0.3, 0.7], special.ndtr(np.array([1, 5]) / np.sqrt(2)))
    assert_close(theory.roc_distortion(stats.Normal(), mixture).area, expected)
    assert_close(theory.od_distortion(mixture, stats.norm()).area, expected)
    assert_close(theory.gini(3 * stats.make_distribution(stats.gamma)(a=2)), 3 / 8)
    assert_close(theory.gini(stats.exp(stats.Normal())), special.erf(0.5))


def test_density_only_scipy_subclass_matches_closed_forms():
    class Rayleigh(stats.rv_continuous):
        def _pdf(self, t):
            return 2 * t * np.exp(-(t**2))

    X = Rayleigh(a=0)(scale=1e6)
    assert_close(theory.roc_distortion(X, stats.weibull_min(2, scale=2e6))(U), U**0.25)
    assert_close(theory.gini(X), 1 - 2**-0.5)
