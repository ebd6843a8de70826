"""Layout and rendering of page-width figures made of rows of panels and legends.

Positions are in inches from the top, and the figure's height follows its content. Panels are
therefore exactly square, long labels wrap instead of shrinking them, and no legend covers a curve.
Matplotlib's layout engines draw a figure several times and do not guarantee this.
"""

import io
import math
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from multiprocessing import get_context
from tempfile import NamedTemporaryFile
from uuid import uuid4

import matplotlib.style
from fontTools.ttLib import TTFont
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font_names
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, BboxTransformFrom
from PIL import Image

from rocdist.report.style import FONT_SIZE, GREY, RC_PARAMS

WIDTH = 7.0
DPI = 200
LINE_HEIGHT = 0.145
MARGIN = 0.1
AXIS_PADDING = 0.5  # for tick labels and the axis label
MAX_PANEL_SIZE = 2.85
LEGEND_HANDLE_WIDTH = 0.68  # including the padding around the handle

# DejaVu Sans ships with Matplotlib. The others, if installed, supply the glyphs that it lacks.
_DEFAULT_FONT = "DejaVu Sans"
_EAST_ASIAN_FONTS = ("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Droid Sans Fallback")

LegendEntries = Sequence[tuple[Artist, str]]


def measure_text_width(text: str) -> float:
    """Return the width in inches of the longest line of `text`, at `FONT_SIZE` + 0.5 points."""
    font = FontProperties(size=FONT_SIZE + 0.5)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def wrap_text(text: str, width: float) -> str:
    """Wrap `text` into lines of at most `width` inches."""
    wrapped, max_characters = text, len(text)
    while (width_ratio := measure_text_width(wrapped) / width) > 1:
        max_characters = min(max_characters - 1, int(max_characters / width_ratio) + 1)
        # Allow line breaks after underscores and slashes, as well as hyphens.
        wrapper = textwrap.TextWrapper(max_characters)
        wrapper.wordsep_re = re.compile(r"( +|(?<=[-_/]))")
        wrapped = wrapper.fill(text)
    return wrapped


def measure_text_height(texts: Sequence[str]) -> float:
    """Return the height in inches of the tallest of `texts`."""
    return LINE_HEIGHT * max(len(text.splitlines()) for text in texts)


class _DisplayableFigure(Figure):
    """A figure with `_repr_png_`, so that Jupyter can display it without importing pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


class FigureLayout:
    """A figure builder. `bottom` is the y coordinate, in inches, of the content's lower edge."""

    def __init__(self) -> None:
        # With `figsize=(1, 1)`, figure coordinates are in inches until `finish_figure` resizes it.
        self.figure = _DisplayableFigure(figsize=(1, 1))
        self.bottom = -MARGIN
        self.axis_padding = AXIS_PADDING  # under each row of panels

    def add_panel(self, left: float, width: float, height: float) -> Axes:
        """Add a panel with its top edge at `bottom`. The caller must then update `bottom`."""
        return self.figure.add_axes((left, self.bottom - height, width, height))

    def add_panel_row(
        self, titles: Sequence[str], xlabel: str, ylabel: str, columns: int | None = None
    ) -> list[Axes]:
        """Add a row of square panels with axes from 0 to 1, one for each of `titles`.

        With up to three `columns`, each panel has a labelled y-axis; with more, only the first
        does.
        """
        columns = columns or len(titles)
        has_separate_y_axes = columns <= 3
        spacing = AXIS_PADDING + MARGIN if has_separate_y_axes else 0.2
        total_spacing = spacing * (columns - 1)
        panel_size = min(
            MAX_PANEL_SIZE, (WIDTH - AXIS_PADDING - 2 * MARGIN - total_spacing) / columns
        )
        left = (WIDTH + AXIS_PADDING - columns * panel_size - total_spacing) / 2 - MARGIN / 2
        titles = [wrap_text(title, panel_size + MARGIN) for title in titles]
        ticks = [0, 0.2, 0.4, 0.6, 0.8, 1] if has_separate_y_axes else [0, 0.5, 1]

        self.bottom -= measure_text_height(titles) + 0.06
        panels = [
            self.add_panel(left + i * (panel_size + spacing), panel_size, panel_size)
            for i in range(len(titles))
        ]
        for ax, title in zip(panels, titles, strict=True):
            # The padded limits keep a curve at 0 or 1 from overlapping the spines.
            ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=ticks, yticks=ticks)
            ax.set(title=title, xlabel=xlabel)
            ax.xaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_major_formatter("{x:g}")
            if has_separate_y_axes or ax is panels[0]:
                ax.set_ylabel(ylabel)
            else:
                ax.tick_params(labelleft=False)
        self.bottom -= panel_size + self.axis_padding
        return panels

    def add_panel_grid(self, titles: Sequence[str], xlabel: str, ylabel: str) -> list[Axes]:
        """Add one square panel for each of `titles`, in a grid of at most five columns."""
        count = len(titles)
        columns = 2 if count == 4 else min(count, 3) if count <= 9 else 4 if count <= 16 else 5
        return [
            ax
            for start in range(0, count, columns)
            for ax in self.add_panel_row(titles[start : start + columns], xlabel, ylabel, columns)
        ]

    def add_legend(self, entries: LegendEntries) -> None:
        """Add a full-width legend of `entries`, with the minimum number of rows."""
        available_width = WIDTH - 2 * MARGIN
        labels = [wrap_text(label, available_width - LEGEND_HANDLE_WIDTH) for _, label in entries]
        widths = [measure_text_width(label) + LEGEND_HANDLE_WIDTH for label in labels]
        max_columns = (
            len(labels)
            if sum(widths) <= available_width
            else max(1, int(available_width / max(widths)))
        )
        columns = math.ceil(len(labels) / math.ceil(len(labels) / max_columns))
        # Matplotlib fills a legend in column-major order, but it is read in row-major order.
        order = sorted(range(len(labels)), key=lambda i: i % columns)
        legend = self.figure.legend(
            [entries[i][0] for i in order],
            [labels[i] for i in order],
            ncols=columns,
            loc="upper center",
            bbox_to_anchor=(WIDTH / 2, self.bottom + MARGIN),
        )
        self.bottom -= legend.get_window_extent().height / self.figure.dpi + 0.03

    def add_note(self, text: str) -> None:
        """Add `text` as a centred grey note, unless it is empty."""
        if text:
            text = wrap_text(text, WIDTH - 2 * MARGIN)
            self.figure.text(WIDTH / 2, self.bottom, text, ha="center", va="top", color=GREY)
            self.bottom -= measure_text_height([text]) + MARGIN

    def finish_figure(self) -> Figure:
        """Resize the figure to its content, and convert the coordinates from inches."""
        figure, height = self.figure, -self.bottom
        to_fractions = BboxTransformFrom(Bbox([[0, self.bottom], [WIDTH, 0]]))
        for ax in figure.axes:
            ax.set_position(ax.get_position(original=True).transformed(to_fractions))
        for text in figure.texts:
            text.set_position(tuple(to_fractions.transform(text.get_position())))
        for legend in figure.legends:
            anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted())
            legend.set_bbox_to_anchor(anchor.transformed(to_fractions))
        figure.set_size_inches(WIDTH, height)
        return figure


