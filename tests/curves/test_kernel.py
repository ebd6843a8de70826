import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from scipy.stats import iqr

import rocdist

SCORES = {
    "normal": lambda rng, y: rng.normal(y),
    "nearly separated": lambda rng, y: rng.normal(6 * y),
    "narrow cases": lambda rng, y: rng.normal(y, np.where(y, 0.01, 1)),
    "cauchy": lambda rng, y: rng.standard_cauchy(y.size) + y,
    "lognormal": lambda rng, y: rng.lognormal(y, 4),
    "outliers": lambda rng, y: np.append(rng.normal(y[:-2]), [-1e9, 1e9]),
    "three levels": lambda rng, y: rng.binomial(2, 0.3 + 0.4 * y),
    "interleaved levels": lambda rng, y: 2 * rng.integers(4, size=y.size) + y,
    "mostly zero": lambda rng, y: rng.exponential(1 + y) * (rng.random(y.size) < 0.15),
}


@pytest.mark.parametrize("rows", [12, 300])
@pytest.mark.parametrize("kind", SCORES)
def test_kernel_curve_matches_exact_normal_tail_sums(kind, rows):
    rng = np.random.default_rng(rows)
    y = np.arange(rows) % 3 == 0
    scores = SCORES[kind](rng, y).astype(float)
    sd = scores.std(ddof=1)
    bandwidth = 0.9 * min(sd, iqr(scores) / 1.34 or sd) * rows**-0.2
    curve = rocdist.roc(y, scores, "kernel")
    assert curve.bandwidth == pytest.approx(bandwidth)

    thresholds = rng.choice(scores, 3000) + bandwidth * rng.uniform(-6, 6, 3000)
    tails = ndtr((scores - thresholds[:, None]) / bandwidth)
    fpr, tpr = tails[:, ~y].mean(axis=1), tails[:, y].mean(axis=1)
    # Where the curve is vertical to a float's precision, an FPR does not determine a TPR.
    assert (curve((fpr - 1e-10).clip(0, 1)) - 1e-4 <= tpr).all()
    assert (curve((fpr + 1e-10).clip(0, 1)) + 1e-4 >= tpr).all()
    differences = scores[y][:, None] - scores[~y]
    assert curve.area == pytest.approx(
        ndtr(differences / (bandwidth * np.sqrt(2))).mean(), abs=2e-5
    )
    assert curve(0) == 0


@pytest.mark.parametrize("factor", [100, 1e20, 1e300])
def test_kernel_auc_is_invariant_to_outlier_magnitude(asah, factor):
    with_outlier = asah.ndka.where(asah.ndka < asah.ndka.max(), asah.ndka * factor)
    before, after = (rocdist.roc(asah.poor, s, "kernel") for s in (asah.ndka, with_outlier))
    assert after.area == pytest.approx(before.area, abs=1e-9)


def test_kernel_auc_is_invariant_to_location_and_scale(asah):
    integer_scores = (asah.s100b * 100).round().astype(int)
    area = rocdist.roc(asah.poor, integer_scores, "kernel").area
    for scores in (
        integer_scores * 1e-200,
        integer_scores * 1e200,
        integer_scores + 2**62,
        pd.Categorical(integer_scores, ordered=True),
    ):
        assert rocdist.roc(asah.poor, scores, "kernel").area == pytest.approx(area, abs=1e-6)


def test_kernel_vertex_count_is_bounded_for_large_sample():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.5
    assert rocdist.roc(y, rng.lognormal(y, 10), "kernel").x.size < 150_000


@pytest.mark.parametrize(
    ("scores", "cause"), [([1, 1, 1], "constant"), ([1, 2, np.inf], "infinite")]
)
def test_kernel_curve_rejects_constant_or_infinite_scores(scores, cause):
    with pytest.raises(ValueError, match=cause):
        rocdist.roc([0, 1, 1], scores, "kernel")
