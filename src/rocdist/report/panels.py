"""Plotting of the panels shared by the data set figures and the replication figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from rocdist.report import formatting
from rocdist.report.dataset import DatasetResults
from rocdist.report.figure_layout import (
    MARGIN,
    FigureLayout,
    measure_text_height,
    measure_text_width,
    wrap_text,
)
from rocdist.report.formatting import FPR, TPR
from rocdist.report.style import (
    COLOURS,
    DASHES,
    GREY,
    MAX_OVERLAID_CURVES,
    OTHER_CLASS_STYLE,
    REFERENCE_LINE_STYLE,
    Style,
)

QUANTITIES = {"tpr": TPR, "relative_auroc": "Relative AUROC"}
INSET_THRESHOLD = 0.012  # about the width of two lines
MAX_LEVEL_LABEL_WIDTH = 1.15  # inches; longer labels wrap
ROTATION_FACTOR = math.sqrt(0.5)  # sine of the 45-degree label rotation


def annotate_empty_panel(ax: Axes, text: str = "No curve") -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=ax.transAxes)


def assign_line_styles(markers: Iterable[str]) -> dict[str, Style]:
    """Return each marker's colour and line style, as keyword arguments of ``Axes.plot``.

    LR and RF are assigned first, so they are blue and red as in Figure 5 of Capaldo et al.
    """
    ordered = sorted(markers, key=lambda marker: {"LR": 0, "RF": 1}.get(marker, 2))
    assignments = zip(ordered, cycle(COLOURS), cycle(DASHES))
    return {
        marker: {"color": colour, "linestyle": dashes} for marker, colour, dashes in assignments
    }


class MarkerPlotter:
    """A plotter for one data set, with a fixed colour and line style for each marker."""

    def __init__(self, data: DatasetResults) -> None:
        self.data = data
        self.styles = assign_line_styles(data.displayed_markers)
        if data.outcome_kind == "binary":
            self.curves = _group_by_marker(data.get_displayed_rows("curves"), "method")
            self.cdfs = _group_by_marker(data.get_displayed_rows("score_cdfs"), "group")

    def plot_method_curves(
        self, ax: Axes, markers: Sequence[str], method: str, quantity: str = "tpr"
    ) -> None:
        """Overlay the ROC or relative AUROC curves of `markers`, as estimated by `method`."""
        available_markers = [marker for marker in markers if (marker, method) in self.curves]
        self.overlay_curves(
            ax, {marker: self.curves[marker, method] for marker in available_markers}, quantity
        )

    def overlay_curves(
        self, ax: Axes, curves: Mapping[str, pd.DataFrame], quantity: str = "tpr"
    ) -> None:
        for marker, curve in curves.items():
            ax.plot(curve["fpr"], curve[quantity], **self.styles[marker])
        if not curves:
            annotate_empty_panel(ax)
            return
        # An uninformative marker has the ROC curve u and the relative AUROC u**2.
        u = np.linspace(0, 1, 51)
        ax.plot(u, u if quantity == "tpr" else u**2, **REFERENCE_LINE_STYLE)

    def plot_method_panels(
        self, layout: FigureLayout, methods: Sequence[str], quantity: str
    ) -> None:
        """Plot `quantity` as estimated by each of `methods`, in one panel per method.

        With more than `MAX_OVERLAID_CURVES` markers, plot one panel per marker instead.
        """
        markers = self.data.displayed_markers
        if len(markers) > MAX_OVERLAID_CURVES:
            self._plot_small_multiples(layout, methods, quantity)
        else:
            panels = layout.add_panel_grid(
                [formatting.METHODS[m] for m in methods], FPR, QUANTITIES[quantity]
            )
            for ax, method in zip(panels, methods, strict=True):
                self.plot_method_curves(ax, markers, method, quantity)
                if quantity == "relative_auroc":
                    self._add_zoom_inset(ax, method)
            self.add_marker_legend(layout, markers)

        methods_by_missing: dict[str, list[str]] = {}
        for method in methods:
            missing_labels = [
                self.data.labels[m] for m in markers if (m, method) not in self.curves
            ]
            if missing_labels:
                methods_by_missing.setdefault(formatting.format_list(missing_labels), []).append(
                    formatting.METHODS[method]
                )
        for names, titles in methods_by_missing.items():
            layout.add_note(f"{formatting.format_list(titles)}: no curve for {names}.")

    def _add_zoom_inset(self, ax: Axes, method: str) -> None:
        """Add a zoomed inset if two relative AUROC curves are within `INSET_THRESHOLD` at 0.5.

        The curves are convex, so an inset at the upper left of `ax` overlaps none of them.
        """
        curves = (self.curves.get((marker, method)) for marker in self.data.displayed_markers)
        heights = np.sort(
            [
                np.interp(0.5, curve["fpr"], curve["relative_auroc"])
                for curve in curves
                if curve is not None
            ]
        )
        differences = np.diff(heights)
        if not differences.size or differences.min() > INSET_THRESHOLD:
            return
        midpoint = heights[differences.argmin()] + differences.min() / 2
        inset = ax.inset_axes((0.05, 0.58, 0.37, 0.37), xticks=[], yticks=[])
        self.plot_method_curves(inset, self.data.displayed_markers, method, "relative_auroc")
        inset.set(xlim=(0.48, 0.52), ylim=(midpoint - 0.02, midpoint + 0.02))
        ax.indicate_inset_zoom(inset, edgecolor=GREY, alpha=1, linewidth=0.5)

    def _plot_small_multiples(
        self, layout: FigureLayout, methods: Sequence[str], quantity: str
    ) -> None:
        """Plot `quantity` in one panel per marker.

        `methods[0]` is drawn in the marker's line style, and the other methods in black.
        """
        first, *others = methods
        styles: dict[str, Style] = {
            method: {"color": "black", "linewidth": 0.5, "linestyle": dashes, "zorder": 3}
            for method, dashes in zip(others, DASHES, strict=False)
        }
        for marker, ax in self.add_marker_panels(layout, FPR, QUANTITIES[quantity]).items():
            self.plot_method_curves(ax, [marker], first, quantity)
            for method, style in styles.items():
                if (curve := self.curves.get((marker, method))) is not None:
                    ax.plot(curve["fpr"], curve[quantity], **style)
            if quantity == "tpr" and self.data.summary["auc"][marker] >= 0.5:
                ax.text(0.97, 0.03, self._format_marker_auc(marker), ha="right", fontsize="small")
            else:
                ax.text(0.03, 0.97, self._format_marker_auc(marker), va="top", fontsize="small")
        first_entry = (Line2D([], [], color=GREY), f"{formatting.METHODS[first]} (marker's line)")
        layout.add_legend(
            [first_entry, *((Line2D([], [], **styles[m]), formatting.METHODS[m]) for m in others)]
        )

    def add_marker_panels(self, layout: FigureLayout, xlabel: str, ylabel: str) -> dict[str, Axes]:
        """Add an empty panel titled with each marker's label, and return the panels by marker."""
        titles = [self.data.labels[marker] for marker in self.data.displayed_markers]
        return dict(
            zip(
                self.data.displayed_markers,
                layout.add_panel_grid(titles, xlabel, ylabel),
                strict=True,
            )
        )

    def reserve_level_label_padding(self, layout: FigureLayout) -> None:
        """Increase the axis padding of `layout` to fit the rotated labels of ordinal levels."""
        for level in set(self.data.get_displayed_rows("score_cdfs")["level"]) - {""}:
            label = wrap_text(level, MAX_LEVEL_LABEL_WIDTH)
            padding = (
                ROTATION_FACTOR * (measure_text_width(label) + measure_text_height([label]))
                + 2 * MARGIN
            )
            layout.axis_padding = max(layout.axis_padding, padding)

    def plot_cdfs(self, ax: Axes, lines: Sequence[tuple[str, str, Style]]) -> None:
        """Plot empirical CDFs. Each element of `lines` is a (marker, class, style) tuple."""
        markers = {marker for marker, _, _ in lines}
        marker_cdfs = [cdf for (marker, _), cdf in self.cdfs.items() if marker in markers]
        if not marker_cdfs:
            ax.set_xticks([])
            annotate_empty_panel(ax, "No finite scores")
            return
        points = pd.concat(marker_cdfs)
        (_configure_ordinal_axis if (points["level"] != "").all() else _configure_score_axis)(
            ax, points
        )
        left, right = ax.get_xlim()
        for marker, group, style in lines:
            if (steps := self.cdfs.get((marker, group))) is not None:
                score, cdf = steps["score"].to_list(), steps["cdf"].to_list()
                x_limits = min(left, score[0]), max(right, score[-1])
                ax.step(
                    [x_limits[0], *score, x_limits[1]], [0, *cdf, cdf[-1]], where="post", **style
                )

    def plot_cdf_row(
        self, layout: FigureLayout, markers: Sequence[str], titles: Sequence[str]
    ) -> None:
        """Add a row of panels for `markers`: control CDFs, case CDFs and empirical ROC curves.

        `titles` has the titles of the two CDF panels.
        """
        *panels, roc = layout.add_panel_row(
            [*titles, "Empirical ROC"], "Score", "Cumulative probability"
        )
        groups = ("negative", "positive")
        for ax, group, other_group in zip(panels, groups, reversed(groups), strict=True):
            background_lines = (
                [(markers[0], other_group, OTHER_CLASS_STYLE)] if len(markers) == 1 else []
            )
            self.plot_cdfs(ax, [*background_lines, *((m, group, self.styles[m]) for m in markers)])
        roc.set(xlabel=FPR, ylabel=TPR)
        self.plot_method_curves(roc, markers, "empirical")
        self.add_marker_legend(layout, markers)

    def add_marker_legend(
        self,
        layout: FigureLayout,
        markers: Sequence[str],
        *extra_entries: tuple[Style, str],
        show_auc: bool = True,
    ) -> None:
        """Add a legend of `markers`, followed by the (style, label) pairs in `extra_entries`."""
        marker_entries = [
            (self.styles[m], self.data.labels[m] + f" ({self._format_marker_auc(m)})" * show_auc)
            for m in markers
        ]
        layout.add_legend(
            [(Line2D([], [], **style), label) for style, label in [*marker_entries, *extra_entries]]
        )

    def _format_marker_auc(self, marker: str) -> str:
        return format_auc(self.data.summary["auc"][marker])


