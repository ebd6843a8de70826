"""Identities that hold for every pair of distributions, on seeded random pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from rocdist import theory

U = np.linspace(0.01, 0.99, 25)


def make_random_pair(seed):
    """Return two random distributions with a common scale unit.

    For odd `seed` they have the same family and shape, so many pairs are stochastically ordered.
    """
    rng = np.random.default_rng(seed)
    unit = 10 ** rng.uniform(-6, 6)

    def draw_family():
        name = rng.choice(["gamma", "weibull_min", "lognorm", "lomax", "fisk", "t", "powerlaw"])
        return getattr(stats, name), np.exp(rng.uniform(-1, 1.5))

    first_family = draw_family()
    (f, a), (g, b) = first_family, first_family if seed % 2 else draw_family()
    shift, scale_increment = rng.choice([0, 1], 2) * rng.uniform(0, 2, 2)
    pair = f(a, scale=unit), g(b, loc=shift * unit, scale=(1 + scale_increment) * unit)
    return map(theory.as_distribution, pair)


@pytest.mark.parametrize("seed", range(40))
def test_roc_and_od_satisfy_dual_inverse_and_area_identities(seed):
    X, Y = make_random_pair(seed)
    roc, od = theory.roc_distortion(X, Y), theory.od_distortion(X, Y)
    assert_allclose(roc.dual().dual()(U), roc(U), atol=1e-12)
    assert_allclose(roc.dual()(U), 1 - roc(1 - U), atol=1e-10)
    assert_allclose(roc(U) + od(1 - U), 1, atol=1e-10)
    assert roc.area + od.area == pytest.approx(1, abs=1e-10)
    assert roc.area + roc.inverse().area == pytest.approx(1, abs=1e-9)
    assert (roc.relative()(U) <= U + 1e-12).all()


@pytest.mark.parametrize("seed", range(60))
def test_stochastic_orders_satisfy_table_1_implications(seed):
    X, Y = make_random_pair(seed)
    st, hr, rhr, lr = (bool(theory.is_smaller(X, Y, order)) for order in theory.ORDERS)
    assert lr <= hr <= st
    assert lr <= rhr <= st


@pytest.mark.parametrize("seed", range(20))
def test_left_skewing_decreases_and_right_skewing_increases_in_every_order(seed):
    X, Y = make_random_pair(seed)
    left = theory.left_skewed(X, Y)
    for order in theory.ORDERS:
        assert theory.is_smaller(left, X, order)
        assert theory.is_smaller(Y, theory.right_skewed(Y, X), order)
    assert_allclose(left.cdf(left.ppf(U)), U, atol=1e-10)
