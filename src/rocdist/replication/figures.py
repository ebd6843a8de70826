"""Figures 1 to 7 of Capaldo, Arevalillo and Navarro, and Rossa's tests' type I error rates."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from rocdist.analyses.base import SIGNIFICANCE_LEVEL
from rocdist.replication import typeset
from rocdist.report.figure_layout import (
    AXIS_PADDING,
    LINE_HEIGHT,
    MARGIN,
    WIDTH,
    FigureLayout,
    Figures,
)
from rocdist.report.formatting import FAMILIES, FIGURE_4_METHODS, FPR, METHODS, TESTS
from rocdist.report.panels import QUANTITIES, MarkerPlotter
from rocdist.report.style import BLUE, COLOURS, DASHED, DASHES, GREY, LIGHT_GREY, RED
from rocdist.study.outputs import Outputs

ALPHA, BETA = "\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER BETA}"


def list_figures(outputs: Outputs) -> Figures:
    """Return the function that draws each of the papers' figures, by the figure's name."""
    study = outputs.study
    assert study.paper, "study.paper is None, but Figures 1 to 7 require the config key 'paper'"
    classifiers, biomarkers = map(MarkerPlotter, typeset.get_paper_datasets(outputs).values())

    contrast, classes = study.paper.contrast, ["Scores for B = 0", "Scores for B = 1"]
    return {
        "figure1": lambda layout: _draw_example(layout, outputs, "3.1", ALPHA),
        "figure2": lambda layout: _draw_example(layout, outputs, "3.2", BETA),
        "figure3": lambda layout: _draw_lorenz_curves(layout, outputs),
        "figure4": lambda layout: classifiers.plot_method_panels(layout, FIGURE_4_METHODS, "tpr"),
        "figure5": lambda layout: classifiers.plot_cdf_row(layout, contrast, classes),
        "figure6": lambda layout: classifiers.plot_method_panels(
            layout, FAMILIES, "relative_auroc"
        ),
        "figure7": lambda layout: _draw_biomarker_curves(layout, biomarkers),
        "rossa_size": lambda layout: _draw_rossa_size(
            layout, outputs.get_table("tables/rossa_size.csv")
        ),
    }


def _draw_example(layout: FigureLayout, outputs: Outputs, example: str, symbol: str) -> None:
    areas = outputs.get_table("tables/examples.csv")
    points = outputs.get_table("tables/example_curves.csv").groupby(
        ["example", "curve", "parameter"]
    )
    panels = layout.add_panel_row(["ROC distortion", "OD distortion"], "u", "")
    for ax, curve in zip(panels, ("roc", "od"), strict=True):
        rows = areas[(areas["example"] == example) & (areas["curve"] == curve)]
        for row, colour, dashes in zip(rows.to_dict("records"), COLOURS, DASHES, strict=False):
            line = points.get_group((example, curve, row["parameter"]))
            label = f"{row['area']:.4f} ({symbol} = {row['parameter']})"
            ax.plot(line["u"], line["value"], color=colour, linestyle=dashes, label=label)
        ax.set_ylabel(f"{curve.upper()}(u)")
        ax.legend(title=f"AU{curve.upper()}", loc="lower right", fontsize="small", handlelength=3)


def _draw_lorenz_curves(layout: FigureLayout, outputs: Outputs) -> None:
    areas = outputs.get_table("tables/lorenz.csv").to_dict("records")
    points = outputs.get_table("tables/lorenz_curves.csv").groupby("distribution")
    titles = [f"{row['distribution'].capitalize()} distribution" for row in areas]
    for ax, row in zip(layout.add_panel_row(titles, "u", "L(u)"), areas, strict=True):
        curve = points.get_group(row["distribution"])
        u, lorenz = curve["u"], curve["lorenz"]
        auod = ax.fill_between(u, lorenz, color="#a9c5ee", linewidth=0)
        gini = ax.fill_between(u, lorenz, curve["dual"], color="#d6d6d6", linewidth=0)
        (equality,) = ax.plot([0, 1], [0, 1], color=RED, linestyle=DASHED)
        (line,) = ax.plot(u, lorenz, color="black")
        ax.text(0.79, 0.15, f"AUOD = {row['auod']:.4f}", ha="center")
        along_diagonal = {"rotation": 45, "ha": "center", "va": "center"}
        ax.text(0.46, 0.54, f"G = {row['gini']:.4f}", along_diagonal)
    layout.add_legend(
        [(line, "Lorenz curve"), (equality, "Egalitarian line"), (auod, "AUOD"), (gini, "Gini, G")]
    )


def _draw_biomarker_curves(layout: FigureLayout, plotter: MarkerPlotter) -> None:
    for quantity, name in {"tpr": "ROC", "relative_auroc": "relative AUROC"}.items():
        titles = [f"{METHODS[family]} {name}" for family in FAMILIES]
        panels = layout.add_panel_row(titles, FPR, QUANTITIES[quantity])
        for ax, family in zip(panels, FAMILIES, strict=True):
            plotter.plot_method_curves(ax, plotter.data.displayed_markers, family, quantity)
    plotter.add_marker_legend(layout, plotter.data.displayed_markers)


def _draw_rossa_size(layout: FigureLayout, sizes: pd.DataFrame) -> None:
    titles = {"rossa_chance": "a curve against chance", "rossa_equality": "two equal curves"}
    procedures = {
        "published": ("As published (chi-square)", RED, "s", -0.13),
        "calibrated": ("Calibrated by resampling", BLUE, "o", 0.13),
    }
    left, height = AXIS_PADDING + 2.5 * MARGIN, 2.4
    width = (WIDTH - left - 3 * MARGIN) / 2
    layout.bottom -= LINE_HEIGHT + 0.06
    for column, (test, title) in enumerate(titles.items()):
        ax = layout.add_panel(left + column * (width + 2 * MARGIN), width, height)
        rows = sizes[sizes["test"] == test].sort_values(["n_controls", "n_cases"])
        designs = rows["n_controls"].astype(str) + "\n" + rows["n_cases"].astype(str)
        positions, tick_labels = designs.factorize()
        entries = []
        for procedure, (label, colour, shape, offset) in procedures.items():
            is_procedure = rows["procedure"] == procedure
            x, rates = positions[np.asarray(is_procedure)] + offset, rows[is_procedure]
            ax.vlines(x, rates["low"], rates["high"], color=colour, linewidth=0.9)
            (points_line,) = ax.plot(
                x, rates["rejection_rate"], shape, color=colour, markersize=3.5
            )
            entries.append((points_line, label))
        nominal = ax.axhline(
            SIGNIFICANCE_LEVEL, color=GREY, linestyle=DASHED, linewidth=0.8, zorder=1
        )
        ax.set(title=f"{TESTS[test]}: {title}", xlabel="Controls (above) and cases (below)")
        ax.set(ylim=(-0.03, 1.03), xlim=(-0.5, len(tick_labels) - 0.5))
        ax.set_xticks(range(len(tick_labels)), tick_labels)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_ylabel("Type I error rate")
        ax.grid(axis="y", color=LIGHT_GREY, linewidth=0.3)
        if column:
            ax.set(ylabel="", yticklabels=[])
    layout.bottom -= height + AXIS_PADDING + LINE_HEIGHT
    layout.add_legend([*entries, (nominal, f"Nominal level, {SIGNIFICANCE_LEVEL:.0%}")])
