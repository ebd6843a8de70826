"""Figure style: font sizes, line widths, colours and dash patterns."""

from typing import Any

Style = dict[str, Any]

BLUE, RED, GREY, LIGHT_GREY = "#1f5fbf", "#d62728", "#707070", "#c8c8c8"

# Cycling 7 colours and 6 dash patterns gives 42 styles, of which any 6 in sequence differ in both.
COLOURS = (BLUE, RED, "#009e73", "#e69500", "#222222", "#a04fc0", "#3db0e0")
SOLID, DASHED, DOTTED, DOT_DASHED = "-", (0, (4, 1.6)), (0, (1, 1.2)), (0, (5, 1.3, 1, 1.3))
DASHES = (SOLID, DASHED, DOTTED, DOT_DASHED, (0, (9, 1.6)), (0, (3.5, 1.1, 1, 1.1, 1, 1.1)))
MAX_OVERLAID_CURVES = len(DASHES)
# The curve of an uninformative marker, and the diagonal of perfect calibration.
REFERENCE_LINE_STYLE: Style = {"color": LIGHT_GREY, "linewidth": 0.7, "zorder": 1}
OTHER_CLASS_STYLE: Style = {"color": "#a0a0a0", "linewidth": 0.8}

FONT_SIZE = 8
RC_PARAMS: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,  # marker names may contain literal dollar signs
    "pdf.fonttype": 42,  # TrueType: journals reject the default Type 3
    "axes.linewidth": 0.6,
    "axes.titlesize": FONT_SIZE + 0.5,
    "axes.titley": 1.0,
    "axes.titlepad": 5,
    "xtick.labelsize": FONT_SIZE - 1,
    "ytick.labelsize": FONT_SIZE - 1,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.handlelength": 3.6,
    "legend.borderaxespad": 0.3,
}
