"""Stochastic orders and aging classes for distributions with analytically known results."""

import numpy as np
import pytest
from scipy import stats

from rocdist import theory

ALL_ORDERS = "st hr rhr lr"
norm, uniform = stats.norm, stats.uniform


def make_histogram(*heights):
    return stats.rv_histogram((heights, np.linspace(0, 1, len(heights) + 1)))


ORDER_CASES = {
    "shift": (norm(0, 1), norm(1, 1), ALL_ORDERS),
    "equal": (stats.t(3), stats.t(3), ALL_ORDERS),
    "larger variance": (norm(0, 1), norm(1, 2), ""),
    "crossing at 1e-89": (norm(0, 1), norm(1, 1.05), ""),
    "crossing in the upper tail": (norm(0, 1.05), norm(1, 1), ""),
    "small negative shift": (norm(1e-6, 1), norm(0, 1), ""),
    "large shift": (norm(0, 1), norm(200, 1), ALL_ORDERS),
    "large shift, reversed": (norm(200, 1), norm(0, 1), ""),
    "small scale and large location": (norm(1e6, 1e-3), norm(1e6 + 1e-3, 1e-3), ALL_ORDERS),
    "tiny scale": (stats.gamma(2, scale=1e-6), stats.gamma(3, scale=1e-6), ALL_ORDERS),
    "scale ratio 1e12": (stats.expon(scale=1e-6), stats.expon(scale=1e6), ALL_ORDERS),
    "cauchy shift": (stats.cauchy(0), stats.cauchy(1), "st"),
    "laplace shift": (stats.laplace(0), stats.laplace(1), ALL_ORDERS),
    "noisy survival function": (stats.fisk(3), stats.fisk(3, scale=2), ALL_ORDERS),
    "infinite means": (stats.pareto(0.7), stats.pareto(0.3), ALL_ORDERS),
    "singular": (stats.beta(0.2, 0.2), stats.beta(0.3, 0.2), ALL_ORDERS),
    "disjoint": (uniform(0, 1), uniform(2, 1), ALL_ORDERS),
    "disjoint, reversed": (uniform(2, 1), uniform(0, 1), ""),
    "wider support": (uniform(0, 1), uniform(0, 2), ALL_ORDERS),
    "narrower support": (uniform(0, 2), uniform(0, 1), ""),
    "nested support": (uniform(0, 3), uniform(1, 1), ""),
    "endpoints that differ by rounding": (uniform(0, 0.1 + 0.2), uniform(0, 0.3), ALL_ORDERS),
    "truncated in extreme tail": (stats.expon(), stats.truncexpon(900), ""),
    "st alone": (uniform(), make_histogram(0.8, 0.6, 1.5, 1.1), "st"),
    "hr": (uniform(), make_histogram(0.9, 0.6, 1.5), "st hr"),
    "rhr": (uniform(), make_histogram(0.5, 1.4, 1.1), "st rhr"),
    "all but lr": (uniform(), make_histogram(0.4, 1.1, 0.9, 1.6), "st hr rhr"),
    "disconnected support": (uniform(), make_histogram(1, 0, 5), "st hr"),
    "empty last bin": (uniform(), make_histogram(1, 1, 0), ""),
    "empty outer bins": (make_histogram(0, 1, 1, 0), uniform(0.25, 0.5), ALL_ORDERS),
    "empty outer bins, reversed": (uniform(0.25, 0.5), make_histogram(0, 1, 1, 0), ALL_ORDERS),
    "truncated by a distortion": (
        theory.distort(uniform(), lambda u: np.minimum(2 * u, 1)),
        uniform(0, 0.5),
        ALL_ORDERS,
    ),
    "scipy random variables": (stats.Normal(), stats.Normal(mu=1), ALL_ORDERS),
}


@pytest.mark.parametrize("name", ORDER_CASES)
def test_is_smaller_matches_known_orders(name):
    X, Y, expected = ORDER_CASES[name]
    X, Y = theory.as_distribution(X), theory.as_distribution(Y)
    checks = {order: theory.is_smaller(X, Y, order) for order in theory.ORDERS}
    assert [order for order in checks if checks[order]] == expected.split()
    assert all((check.witness is None) == check.holds for check in checks.values())