def format_auc(auc: float) -> str:
    return f"AUC\N{NO-BREAK SPACE}{formatting.format_number(auc)}"


def _group_by_marker(table: pd.DataFrame, column: str) -> dict[tuple[Any, ...], pd.DataFrame]:
    return dict(iter(table.groupby(["marker", column], sort=False)))


def _configure_ordinal_axis(ax: Axes, steps: pd.DataFrame) -> None:
    """Label the x-axis with an ordinal score's levels, rotating the labels if they overlap."""
    levels = steps.groupby("score")["level"].first()
    low, high = levels.index[0] - 0.5, levels.index[-1] + 0.5
    spacing = ax.get_position().width / (high - low)
    labels = [wrap_text(level, MAX_LEVEL_LABEL_WIDTH) for level in levels]
    if max(map(measure_text_width, labels)) <= spacing:
        ax.set_xticks(levels.index, labels)
    else:
        stride = math.ceil(measure_text_height(labels) / spacing)
        rotation_style: Style = {"rotation": 45, "rotation_mode": "anchor", "ha": "right"}
        ax.set_xticks(levels.index[::stride], labels[::stride], **rotation_style)
        ax.set_xlabel("")
    ax.set_xlim(low, high)


def _configure_score_axis(ax: Axes, steps: pd.DataFrame) -> None:
    """Set the x-axis of `ax`, log-scaled or truncated if the scores have a long tail or outlier."""
    minimum, maximum = steps["score"].min(), steps["score"].max()
    lower_decile = steps["score"][steps["cdf"] >= 0.1].min()
    upper_decile = steps[steps["cdf"] >= 0.9].groupby(["marker", "group"])["score"].min().max()
    max_extent = 3 * (upper_decile - lower_decile)
    has_long_tail = maximum - minimum > max_extent > 0

    if has_long_tail and minimum > 0 and upper_decile > 4 * lower_decile and maximum > 30 * minimum:
        low, high = max(minimum, lower_decile / 100), min(maximum, upper_decile * 100)
        ax.set(xscale="log", xlim=(low / 1.2, high * 1.2), xlabel="Score (log scale)")
        ax.xaxis.set_major_locator(LogLocator(numticks=5))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter("{x:g}")
        return

    low, high = minimum, maximum
    if has_long_tail:
        low, high = max(minimum, lower_decile - max_extent), min(maximum, upper_decile + max_extent)
    if (low, high) != (minimum, maximum):
        ax.set_xlabel("Score (axis truncated)")
    elif 0 <= low < 0.2 and 0.8 < high <= 1:
        low, high = 0, 1
    # Scores that differ by rounding error or not at all still need an axis of nonzero length.
    padding = max(0.03 * (high - low), 1e-9 * abs(high)) if high > low else abs(high) / 2 or 1
    low, high = low - padding, high + padding
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    ticks = ticks[(low <= ticks) & (ticks <= high)]
    labels = [formatting.format_number(tick + 0.0, ".12g") for tick in ticks]
    # Skip ticks if long labels would overlap.
    spacing = ax.get_position().width * (ticks[1] - ticks[0]) / (high - low)
    stride = math.ceil(max(map(measure_text_width, labels)) / spacing)
    ax.set_xticks(ticks[::stride], labels[::stride])
    ax.set_xlim(low, high)
