"""HTML rendering of results in notebooks, and selection of Matplotlib axes."""

from abc import ABC, abstractmethod
from html import escape
from typing import TYPE_CHECKING

lazy import pandas as pd
lazy from matplotlib import pyplot

from rocdist.theory.serialization import Serializable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Table = tuple[str, list[dict[str, object]]]
"""A caption and a list of rows, each mapping column heading to cell value."""


class Tabular(Serializable, ABC):
    """Base class for results that Jupyter renders as an HTML table."""

    @abstractmethod
    def _build_table(self) -> Table: ...

    def _repr_html_(self) -> str:
        caption, rows = self._build_table()
        table = pd.DataFrame(rows).to_html(index=False, float_format="{:.4g}".format)
        # These CSS classes stop MathJax from typesetting a category such as "$10 to $20".
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>{table}</div>'


def resolve_axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax

    return pyplot.gca()
