"""Lookup of the Snakemake rule that produces a source file, when rocdist is used as a module."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any


def find_rule_output(rules: Iterable[Any], path: Path) -> str | None:
    """Return the resolved `path` in the form that its producer in `rules` declares, or None.

    Snakemake matches inputs to outputs as strings, and a rule's output pattern may be relative,
    absolute or behind a symbolic link.
    """
    for rule in rules:
        for pattern in map(str, rule.output):
            prefix = Path(*takewhile(lambda part: "{" not in part, Path(pattern).parts))
            if path.is_relative_to(resolved_prefix := prefix.resolve()):
                candidate = str(prefix / path.relative_to(resolved_prefix))
                if rule.is_producer(candidate):
                    return candidate
    return None
