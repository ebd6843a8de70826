"""The tables and figures of the report. The template escapes all of their text."""

import base64
import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup
from PIL import Image

from rocdist.study.outputs import Outputs
from rocdist.study.results import escape_formula


@dataclass(frozen=True)
class Table:
    """A table of text cells, whose first `key_column_count` columns are row headers.

    `spanners` divide the remaining columns evenly. Each column repeats its spanner, because
    `colspan` is not preserved when the table is pasted. Numbers are right-aligned, unless `kind`
    is "ragged" (only some cells have confidence intervals). If `kind` is "prose", the cells of a
    row are stacked vertically in narrow viewports.
    """

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    key_column_count: int = 1
    spanners: Sequence[str] = ()
    kind: Literal["numbers", "ragged", "prose"] = "numbers"

    @property
    def headings(self) -> list[tuple[str, str]]:
        """The (spanner, heading) pair of each column. The spanner is "" if it has none."""
        spanners = self.spanners or [""]
        span_width = (len(self.header) - self.key_column_count) // len(spanners)
        column_spanners = [""] * self.key_column_count + [
            spanner for spanner in spanners for _ in range(span_width)
        ]
        return list(zip(column_spanners, self.header, strict=True))

    @property
    def csv_data_url(self) -> str:
        """The table as a CSV data URL, with the byte order mark that Excel needs for UTF-8."""
        header = [" ".join(filter(None, heading)) for heading in self.headings]
        csv.writer(text := io.StringIO()).writerows(
            map(escape_formula, row) for row in [header, *self.rows]
        )
        return _encode_data_url("text/csv", text.getvalue().encode("utf-8-sig"))


@dataclass(frozen=True)
class EmbeddedFigure:
    """A figure embedded as PNG and PDF data URLs, with its size in pixels."""

    title: str
    caption: str
    png_data_url: str
    pdf_data_url: str
    width: int
    height: int


Block = EmbeddedFigure | Table


@dataclass(frozen=True)
class ExtraSection:
    """An additional report section passed to `render_report`. `anchor` is its HTML id."""

    anchor: str
    title: str
    source: Markup
    """The citation of the paper that the section replicates."""
    blocks: list[Block]


def embed_figure(outputs: Outputs, stem: str, title: str, caption: str) -> EmbeddedFigure:
    """Embed the outputs ``{stem}.png`` and ``{stem}.pdf``."""
    png, pdf = (outputs.get_bytes(f"{stem}.{suffix}") for suffix in ("png", "pdf"))
    data_urls = _encode_data_url("image/png", png), _encode_data_url("application/pdf", pdf)
    with Image.open(io.BytesIO(png)) as image:
        return EmbeddedFigure(title, caption, *data_urls, *image.size)


def make_slug(title: str) -> str:
    """Convert `title` to a slug for use as an HTML id or a file name."""
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
