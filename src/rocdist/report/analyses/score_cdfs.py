"""Report figure of the empirical CDF of each marker in each class."""

from collections.abc import Iterator

from rocdist.report.blocks import EmbeddedFigure
from rocdist.report.dataset import DatasetResults
from rocdist.report.figure_layout import FigureLayout
from rocdist.report.panels import MarkerPlotter
from rocdist.report.parts import CollapsibleSection, ReportPart, get_empty_tuple
from rocdist.report.style import MAX_OVERLAID_CURVES, OTHER_CLASS_STYLE

MAX_CDF_ROWS = 3


def _build_blocks(data: DatasetResults) -> Iterator[EmbeddedFigure]:
    caption = "The proportion of controls, and of cases, at or below each score."
    yield data.embed_figure("score_cdfs", "Score distributions", caption)


def _draw_score_cdfs(layout: FigureLayout, plotter: MarkerPlotter) -> None:
    data = plotter.data
    class_labels = [f"Controls ({data.counts['negative']})", f"Cases ({data.counts['positive']})"]
    plotter.reserve_level_label_padding(layout)
    groups = _group_markers_by_scale(plotter)
    if len(groups) <= MAX_CDF_ROWS and all(len(group) <= MAX_OVERLAID_CURVES for group in groups):
        for group in groups:
            plotter.plot_cdf_row(layout, group, class_labels)
        if any(len(group) == 1 for group in groups):
            layout.add_note("A thin grey line shows the other class.")
        return

    for marker, ax in plotter.add_marker_panels(layout, "Score", "Cumulative probability").items():
        lines = [
            (marker, "negative", OTHER_CLASS_STYLE),
            (marker, "positive", plotter.styles[marker]),
        ]
        plotter.plot_cdfs(ax, lines)
    layout.add_note(f"{class_labels[0]}: thin grey line. {class_labels[1]}: the marker's line.")


def _group_markers_by_scale(plotter: MarkerPlotter) -> list[list[str]]:
    """Partition the displayed markers into groups that can share an x-axis.

    Classifiers with all scores in [0, 1] form one group. Every other marker is its own group.
    """
    data = plotter.data
    unbounded = {m for (m, _), cdf in plotter.cdfs.items() if not cdf["score"].between(0, 1).all()}
    probabilistic = [
        m
        for m in data.displayed_markers
        if data.summary["kind"][m] == "classifier" and m not in unbounded
    ]
    singletons = [[marker] for marker in data.displayed_markers if marker not in probabilistic]
    return [*singletons, probabilistic] if probabilistic else singletons


_DESCRIPTION = (
    "The distribution of each marker in cases and in controls, which its ROC curve compares."
)

PART = ReportPart(
    methods=get_empty_tuple,
    collapsible_sections=[CollapsibleSection("Score distributions", _DESCRIPTION, _build_blocks)],
    figures={"score_cdfs": _draw_score_cdfs},
)
