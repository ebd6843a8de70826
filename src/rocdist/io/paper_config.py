"""Detection of `paper` and `claims` keys that do not apply to a config's edited data sets."""

import re
from pathlib import Path
from typing import Any

from rocdist.config.model import DatasetConfig, StudyConfig
from rocdist.io.files import ARCHIVED_DATA, compute_sha256

# For each data set of the paper: its archived file, and the markers that Tables 7 and 8 report.
_PAPER_DATASETS = {
    "asah": ("aSAH.RData", {"s100b", "ndka"}),
    "churn": ("mlc_churn.RData", {"LR", "SVM", "MLP", "RF"}),
}
_PAPER_ROLES = {"biomarkers": "asah", "classifiers": "churn"}
# Only the replication writes to tables/. A data set's tables are under datasets/.
_REPLICATION_CLAIM = re.compile(rb"^ +table: tables/", re.MULTILINE)


def find_inapplicable_keys(study: StudyConfig, paper_section: Any) -> list[str]:
    """Return the keys (`paper`, `claims`) that require data sets absent from `study`.

    ``paper_section`` is the unvalidated value of `paper`. It remains applicable if it names data
    sets other than those of the paper.
    """
    keys = []
    if isinstance(paper_section, dict) and _PAPER_ROLES.items() <= paper_section.items():
        keys.append("paper")
    if (keys or not paper_section) and study.claims and _has_replication_claims(study.claims):
        keys.append("claims")
    return keys if keys and not _has_paper_datasets(study) else []


def _has_replication_claims(path: Path) -> bool:
    return path.is_file() and bool(_REPLICATION_CLAIM.search(path.read_bytes()))


def _has_paper_datasets(study: StudyConfig) -> bool:
    return all(
        name in study.datasets
        and markers <= set(study.datasets[name].markers)
        and _get_checksum(study.datasets[name]) == compute_sha256(ARCHIVED_DATA / filename)
        for name, (filename, markers) in _PAPER_DATASETS.items()
    )


def _get_checksum(dataset: DatasetConfig) -> str | None:
    return (
        compute_sha256(dataset.path) if dataset.path and dataset.path.is_file() else dataset.sha256
    )