type Drawing = Callable[[FigureLayout], None]
"""A function that adds a figure's panels and legends to a `FigureLayout`."""

Figures = Mapping[str, Drawing]

_inherited_drawings: list[Drawing] = []


def draw_figure(drawing: Drawing) -> Figure:
    """Run `drawing` on a new layout in the report style, and return the Matplotlib figure."""
    with _use_style(list_installed_fonts()):
        figure = _build_figure(drawing)
        figure.draw_without_rendering()  # Ticks read rcParams when they are first drawn.
    return figure


def render_figures(figures: Figures, directory: str, core_count: int = 1) -> dict[str, bytes]:
    """Render `figures` as deterministic PDF and PNG bytes, keyed by path under `directory`."""
    drawings = list(figures.values())[::-1]  # Start the figures with the most panels first.
    with _register_fonts() as fonts, _use_style(fonts):
        if core_count == 1:
            images = list(map(_render_images, drawings))
        else:
            # Forked workers inherit the drawings, so no table is pickled or read again.
            fork, inherit = get_context("fork"), _inherited_drawings.extend
            with ProcessPoolExecutor(core_count, fork, inherit, (drawings,)) as pool:
                images = list(pool.map(_render_inherited_drawing, range(len(drawings))))
    return {
        f"{directory}/{stem}.{suffix}": content
        for stem, by_suffix in zip(figures, reversed(images), strict=True)
        for suffix, content in by_suffix.items()
    }


def _use_style(fonts: list[str]) -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", RC_PARAMS | {"font.family": fonts}])


def _build_figure(drawing: Drawing) -> Figure:
    drawing(layout := FigureLayout())
    return layout.finish_figure()


def _render_inherited_drawing(index: int) -> dict[str, bytes]:
    return _render_images(_inherited_drawings[index])


def _render_images(drawing: Drawing) -> dict[str, bytes]:
    figure = _build_figure(drawing)
    empty_metadata = dict.fromkeys(["Creator", "Producer", "CreationDate"])
    figure.savefig(pdf := io.BytesIO(), format="pdf", metadata=empty_metadata)
    figure.savefig(pixels := io.BytesIO(), format="rgba", dpi=DPI)
    width = int(WIDTH * DPI)
    image = Image.frombytes("RGBA", (width, pixels.tell() // 4 // width), pixels.getvalue())
    # A 256-colour palette suffices for line plots, at a third of the file size.
    quantized = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    quantized.save(png := io.BytesIO(), "PNG", dpi=(DPI, DPI))
    return {"pdf": pdf.getvalue(), "png": png.getvalue()}


def list_installed_fonts() -> list[str]:
    return [_DEFAULT_FONT, *(family for family in _EAST_ASIAN_FONTS if family in get_font_names())]


@contextmanager
def _register_fonts() -> Iterator[list[str]]:
    """Register a subset of DejaVu Sans, and yield the font families, starting with the subset.

    The subset has only characters that need no text shaping. It omits the GPOS and GSUB tables,
    which would take a third of a figure's rendering time.
    """
    original, name = findfont(_DEFAULT_FONT), uuid4().hex  # Matplotlib caches font lookups by name.
    with TTFont(str(original), recalcTimestamp=False) as font, NamedTemporaryFile() as font_file:
        del font["GPOS"], font["GSUB"]
        for table in font["cmap"].tables:
            table.cmap = {c: g for c, g in table.cmap.items() if c < 0x300 or 0x2000 <= c < 0x2300}
        font.save(font_file.name)
        for entry in [entry for entry in fontManager.ttflist if entry.name == _DEFAULT_FONT]:
            file = font_file.name if entry.fname == original else entry.fname  # Bold has no copy.
            fontManager.ttflist.append(replace(entry, name=name, fname=file))
        yield [name, *list_installed_fonts()]
