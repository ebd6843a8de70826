"""The versions, checksums and config of a run, without directory names or credentials.

Reports are shared with others, so paths and URLs are redacted.
"""

import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from rocdist.config.model import StudyConfig
from rocdist.report.blocks import Table

PACKAGES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "matplotlib", "snakemake")


def get_versions(libraries: Sequence[str] = PACKAGES) -> dict[str, str]:
    packages = {name: version(name) for name in ("rocdist", *libraries)}
    return {"Python": platform.python_version()} | packages


def tabulate_input_checksums(study: StudyConfig, file_checksums: Mapping[Path, str]) -> Table:
    """Tabulate the SHA-256 of each input. `file_checksums` maps local paths to digests."""
    rows = []
    for name, dataset in study.datasets.items():
        for role, source in dataset.sources.items():
            checksum = (
                file_checksums[source.path] if source.path else (source.frame or source).sha256
            )
            rows.append([f"{dataset.label or name}, {role}", source.origin, str(checksum)])
    if study.claims:
        rows.append(["Claims", study.claims.name, file_checksums[study.claims]])
    return build_checksum_table(rows)


def build_checksum_table(rows: list[list[str]]) -> Table:
    return Table("Checksums", "", ["Input", "File", "SHA-256"], rows, kind="prose")


def dump_config(study: StudyConfig) -> str:
    """Return the redacted config of `study` as YAML, including the default values."""
    settings = _redact_config(study.model_dump(exclude_none=True, exclude={"source"}))
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _redact_config(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _redact_config(item, key) for key, item in value.items()}
    if isinstance(value, Path):
        return value.name
    if key == "url" and isinstance(value, str):
        # The userinfo may contain a password, and the query a token.
        url = urlsplit(value)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    return value
