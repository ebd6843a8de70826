"""Notebook display and plotting support for result types."""

from math import nan
from typing import TYPE_CHECKING, Any

from rocdist.theory import parameters
from rocdist.theory.display import Table, Tabular, resolve_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

__all__ = ["Table", "Tabular", "documented_plot", "prepare_roc_axes", "resolve_axes"]

documented_plot = parameters.documented
"""Decorator that documents `ax` and `style` with the entries used by a curve's `plot`."""


def prepare_roc_axes(ax: Axes | None) -> Axes:
    return prepare_unit_axes(
        ax, "False positive rate (1 - specificity)", "True positive rate (sensitivity)"
    )


def prepare_unit_axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    """Return `ax` scaled to the unit square, with `xlabel` and `ylabel` as default axis labels."""
    ax = resolve_axes(ax)
    ax.update_datalim([(0, 0), (1, 1)])
    ax.set_aspect("equal")
    ax.set_xlabel(ax.get_xlabel() or xlabel)
    ax.set_ylabel(ax.get_ylabel() or ylabel)
    return ax


def plot_rates(
    sensitivity: list[float], specificity: list[float], ax: Axes | None, style: dict[str, Any]
) -> Line2D:
    """Plot an operating point with horizontal and vertical error bars.

    `sensitivity` and `specificity` each hold the estimate, the coordinate at which the error bars
    intersect, and the lower and upper confidence limits.
    """
    (y, y_center, *y_limits), (x, x_center, *x_limits) = sensitivity, specificity
    # NaN separates the line segments.
    fpr = [1 - rate for rate in (x, nan, *x_limits, nan, x_center, x_center)]
    tpr = [y, nan, y_center, y_center, nan, *y_limits]
    style = {"marker": "o", "markevery": [0]} | style
    return prepare_roc_axes(ax).plot(fpr, tpr, **style)[0]
