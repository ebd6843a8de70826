"""The ``init``, ``plan``, ``claims`` and ``audit`` subcommands, which do not run the workflow."""

from typing import Any

import typer

DEFAULT_STUDY_FILENAME = "study.yaml"


def create_option(metavar: str, help: str) -> Any:
    """Return a Typer option whose default value is hidden in the help text."""
    return typer.Option(metavar=metavar, help=help, show_default=False)
