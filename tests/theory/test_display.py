"""Distribution plots and notebook representations of results."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from rocdist import theory
from rocdist.audit import propositions

GAMMA = stats.gamma(2)


@pytest.mark.parametrize(
    ("kind", "expected_function"),
    [("pdf", GAMMA.pdf), ("cdf", GAMMA.cdf), ("sf", GAMMA.sf), ("hazard", lambda t: t / (1 + t))],
)
def test_distribution_plot_draws_function_selected_by_kind(kind, expected_function):
    ax = Figure().subplots()
    line = theory.length_biased(stats.expon()).plot(ax, kind=kind, color="red")
    t, values = line.get_data()
    np.testing.assert_allclose(GAMMA.cdf(t[[0, -1]]), [0.005, 0.995])
    np.testing.assert_allclose(values, expected_function(t))
    assert (line.axes, line.get_color(), ax.get_xlabel()) == (ax, "red", "t")


def test_distribution_plot_rejects_unknown_kind():
    with pytest.raises(ValueError, match="pdf, cdf, sf, hazard, but got 'mean'"):
        theory.as_distribution(GAMMA).plot(kind="mean")


def test_check_pretty_repr_includes_result_and_evidence():
    output = io.StringIO()
    theory.has_aging(GAMMA, "DHR")._repr_pretty_(SimpleNamespace(text=output.write), False)
    assert output.getvalue().startswith("False: the hazard rate increases between")


def test_finding_html_repr_contains_escaped_evidence():
    finding = propositions.corollary_4_1(stats.norm(0), stats.norm(1))
    assert "Pr(Y &gt; X) = 0.760250 &gt;= 1/2.</td>" in finding._repr_html_()
