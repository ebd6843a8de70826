"""Distortion operations on polygons and on subclasses that implement only `_evaluate`."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from rocdist.theory import Distortion, Polygon, as_distortion

U = np.linspace(0, 1, 41)
STEP_POLYGON = Polygon([0, 0, 0.3, 0.7, 0.7, 1, 1], [0, 0.1, 0.1, 0.3, 0.8, 0.9, 1])


class PowerDistortion(Distortion):
    def __init__(self, theta):
        self.theta = theta

    def _evaluate(self, u):
        return u**self.theta


def make_random_polygon(seed):
    steps = np.random.default_rng(seed).integers(0, 3, (2, 30))
    x, y = np.cumsum(np.hstack([np.zeros((2, 1)), steps]), axis=1)
    return Polygon(x / x[-1], y / y[-1])


@pytest.mark.parametrize("theta", [0.05, 0.4, 1, 7])
def test_numerical_operations_match_power_function_closed_forms(theta):
    curve = PowerDistortion(theta)
    assert curve.area == pytest.approx(1 / (1 + theta), abs=1e-13)
    expected = (0.6 ** (theta + 1) - 0.1 ** (theta + 1)) / (theta + 1)
    assert curve.partial_area(0.1, 0.6) == pytest.approx(expected, abs=1e-13)
    assert_allclose(curve.relative()(U), U ** (theta + 1), rtol=1e-11)
    assert_allclose(curve.dual()(U), 1 - (1 - U) ** theta, atol=1e-13)
    assert_allclose(curve.inverse()(U[1:]), U[1:] ** (1 / theta), rtol=1e-11)
    assert curve.dual().area == pytest.approx(theta / (1 + theta), abs=1e-13)
    assert curve.inverse().area == pytest.approx(theta / (1 + theta), abs=1e-13)
    assert_allclose(curve.derivative(U[1:-1]), theta * U[1:-1] ** (theta - 1), rtol=1e-8)
    assert bool(curve.is_concave()) == (theta <= 1)
    assert bool(curve.is_convex()) == (theta >= 1)


def test_compose_applies_inner_distortion_first():
    curve, u = PowerDistortion(2).compose(lambda u: 1 - (1 - u) ** 3), U[1:-1]
    assert_allclose(curve(u), (1 - (1 - u) ** 3) ** 2, rtol=1e-12)
    assert_allclose(curve.derivative(u), 6 * (1 - (1 - u) ** 3) * (1 - u) ** 2, rtol=1e-7)
    assert_allclose(curve.inverse()(curve(u)), u, atol=1e-10)
    assert_allclose(curve.dual()(u), 1 - curve(1 - u), atol=1e-13)
    assert curve.area == pytest.approx(1 - 2 / 4 + 1 / 7, abs=1e-13)


@pytest.mark.parametrize("seed", range(3))
def test_composition_dual_and_inverse_match_definitions_when_constant_at_jump(seed):
    inner = make_random_polygon(seed)
    curve, u = inner.inverse().compose(inner), (np.arange(1000) + 0.382) / 1000
    assert_allclose(curve.dual()(u), 1 - curve(1 - u), atol=1e-12)
    assert_allclose(curve.inverse()(u), np.searchsorted(curve(u), u, "right") / 1000, atol=1e-3)


def test_polygon_vertices_are_read_only():
    x = np.array([0, 0.5, 1])
    with pytest.raises(ValueError, match="read-only"):
        Polygon(x, x).y *= 100
    assert x.flags.writeable


def test_call_returns_float_for_scalar_and_preserves_array_shape():
    assert type(STEP_POLYGON(0.5)) is float
    assert type(PowerDistortion(2)(1)) is float
    assert STEP_POLYGON(np.full((2, 3), 0.5)).shape == (2, 3)
    assert PowerDistortion(2).relative()([]).shape == (0,)


def test_polygon_is_right_continuous_at_jumps():
    assert_array_equal(STEP_POLYGON([0, 0.7, 0.1 * 7, 1 - 0.1 * 3, 1]), [0.1, 0.8, 0.8, 0.8, 1])
    assert STEP_POLYGON(0.7 - 1e-12) == pytest.approx(0.3)
    assert_allclose(STEP_POLYGON.dual()([0, 0.3, 1]), [0.1, 0.7, 1])
    assert_allclose(STEP_POLYGON.inverse()([0, 0.1, 0.5, 1]), [0, 0.3, 0.7, 1])


def test_inverse_maps_constant_segment_to_right_endpoint():
    curve = as_distortion(lambda u: np.interp(u, [0, 0.2, 0.6, 0.8, 1], [0, 0, 0.5, 0.5, 1]))
    assert_allclose(curve.inverse()([0, 0.25, 0.5]), [0.2, 0.4, 0.8])
    assert_allclose(curve.inverse().dual()([0, 0.5, 1]), [0, 0.4, 1], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_polygon_areas_match_riemann_sum(seed):
    curve, u = make_random_polygon(seed), (np.arange(200_000) + 0.5) / 200_000
    heights = np.interp(u, curve.x, curve.y)
    assert curve.area == pytest.approx(heights.mean(), abs=1e-5)
    assert curve.partial_area(0.15, 0.4) == pytest.approx(heights[30_000:80_000].mean() / 4, 1e-4)
    assert curve.relative()(0.4) == pytest.approx(heights[:80_000].sum() / heights.sum(), 1e-4)
    assert curve.dual().area + curve.area == pytest.approx(1)
    assert curve.inverse().area + curve.area == pytest.approx(1)
    assert curve.compose(lambda u: u).area == pytest.approx(curve.area, abs=1e-12)


def test_standardized_partial_auc_is_half_for_diagonal_and_one_for_perfect_curve():
    assert PowerDistortion(1).partial_area(0.1, 0.3, standardized=True) == pytest.approx(0.5)
    assert Polygon([0, 0, 1], [0, 1, 1]).partial_area(0.1, 0.3, standardized=True) == pytest.approx(
        1
    )


def test_concavity_check_reports_counterexample():
    assert Polygon([0, 0, 0.5, 1], [0, 0.5, 1, 1]).is_concave()
    assert Polygon([0, 1, 1], [0, 0.5, 1]).is_convex()
    nonconcave = Polygon([0, 0.2, 0.4, 0.6, 1], [0, 0.5, 0.7 - 1e-7, 0.9, 1])
    assert nonconcave.is_concave().witness == 0.4


def test_200th_iterate_of_power_function_matches_closed_form():
    last_iterate = PowerDistortion(0.4).iterates(200)[-1]
    assert_allclose(last_iterate([0.5, 0.9, 0.99]), np.array([0.5, 0.9, 0.99]) ** 200.4, rtol=1e-9)


def test_evaluation_count_is_independent_of_iterate_count():
    class CountingDistortion(PowerDistortion):
        evaluation_count = 0

        def _evaluate(self, u):
            self.evaluation_count += u.size
            return super()._evaluate(u)

    one_iterate, twelve_iterates = CountingDistortion(0.4), CountingDistortion(0.4)
    one_iterate.iterates(1)[-1](0.5), twelve_iterates.iterates(12)[-1](0.5)
    assert twelve_iterates.evaluation_count == one_iterate.evaluation_count


def test_plot_includes_vertical_segments():
    line = STEP_POLYGON.plot(Figure().subplots(), color="red")
    assert_array_equal(line.get_xydata().T, [STEP_POLYGON.x, STEP_POLYGON.y])
    assert line.get_color() == "red"
    x, y = STEP_POLYGON.compose(lambda u: u).points()
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.diff(x)[np.diff(y) > 0.05].max() < 1e-12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: STEP_POLYGON(1.1), r"\[0, 1\], but got 1.1"),
        (lambda: STEP_POLYGON([0.5, np.nan]), "got nan"),
        (lambda: STEP_POLYGON.partial_area(0.5, 0.2), "low <= high"),
        (lambda: STEP_POLYGON.partial_area(0.2, 0.2, standardized=True), "low < high"),
        (lambda: STEP_POLYGON.iterates(-1), "negative"),
        (lambda: Polygon([0, 1, 1], [0, 0, 1]).relative(), "area under the curve is 0"),
        (lambda: Polygon([0, 0.6, 0.5, 1], [0, 0, 1, 1]), "x must be non-decreasing, start at 0"),
        (lambda: Polygon([0, 1], [0, 0.5, 1]), "equal length"),
        (lambda: as_distortion(lambda u: u / 2), r"q\(1\) = 1"),
        (lambda: as_distortion(lambda u: u + np.sin(2 * np.pi * u)), "must be non-decreasing"),
        (lambda: as_distortion(3), "must be callable"),
    ],
)
def test_invalid_distortion_argument_raises_descriptive_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_distortion_import_does_not_load_scipy_or_matplotlib():
    code = "import sys, rocdist.theory.distortion; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib"} & set(loaded_modules)
