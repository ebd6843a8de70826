"""Tables 7 and 8 of Capaldo, Arevalillo and Navarro in their printed layout."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import product

from rocdist.report import formatting
from rocdist.report.dataset import DatasetResults
from rocdist.study.outputs import Outputs

QUANTITIES = {"tpr": "ROC", "relative_auroc": "rel. AUROC"}
CAPTIONS = {
    "table7": "True positive rate of each classifier at given false positive rates, in percent.",
    "table8": "Sensitivity and relative AUROC of each biomarker at given false positive rates, "
    "in percent.",
}

# Characters that pdflatex treats as special, renders as the wrong glyph, or joins into ligatures.
LATEX_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "-": "{-}",
    "\n": " ",
    "\N{EN DASH}": "--",
    "\N{MINUS SIGN}": "$-$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\le$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\ge$",
}
LATEX_ESCAPES |= {
    unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}"): (
        f"$\\{name}$"
    )
    for case, names in {
        "SMALL": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi "
        "rho sigma tau upsilon phi chi psi omega",
        "CAPITAL": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    }.items()
    for name in names.split()
}
# The characters that LaTeX supports without escaping in its default font encoding.
SUPPORTED_CHARACTER = re.compile("(?![«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų])[ -~¡-ž]")


@dataclass(frozen=True)
class PrintedTable:
    """A table with one row per false positive rate and one column per heading and marker."""

    caption: str
    headings: list[str]
    labels: list[str]
    columns: list[tuple[str, str, str]]  # method, quantity and marker
    percents: dict[float, list[float]]

    @property
    def rows(self) -> list[list[str]]:
        """The formatted rows, with percentages to one decimal place."""
        return [
            [f"{100 * fpr:g}", *(formatting.format_number(percent, ".1f") for percent in percents)]
            for fpr, percents in self.percents.items()
        ]


def typeset_tables(outputs: Outputs) -> dict[str, bytes]:
    """Return Tables 7 and 8 as Markdown and LaTeX, keyed by their paths in ``tables/``."""
    tables = {stem: arrange_table(stem, data) for stem, data in get_paper_datasets(outputs).items()}
    return {
        f"tables/{stem}.{suffix}": format_table(table).encode()
        for stem, table in tables.items()
        for suffix, format_table in {"md": _format_markdown, "tex": _format_latex}.items()
    }


def get_paper_datasets(outputs: Outputs) -> dict[str, DatasetResults]:
    """Return the `DatasetResults` of Tables 7 and 8, keyed by "table7" and "table8"."""
    paper = outputs.study.paper
    assert paper, "study.paper is None, but Tables 7 and 8 require the config key 'paper'"
    names = {"table7": paper.classifiers, "table8": paper.biomarkers}
    return {stem: DatasetResults(outputs, name) for stem, name in names.items()}


def arrange_table(stem: str, data: DatasetResults) -> PrintedTable:
    """Arrange the cells of ``tables/{stem}.csv`` in the paper's layout."""
    cells = data.outputs.get_table(f"tables/{stem}.csv")
    percent = cells.set_index(["fpr", "method", "quantity", "marker"])["percent"].to_dict()
    quantities = [quantity for quantity in QUANTITIES if quantity in set(cells["quantity"])]
    blocks = list(product(formatting.FAMILIES, quantities))
    markers = [marker for marker in data.labels if marker in set(cells["marker"])]
    columns = [(*block, marker) for block in blocks for marker in markers]
    return PrintedTable(
        caption=CAPTIONS[stem],
        headings=[
            f"{formatting.METHODS[method]} {QUANTITIES[quantity]}" for method, quantity in blocks
        ],
        labels=[data.labels[marker] for marker in markers],
        columns=columns,
        percents={fpr: [percent[fpr, *column] for column in columns] for fpr in cells["fpr"]},
    )


def _format_markdown(table: PrintedTable) -> str:
    # Markdown has no spanning cells, so the marker labels are in a second header row.
    labels = [re.sub(r"([\\`*_<>\[\]|$&~])", r"\\\1", " ".join(x.split())) for x in table.labels]
    blanks = [""] * (len(labels) - 1)
    header = ["FPR", *(cell for heading in table.headings for cell in (heading, *blanks))]
    markers = ["", *(f"**{label}**" for label in labels * len(table.headings))]
    lines = [header, ["---:"] * len(header), markers, *table.rows]
    return f"{table.caption}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _format_latex(table: PrintedTable) -> str:
    width, heading_count = len(table.labels), len(table.headings)
    # Break each heading after the model name, so that eight columns fit an article's text width.
    stacked = [_escape_latex(heading).replace(" ", r"\\", 1) for heading in table.headings]
    headings = [rf"\multicolumn{{{width}}}{{c}}{{\shortstack{{{text}}}}}" for text in stacked]
    rules = [
        rf"\cmidrule(lr){{{2 + i * width}-{1 + (i + 1) * width}}}" for i in range(heading_count)
    ]

    def format_row(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{table.caption}}}\smallskip",
        rf"\begin{{tabular}}{{r{'c' * width * heading_count}}}",
        r"\toprule",
        format_row(["", *headings]),
        " ".join(rules),
        format_row(["FPR", *map(_escape_latex, table.labels * heading_count)]),
        r"\midrule",
        *(format_row([_escape_latex(cell) for cell in row]) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escape_latex(text: str) -> str:
    """Escape `text` for pdflatex, writing an unsupported character as its code point."""
    return "".join(
        LATEX_ESCAPES.get(letter)
        or (letter if SUPPORTED_CHARACTER.match(letter) else f"U+{ord(letter):04X}")
        for letter in unicodedata.normalize("NFC", text)
    )
