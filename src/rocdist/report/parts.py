"""The interface through which each analysis contributes to the report.

Matplotlib is imported lazily, because the report of an audit without data does not need it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

from rocdist.report.blocks import Block
from rocdist.report.dataset import DatasetResults
from rocdist.study import output_paths
lazy from rocdist.report.figure_layout import FigureLayout, Figures
lazy from rocdist.report.panels import MarkerPlotter

# A `type` statement is evaluated on demand, so declaring a part does not import matplotlib.
type PlotFunction = Callable[[FigureLayout, MarkerPlotter], None]
SentenceBuilder = Callable[[DatasetResults], Iterable[str]]
BlockBuilder = Callable[[DatasetResults], Iterable[Block]]


def get_empty_tuple(data: DatasetResults) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class CollapsibleSection:
    """A report section that shows only `title` and a one-sentence `description` until expanded."""

    title: str
    description: str
    blocks: BlockBuilder
    methods: SentenceBuilder = get_empty_tuple
    findings: SentenceBuilder = get_empty_tuple


@dataclass(frozen=True, kw_only=True)
class ReportPart:
    blocks: BlockBuilder = get_empty_tuple
    """The tables and figures that follow the main result. Empty tables are omitted."""
    methods: SentenceBuilder
    """The sentences for the methods paragraph that describe `blocks`."""
    findings: SentenceBuilder = get_empty_tuple
    """The sentences that state the results, displayed above `blocks`."""
    notes: SentenceBuilder = get_empty_tuple
    """Caveats in addition to those in the `note` columns of the result tables."""
    collapsible_sections: Sequence[CollapsibleSection] = ()
    figures: Mapping[str, PlotFunction] = field(default_factory=dict)
    """The plotting function of each figure that the analysis declares, by figure name."""


def import_report_parts(names: Iterable[str]) -> list[ReportPart]:
    return [import_module(f"rocdist.report.analyses.{name}").PART for name in names]


def list_figures(data: DatasetResults) -> Figures:
    """Return the function that draws each figure of a data set, by the figure's name."""
    plotter, analyses = MarkerPlotter(data), output_paths.select_analyses(data.study)
    parts_by_name = dict(zip(analyses, import_report_parts(analyses), strict=True))

    def plot_figure(name: str, stem: str, layout: FigureLayout) -> None:
        if name in data.analyses:
            parts_by_name[name].figures[stem](layout, plotter)
            layout.add_note(data.selection_note)
        else:
            layout.add_note("This figure does not apply to this data set.")

    return {
        stem: partial(plot_figure, name, stem)
        for name in analyses
        for stem in analyses[name].figures
    }
