"""Input validation and error messages of `rocdist.theory`."""

import numpy as np
import pytest
from scipy import stats

from rocdist import theory

norm, expon = stats.norm(), stats.expon()
parametrize_finite_mean_functions = pytest.mark.parametrize(
    "function", [theory.lorenz, theory.gini, theory.equilibrium, theory.length_biased]
)


@pytest.mark.parametrize("X", [stats.poisson(3), stats.Binomial(n=5, p=0.3)])
@pytest.mark.parametrize(
    "call",
    [
        lambda X: theory.roc_distortion(norm, X),
        lambda X: theory.is_smaller(X, norm),
        lambda X: theory.left_skewed(norm, X),
        lambda X: theory.has_aging(X, "IHR"),
        theory.gini,
    ],
)
def test_discrete_distribution_is_rejected(call, X):
    with pytest.raises(ValueError, match="is discrete"):
        call(X)


@parametrize_finite_mean_functions
@pytest.mark.parametrize(
    "X", [stats.pareto(1), stats.lomax(0.5), stats.fisk(1), stats.levy(), stats.halfcauchy()]
)
def test_infinite_mean_is_rejected(function, X):
    with pytest.raises(ValueError, match=r"mean of .* is infinite"):
        function(X)


@parametrize_finite_mean_functions
@pytest.mark.parametrize("X", [stats.norm(100), stats.uniform(-0.001, 1)])
def test_negative_support_is_rejected(function, X):
    with pytest.raises(ValueError, match="negative values"):
        function(X)


def test_support_negative_by_rounding_error_is_accepted():
    X = stats.truncnorm(-0.7 / 0.3, np.inf, loc=0.7, scale=0.3)
    assert X.support()[0] < 0
    assert theory.length_biased(X).mean() == pytest.approx(X.moment(2) / X.mean())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.weighted(norm, lambda t: t), "weight is negative"),
        (lambda: theory.lorenz(expon, lambda t: 50 - t), "weight is negative"),
        (lambda: theory.weighted(norm, np.sqrt), "weight function returns NaN"),
        (lambda: theory.weighted(expon, lambda t: t < 0), "mean of the weight, which is 0"),
        (lambda: theory.weighted(expon, np.exp), "infinite"),
        (lambda: theory.weighted(expon, lambda t: 1 / t), "infinite"),
        (lambda: theory.weighted(norm, lambda t: 1 / abs(t - 0.3)), "infinite"),
        (lambda: theory.weighted(norm, 2), "must be callable"),
        (lambda: theory.left_skewed(stats.uniform(2, 1), stats.uniform()), r"> X\), which is 0"),
        (lambda: theory.right_skewed(norm, stats.norm(100)), "too extreme to integrate"),
        (lambda: theory.distort(norm, theory.Polygon([0, 0, 1], [0, 0.5, 1])), "at infinity"),
        (lambda: theory.is_smaller(norm, norm, "cx"), "st, hr, rhr, lr"),
        (lambda: theory.is_smaller(stats.norm(1e17), norm), "floating point"),
        (lambda: theory.has_aging(norm, "IFR"), "IHR, DHR"),
        (lambda: theory.relative_variable(norm, norm, "Z"), "'V', 'S', 'W' or 'T'"),
        (lambda: theory.gini([1, 2, 3]), "expected a continuous distribution"),
        (lambda: theory.gini(stats.gamma), r"requires shape parameters, as in gamma\(a\)"),
        (lambda: theory.gini(stats.gamma(-1)), "invalid parameters"),
        (lambda: theory.gini(stats.gamma([1, 2])), "one distribution at a time"),
        (lambda: theory.equilibrium(expon).ppf(2), r"\[0, 1\]"),
    ],
)
def test_invalid_argument_raises_descriptive_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
