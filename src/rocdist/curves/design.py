"""The sampling design: subjects, sampling weights, cross-validation folds and censoring."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from rocdist.curves.censoring import CensoringModel
from rocdist.curves.counting import Counts, Floats
from rocdist.errors import NotApplicable

Component = Literal["subjects", "weights", "folds", "censoring"]

_COMPONENT_DESCRIPTIONS: dict[Component, str] = {
    "subjects": "multiple observations per subject",
    "weights": "unequal weights",
    "folds": "cross-validated scores",
    "censoring": "censored times",
}


@dataclass(frozen=True, eq=False)
class Design:
    """The sampling design. By default, observations are independent and equally weighted.

    >>> subject, weight = np.array(["p", "q", "p"]), np.array([2.0, 2, 2])
    >>> Design.from_arrays(subject=subject, sample_weight=weight).components
    ('subjects',)
    """

    ids: NDArray[Any] | None = None
    """Each row's original subject identifier, used to detect subjects shared by two samples."""
    weights: Floats | None = None
    """The sampling weights, scaled to a maximum of 1. None if they are all equal."""
    folds: Counts | None = None
    """Each row's zero-based fold index. None unless there are at least two folds."""
    pooled_folds: Counts | None = None
    """The fold indices before pooling, kept to detect repeated cross-validation."""
    censoring: CensoringModel | None = None
    """The cohort's censoring model at a horizon. `weights` then include the censoring weights."""

    @staticmethod
    def from_arrays(
        subject: NDArray[Any] | None = None,
        sample_weight: Floats | None = None,
        fold: NDArray[Any] | None = None,
    ) -> Design:
        """Build the design from columns with no missing values and only positive weights."""
        weights = folds = None
        if sample_weight is not None and sample_weight.min() < sample_weight.max():
            weights = sample_weight / sample_weight.max()
        if fold is not None and (fold != fold[0]).any():
            folds = _encode_labels(fold)
        return Design(subject, weights, folds)

    @cached_property
    def subjects(self) -> Counts | None:
        """Each row's zero-based subject index. None unless a subject has multiple rows."""
        if self.ids is None:
            return None
        codes = _encode_labels(self.ids)
        return codes if codes.max() + 1 < codes.size else None

    @property
    def is_clustered(self) -> bool:
        """Whether any subject has multiple observations, excluding cross-validation repeats."""
        return (
            self.subjects is not None and int(self._subject_fold_counts.sum()) < self.subjects.size
        )

    @property
    def repeats(self) -> int:
        """The number of cross-validation repeats; 1 if it differs between subjects."""
        counts = self._subject_fold_counts
        return int(counts[0]) if counts.min() == counts.max() else 1

    @cached_property
    def _subject_fold_counts(self) -> Counts:
        """The number of folds in which each subject appears."""
        if self.subjects is None:
            return np.ones(1, np.int64)
        folds = self.pooled_folds if self.folds is None else self.folds
        size = self.subjects.max() + 1
        cells = self.subjects if folds is None else self.subjects + size * folds
        return np.bincount(np.unique(cells) % size)

    @property
    def components(self) -> tuple[Component, ...]:
        """The design components present. Empty for independent unweighted observations."""
        return tuple(name for name in _COMPONENT_DESCRIPTIONS if getattr(self, name) is not None)

    def find_complete_folds(self, classes: NDArray[Any], class_count: int) -> list[Counts]:
        """Return the row indices of each fold that contains all `class_count` class codes."""
        codes = np.asarray(self.folds)
        folds = np.split(np.argsort(codes, stable=True), np.bincount(codes).cumsum()[:-1])
        return [rows for rows in folds if np.bincount(classes[rows], None, class_count).all()]

    def take_rows(self, rows: NDArray[Any]) -> Design:
        """Return the design of the subset `rows`."""
        parts = self.ids, self.weights, self.folds
        subset = Design.from_arrays(*(None if part is None else part[rows] for part in parts))
        if self.pooled_folds is None:
            return subset
        return replace(subset, pooled_folds=self.pooled_folds[rows])

    def validate_components(
        self, method: str, remedy: str, *, supported: tuple[Component, ...] = ()
    ) -> None:
        """Raise NotApplicable if the design has a component that is not in `supported`.

        The error message names `method` and ends with `remedy`.
        """
        descriptions = (
            _COMPONENT_DESCRIPTIONS
            if self.is_clustered
            else _COMPONENT_DESCRIPTIONS | {"subjects": _COMPONENT_DESCRIPTIONS["folds"]}
        )
        if unsupported := dict.fromkeys(
            descriptions[name] for name in self.components if name not in supported
        ):
            raise NotApplicable(f"{method} cannot account for {' or '.join(unsupported)}. {remedy}")

    def encode_shared_subjects(self, other: Design) -> list[Counts] | None:
        """Encode the subject identifiers of this design and `other` with shared integer codes.

        Return one array of codes per design, or None if the designs have no subject in common.
        """
        if self.ids is None or other.ids is None:
            return None
        common = None if self.ids.dtype == other.ids.dtype else object
        codes = _encode_labels(np.concatenate([self.ids, other.ids], dtype=common))
        sample_codes = np.split(codes, [self.ids.size])
        return sample_codes if np.isin(sample_codes[0], sample_codes[1]).any() else None


IID_DESIGN = Design()


def _encode_labels(labels: NDArray[Any]) -> Counts:
    """Encode `labels` as integers in sorted order, independently of the row order."""
    if labels.dtype.kind != "O":
        return np.unique(labels, return_inverse=True)[1]

    return pd.factorize(labels, sort=True)[0]
