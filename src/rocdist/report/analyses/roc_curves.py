"""Report figures of the smoothed and fitted ROC curves and their relative AUROC."""

from collections.abc import Iterator

from rocdist.report import formatting
from rocdist.report.blocks import EmbeddedFigure
from rocdist.report.dataset import DatasetResults
from rocdist.report.figure_layout import FigureLayout
from rocdist.report.formatting import format_list
from rocdist.report.panels import MarkerPlotter
from rocdist.report.parts import CollapsibleSection, ReportPart, get_empty_tuple

_ESTIMATOR_DESCRIPTIONS = {
    "empirical": "empirically",
    "kernel": "by Gaussian kernel smoothing with a pooled bandwidth",
    "binormal": "by the binormal model",
    "phr": "by the proportional hazards distortion",
    "marshall_olkin": f"by the {formatting.METHODS['marshall_olkin']} distortion",
}


def _build_blocks(data: DatasetResults) -> Iterator[EmbeddedFigure]:
    caption = (
        "Each ROC curve by four estimators. The AUC shown is that of the empirical curve, which "
        "both fitted families match."
    )
    if data.dataset_config.cross_validation:
        caption += " A cross-validated curve is the vertical average of the per-fold curves."
    yield data.embed_figure("roc", "ROC curves by four estimators", caption)
    caption = (
        "The proportion of a fitted curve's AUC that lies below each false positive rate. The "
        "grey curve marks chance. Markers are comparable only within one fitted family."
    )
    yield data.embed_figure("relative_auroc", "Relative AUROC", caption)


def _draw_roc_curves(layout: FigureLayout, plotter: MarkerPlotter) -> None:
    plotter.plot_method_panels(layout, formatting.FIGURE_4_METHODS, "tpr")


def _draw_relative_auroc(layout: FigureLayout, plotter: MarkerPlotter) -> None:
    plotter.plot_method_panels(layout, formatting.FAMILIES, "relative_auroc")


def _describe_methods(data: DatasetResults) -> Iterator[str]:
    methods = set(data.get_table("operating_points").dropna(subset="tpr")["method"])
    estimators = [
        description for method, description in _ESTIMATOR_DESCRIPTIONS.items() if method in methods
    ]
    yield f"ROC curves were estimated {format_list(estimators)}."
    if methods & set(formatting.FAMILIES):
        yield "Each distortion was fitted by matching the empirical AUC (Capaldo et al., 2025)."


_DESCRIPTION = (
    "Each ROC curve by kernel smoothing, and by the two one-parameter models of Capaldo et al."
)

PART = ReportPart(
    methods=get_empty_tuple,
    collapsible_sections=[
        CollapsibleSection(
            "Smoothed and fitted curves", _DESCRIPTION, _build_blocks, _describe_methods
        )
    ],
    figures={"roc": _draw_roc_curves, "relative_auroc": _draw_relative_auroc},
)