def test_relative_variable_underflowing_to_zero_is_not_larger_than_uniform():
    V = theory.relative_variable(norm(0), norm(-60), "V")
    for order in theory.ORDERS:
        assert not theory.is_smaller(uniform(), V, order)


def test_unbounded_densities_give_no_spurious_order_violation():
    V = theory.relative_variable(stats.beta(2, 0.2), stats.beta(3, 0.2), "V")
    for order in theory.ORDERS:
        assert theory.is_smaller(uniform(), V, order)


@pytest.mark.parametrize("Y", [norm(1, 2), norm(1, 1.05), stats.cauchy(3)])
def test_order_counterexamples_are_confirmed_by_scipy(Y):
    X = norm(0, 1)
    st, hr, rhr, lr = (theory.is_smaller(X, Y, order) for order in theory.ORDERS)
    assert X.logcdf(st.witness) < Y.logcdf(st.witness)
    t = hr.witness
    assert X.logpdf(t) - X.logsf(t) < Y.logpdf(t) - Y.logsf(t)
    t = rhr.witness
    assert X.logpdf(t) - X.logcdf(t) > Y.logpdf(t) - Y.logcdf(t)
    t = np.array([lr.earlier, lr.witness])
    assert np.diff(t) > 0 > np.diff(Y.logpdf(t) - X.logpdf(t))


AGING_CASES = {
    "normal": (norm(), "IHR DRHR ILR"),
    "exponential": (stats.expon(scale=1e-6), "IHR DHR DRHR ILR DLR DD"),
    "shifted exponential": (stats.expon(1e6), "IHR DHR DRHR ILR DLR DD"),
    "uniform": (uniform(3, 0.7), "IHR DRHR ILR DLR ID DD"),
    "lomax": (stats.lomax(2), "DHR DRHR DLR DD"),
    "pareto": (stats.pareto(0.5, scale=1e6), "DHR DRHR DLR DD"),
    "reversed weibull": (stats.weibull_max(0.5), "IHR IRHR DLR ID"),
    "reversed exponential": (stats.weibull_max(1), "IHR IRHR DRHR ILR DLR ID"),
    "arcsine": (stats.beta(0.5, 0.5), "DLR"),
    "gamma just above 1": (stats.gamma(1.001), "IHR DRHR ILR"),
    "gamma just below 1": (stats.gamma(0.999), "DHR DRHR DLR DD"),
    "lognormal": (stats.lognorm(1), "DRHR"),
    "lognormal with hazard mode in the upper tail": (stats.lognorm(0.1), "DRHR"),
    "laplace": (stats.laplace(), "IHR DRHR ILR"),
    "triangular": (stats.triang(0.3), "IHR DRHR ILR"),
    "cauchy": (stats.cauchy(), ""),
    "increasing histogram": (make_histogram(1, 2, 3), "IHR ID"),
    "disconnected support": (make_histogram(1, 0, 1), ""),
    "piecewise linear distortion": (
        theory.distort(uniform(), lambda u: np.minimum(1.5 * u, 0.5 + u / 2)),
        "DRHR DD",
    ),
    "mixture": (stats.Mixture([stats.Normal(), stats.Normal(mu=5)]), ""),
}


@pytest.mark.parametrize("name", AGING_CASES)
def test_has_aging_matches_known_classes(name):
    X, expected = AGING_CASES[name]
    X = theory.as_distribution(X)
    assert [
        aging for aging in theory.AGING_CLASSES if theory.has_aging(X, aging)
    ] == expected.split()


def test_aging_counterexample_is_confirmed_by_scipy():
    X = stats.lognorm(1)
    check = theory.has_aging(X, "IHR")
    t = np.array([check.earlier, check.witness])
    assert np.diff(t) > 0 > np.diff(X.pdf(t) / X.sf(t))


def test_exponential_equilibrium_has_constant_hazard():
    X = theory.equilibrium(theory.equilibrium(stats.expon()))
    assert theory.has_aging(X, "IHR")
    assert theory.has_aging(X, "DHR")
