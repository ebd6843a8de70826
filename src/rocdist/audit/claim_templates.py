"""Claims file templates: the commonly reported cells, with empty `printed` values.

A template contains no computed value, so that the values entered come from the paper alone.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from rocdist.analyses import ANALYSES
from rocdist.analyses.tests import HypothesisTestSettings
from rocdist.audit.reported.numbers import DISPLAY_NAMES, RATE_NAMES, RATIO_NAMES
from rocdist.config.model import DatasetConfig, StudyConfig
from rocdist.study import output_paths
from rocdist.study.template.text import format_yaml_scalar

_INSTRUCTIONS = """\
# Enter each number between the quotes as the paper prints it, such as "0.73 (0.63-0.83)", "81.0%"
# or "<0.001", and fill in `where`. Blank claims are skipped. docs/audit.md lists all keys.
"""
_METHOD_HINT = "# If the paper names its method, add it to the claim, as in `method: delong`.\n"
_COUNT_LABELS = {"n_rows": "Rows", "n_positive": "Cases", "n_negative": "Controls"}
_CUTOFF_MEASURES = [
    key for key in RATE_NAMES | RATIO_NAMES if key not in ("prevalence", "accuracy", "f1")
]


class _ClaimTemplate(NamedTuple):
    description: str
    table: str
    row: dict[str, Any]
    column: str


def build_claims_template(study: StudyConfig) -> str:
    """Return the YAML template of a claims file for `study`, using only its config."""
    entries = []
    for name, dataset in study.datasets.items():
        analyses = (
            analysis for analysis in ANALYSES.values() if analysis.is_applicable_to(dataset)
        )
        stems = {table.name for analysis in analyses for table in analysis.tables}
        for description, stem, row, column in _iter_claim_templates(study, dataset):
            id_parts = [name] * (len(study.datasets) > 1) + [*map(str, row.values()), column]
            if stem in stems:
                claim_id = re.sub(r"\s+", "-", "-".join(id_parts))
                entries.append(
                    _format_entry(
                        claim_id, description, output_paths.get_table_path(name, stem), row, column
                    )
                )
    return _INSTRUCTIONS + _METHOD_HINT + "".join(entries)


def build_reported_template() -> str:
    """Return the YAML template of a `reported` claim, which is checked without data."""
    numbers = "".join(f'    {key}: ""\n' for key in DISPLAY_NAMES)
    return f"{_INSTRUCTIONS}\n- id: first-test\n  where:\n  reported:\n{numbers}"


def _format_entry(
    claim_id: str, description: str, table: str, row: dict[str, Any], column: str
) -> str:
    cell = yaml.safe_dump(
        {"table": table, **({"row": row} if row else {}), "column": column},
        default_flow_style=None if row else False,
        sort_keys=False,
        allow_unicode=True,
    )
    lines = [
        f"id: {format_yaml_scalar(claim_id)}",
        f"about: {format_yaml_scalar(description)}",
        "where:",
        'printed: ""',
    ]
    return "\n- " + "\n  ".join([*lines, *cell.splitlines()]) + "\n"


def _iter_claim_templates(study: StudyConfig, dataset: DatasetConfig) -> Iterator[_ClaimTemplate]:
    marker_set, tests = dataset.marker_set, HypothesisTestSettings.from_config(study, dataset).tests
    horizons = [f"{horizon:.12g}" for horizon in dataset.outcome.horizons or ()]
    horizon_suffix = f" at {horizons[0]}" if horizons else ""
    ordinal_markers = [score.column for score in dataset.scores if score.levels]
    for column, description in _COUNT_LABELS.items():
        if column == "n_rows" or dataset.outcome.kind == "binary":
            yield _ClaimTemplate(f"{description} in the data", "counts", {}, column)
    for marker, label in marker_set.labels.items():
        marker_keys = {"marker": marker}
        yield _ClaimTemplate(f"AUC of {label}{horizon_suffix}", "summary", marker_keys, "auc")
        for horizon in horizons[1:]:
            yield _ClaimTemplate(
                f"AUC of {label} at {horizon}",
                "horizons",
                marker_keys | {"horizon": horizon},
                "auc",
            )
        if "mann_whitney" in tests and dataset.outcome.kind == "binary":
            row = {"test": "mann_whitney", **marker_keys}
            yield _ClaimTemplate(f"P-value of {label} for AUC = 0.5", "tests", row, "p_value")
        youden_keys = marker_keys | {"rule": "youden"}
        if marker not in ordinal_markers:  # Ordinal thresholds are level names.
            yield _ClaimTemplate(
                f"Optimal cut-off of {label}", "accuracy", youden_keys, "threshold"
            )
        keys_by_threshold = {
            t: marker_keys | {"rule": "given", "target": t} for t in marker_set.thresholds[marker]
        }
        for cutoff, row in (keys_by_threshold or {"its optimal cut-off": youden_keys}).items():
            for key in _CUTOFF_MEASURES:
                description = DISPLAY_NAMES[key][0].upper() + DISPLAY_NAMES[key][1:]
                yield _ClaimTemplate(f"{description} of {label} at {cutoff}", "accuracy", row, key)
        if marker in dataset.risks:
            for key in "brier", "intercept", "slope":
                yield _ClaimTemplate(
                    f"Calibration of {label}, {key}", "calibration", marker_keys, key
                )
    for marker, versus in marker_set.pairs if "delong" in tests else ():
        row = {"test": "delong", "marker": marker, "versus": versus}
        pair_label = f"{marker_set.labels[marker]} minus {marker_set.labels[versus]}"
        yield _ClaimTemplate(f"Difference in AUC, {pair_label}", "tests", row, "difference")
        yield _ClaimTemplate(
            f"P-value of the difference in AUC, {pair_label}", "tests", row, "p_value"
        )
