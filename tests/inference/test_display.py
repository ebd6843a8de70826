"""HTML tables and plots of result objects."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import rocdist

RNG = np.random.default_rng(0)
Y = np.arange(90) % 3 == 0
SCORES, SCORES_B = RNG.normal(size=(2, Y.size)) + Y


def parse_table_rows(result):
    """Return the rows of the HTML table of `result` as dicts keyed by column heading."""
    page = ElementTree.fromstring(result._repr_html_())
    headings, *rows = ([cell.text for cell in row] for row in page.iter("tr"))
    return [dict(zip(headings, row, strict=True)) for row in rows]


@pytest.fixture
def ax():
    return Figure().subplots()


def test_interval_table_shows_estimate_and_confidence_limits():
    interval = rocdist.auc_interval(Y, SCORES, confidence_level=0.9)
    [row] = parse_table_rows(interval)
    assert float(row["estimate"]) == pytest.approx(interval.estimate, abs=1e-4)
    limits = [float(limit) for limit in row["90% CI"].split(" to ")]
    assert limits == pytest.approx([interval.low, interval.high], abs=1e-4)


def test_delong_table_shows_aucs_difference_and_pvalue():
    result = rocdist.delong_test(Y, SCORES, SCORES_B)
    [row] = parse_table_rows(result)
    displayed = [float(row[name]) for name in ("AUC a", "AUC b", "difference", "p-value")]
    expected = [result.auc_a, result.auc_b, result.difference, result.pvalue]
    assert displayed == pytest.approx(expected, rel=1e-3)


def test_tied_cutoffs_render_in_one_table_with_escaped_ordinal_labels():
    levels = ["none", "<b>low</b>", "mid", "high & rising"]
    ordinal_scores = pd.Categorical(levels * 3, levels, ordered=True)
    best = rocdist.best_thresholds([0, 1, 0, 1] * 3, ordinal_scores, rng=1)
    assert isinstance(best, list)
    assert [
        (row["positive if"], row["rate"], row["observed"]) for row in parse_table_rows(best)
    ] == [
        ("score >= <b>low</b>", "sensitivity", "1"),
        ("score >= <b>low</b>", "specificity", "0.5"),
        ("score >= high & rising", "sensitivity", "0.5"),
        ("score >= high & rising", "specificity", "1"),
    ]


def test_band_plot_sorts_by_fpr(ax):
    band = rocdist.roc_band(Y, SCORES, [0.5, 0.1, 0.3], rng=1)
    [outline] = band.plot(ax, color="red").get_paths()
    lower_edge = np.column_stack([band.fpr, band.low])[[1, 2, 0]]
    assert np.array_equal(outline.vertices[1:4], lower_edge)
    assert outline.vertices[:, 1].max() == band.high[0]


def test_cutoff_plot_shows_operating_point_with_error_bars(ax):
    best = rocdist.best_thresholds(Y, SCORES, rng=1)[0]
    ax.set_xlabel("Custom label")
    x, y = best.plot(ax).get_data()
    assert (x[0], y[0]) == (1 - best.specificity, best.sensitivity)
    assert (np.nanmin(x), np.nanmax(x)) == (1 - best.specificity_high, 1 - best.specificity_low)
    assert (np.nanmin(y), np.nanmax(y)) == (best.sensitivity_low, best.sensitivity_high)
    assert (ax.get_xlabel(), ax.get_ylabel()) == (
        "Custom label",
        "True positive rate (sensitivity)",
    )
    assert ax.get_xlim()[0] <= 0 < 1 <= ax.get_xlim()[1]


def test_fit_plot_has_error_bar_at_each_fpr(ax):
    fit = rocdist.fit_intervals(Y, SCORES, fpr=[0.25], rng=1)
    line, bars = fit.plot(ax)
    assert line.get_ydata() == pytest.approx(line.get_xdata() ** fit.theta.estimate)
    assert np.array_equal(bars.get_segments(), [[[0.25, fit.tpr[0].low], [0.25, fit.tpr[0].high]]])


def test_labelled_intervals_plot_as_forest_plot_rows(ax):
    for row, scores in enumerate([SCORES, SCORES_B]):
        interval = rocdist.auc_interval(Y, scores)
        points = interval.plot(ax, label=f"marker {row}").get_xydata().tolist()
        assert points == [[interval.low, row], [interval.estimate, row], [interval.high, row]]
