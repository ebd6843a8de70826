"""Sphinx configuration for the user guide and the API reference."""

import re
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util import logging

import rocdist

DOCS_DIRECTORY = Path(__file__).parent
LOGGER = logging.getLogger(__name__)

project = "rocdist"
release = rocdist.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]

html_theme = "furo"
html_copy_source = False
html_show_copyright = False
smartquotes = False  # It would turn the "--" of a command-line option into a dash.

myst_heading_anchors = 4  # The same anchors as on GitHub.
myst_enable_extensions = ["html_image"]

default_role = "py:obj"
autodoc_typehints = "none"  # The docstrings give the types.
numpydoc_show_class_members = False  # The class template lists them.
toc_object_entries_show_parents = "hide"
# These stubs would overwrite those of the functions on a case-insensitive file system.
autosummary_filename_map = {
    f"rocdist.{name}": f"rocdist.{name}-class" for name in ("Calibration", "Dominance")
}


def check_api_coverage(app: Sphinx, _environment: object) -> None:
    """Warn about each export of `rocdist` and `rocdist.theory` that has no reference entry."""
    documented = app.env.domains.python_domain.objects
    for module in rocdist, rocdist.theory:
        for name in module.__all__:
            qualified_name = f"{module.__name__}.{name}"
            if not name.startswith("_") and qualified_name not in documented:
                LOGGER.warning("%s is exported but not listed in docs/api.md", qualified_name)


def replace_repository_links(_app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace links to directories and Markdown files outside docs/ with their paths.

    Sphinx cannot resolve those. It serves any other file of the repository as a download.
    """

    def replace_link(match: re.Match[str]) -> str:
        text, path = match["text"], match["path"]
        target = DOCS_DIRECTORY.parent / path
        if not target.exists():
            LOGGER.warning("The link target ../%s does not exist", path, location=docname)
        elif target.is_file() and target.suffix != ".md":
            return match[0]
        return text if path in text else f"{text} (`{path}`)"

    pattern = r"(?<!!)\[(?P<text>[^][]+)\]\(\.\./(?P<path>[^)#]+)(#[^)]*)?\)"
    source[0] = re.sub(pattern, replace_link, source[0])


def setup(app: Sphinx) -> None:
    """Register the event handlers."""
    app.connect("source-read", replace_repository_links)
    app.connect("env-check-consistency", check_api_coverage)
