"""Multiclass samples and their AUC, which is a mean of binary AUCs.

Hand and Till (2001) average, over all pairs of classes, the AUC of each class's score column
against the other class. The mean over the other classes equals one AUC against their equally
weighted mixture, so each column is sorted only once, whatever the number of pairs.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rocdist.curves.class_columns import match_class_columns
from rocdist.curves.columns import NamedArray, to_rankable_floats
from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Counts, Floats, argsort_scores
from rocdist.curves.design import Design
from rocdist.curves.follow_up import validate_complete_folds, validate_design_options
from rocdist.curves.rows import as_read_only, read_analysis_columns
from rocdist.curves.sample import Direction, NanPolicy, validate_choice
from rocdist.curves.ties import count_ties, look_up_blocks
from rocdist.errors import NotApplicable

Average = Literal["pairs", "rest"]


class MulticlassPlacements(NamedTuple):
    """The multiclass AUC and each observation's contribution to its variance."""

    area: float
    centered_placements: Floats
    """Each observation's centered placement values, as a weighted sum over the binary AUCs."""
    normalized_weights: Floats
    """Each observation's weight as a proportion of its class total; 0 in an incomplete fold."""
    class_coefficients: Floats
    """Each class's total weight, as cases or as controls, in the binary AUCs. They sum to 2."""


@dataclass(frozen=True, eq=False)
class ClassSample:
    """Scores for a multiclass outcome: one column per class, or one column for ordered classes."""

    labels: tuple[Any, ...]
    codes: Counts
    """Each observation's class, as an index into `labels`."""
    columns: tuple[Floats, ...]
    """Higher values indicate the column's class or, with a single column, a later class."""
    average: Average
    design: Design

    @property
    def area(self) -> float:
        return self.placements.area

    @cached_property
    def folds(self) -> list[Counts | slice]:
        """The row indices of each fold that contains every class."""
        if self.design.folds is None:
            return [slice(None)]
        if complete_folds := self.design.find_complete_folds(self.codes, len(self.labels)):
            return list(complete_folds)
        raise NotApplicable(
            f"None of the {np.unique(self.design.folds).size} folds in `fold` contains all "
            f"{len(self.labels)} classes, so the AUC is undefined. Use fewer, stratified folds."
        )

    @cached_property
    def placements(self) -> MulticlassPlacements:
        """The AUC and the placements, computed within each fold and centered at the mean."""
        centered, row_weights = np.zeros((2, self.codes.size))
        fold_coefficients, fold_aucs = [], []
        for rows in self.folds:
            codes = self.codes[rows]
            weights = None if self.design.weights is None else self.design.weights[rows]
            totals = np.bincount(codes, weights).astype(np.float64)
            row_weights[rows] = (1 if weights is None else weights) / totals[codes]
            placements, terms = np.zeros(codes.size), []
            for column, weight, case, control_weights in self._generate_comparisons(totals):
                mixture = np.stack([case, control_weights / control_weights.sum()])
                area = _add_row_placements(
                    column[rows], codes, row_weights[rows], mixture, weight, placements
                )
                terms.append((area, weight * mixture.sum(axis=0)))
            centered[rows] = placements
            fold_aucs.append([area for area, _ in terms])
            fold_coefficients.append([coefficients for _, coefficients in terms])
        means, coefficients = np.mean(fold_aucs, axis=0), np.mean(fold_coefficients, axis=0)
        for rows, class_coefficients in zip(self.folds, fold_coefficients, strict=True):
            centered[rows] -= (means @ class_coefficients)[self.codes[rows]]
        row_weights /= len(self.folds)
        if self.average == "pairs":  # Independent of class sizes, so center within each class.
            centered -= np.bincount(self.codes, centered * row_weights)[self.codes]
        area = float(np.average(means, weights=coefficients.sum(axis=1)))
        return MulticlassPlacements(area, centered, row_weights, coefficients.sum(axis=0))

    def _generate_comparisons(
        self, totals: Floats
    ) -> Iterator[tuple[Floats, float, Floats, Floats]]:
        """Yield the binary comparisons whose AUCs are averaged, given the class weight `totals`.

        Each is a tuple of the score column, the weight in the average, the one-hot vector of the
        case class, and the unnormalized weight of each class among the controls.
        """
        class_count = totals.size
        for k, case in enumerate(np.eye(class_count)):
            if len(self.columns) > 1:
                control_weights = (1 - case) * (totals if self.average == "rest" else 1)
                yield self.columns[k], 1 / class_count, case, control_weights
            elif k:
                earlier = (np.arange(class_count) < k).astype(np.float64)
                yield self.columns[0], 2 * k / (class_count * (class_count - 1)), case, earlier


def _add_row_placements(
    scores: Floats, codes: Counts, row_weights: Floats, mixture: Floats, weight: float, out: Floats
) -> float:
    """Add each observation's placement value, times `weight`, to `out`, and return the AUC.

    Heavily tied `scores` are aggregated by distinct score and class instead of being sorted. See
    `_accumulate_placements` for `mixture`.
    """
    ties, class_count = (
        count_ties(as_read_only(codes == 0), as_read_only(scores), 1.0),
        mixture.shape[1],
    )
    if ties is None:
        return _accumulate_placements(
            argsort_scores(scores), scores, codes, row_weights, mixture, weight, out
        )
    row_cells = look_up_blocks(ties, as_read_only(scores), 1.0) * class_count + codes
    cells = np.arange(ties.order.size * class_count)
    cell_weights = np.asarray(np.bincount(row_cells, row_weights, cells.size), np.float64)
    placements = np.zeros(cells.size)
    area = _accumulate_placements(
        cells,
        cells // class_count * 1.0,
        cells % class_count,
        cell_weights,
        mixture,
        weight,
        placements,
    )
    out += placements[row_cells]
    return area


@compile_loop
def _accumulate_placements(
    order: Counts,
    scores: Floats,
    codes: Counts,
    row_weights: Floats,
    mixture: Floats,
    weight: float,
    out: Floats,
) -> float:
    """Add each observation's placement, times `weight`, to `out`, and return the AUC.

    The two rows of `mixture` hold each class's proportion of the cases and of the controls.
    """
    # Random memory access is fast only in a loop that does nothing else, so gather first.
    scores, codes, row_weights = scores[order], codes[order], row_weights[order]
    placements = np.empty(order.size)
    cases_below = controls_below = concordant = discordant = 0.0
    start = 0
    while start < order.size:
        end, cases, controls = start, 0.0, 0.0
        while end < order.size and scores[end] == scores[start]:
            cases += mixture[0, codes[end]] * row_weights[end]
            controls += mixture[1, codes[end]] * row_weights[end]
            end += 1
        case_placement, cases_below_midpoint = (
            controls_below + controls / 2,
            cases_below + cases / 2,
        )
        for i in range(start, end):
            placements[i] = mixture[0, codes[i]] * case_placement + mixture[1, codes[i]] * (
                1 - cases_below_midpoint
            )
        concordant += cases * case_placement
        discordant += controls * cases_below_midpoint
        start, cases_below, controls_below = end, cases_below + cases, controls_below + controls
    for i, row in enumerate(order):
        out[row] += weight * placements[i]
    return concordant / (concordant + discordant)  # This denominator keeps 0 and 1 exact.


def build_class_samples(
    y_true: ArrayLike,
    markers: dict[str, tuple[Any, Direction]],
    classes: Sequence[Any],
    average: Average = "pairs",
    *,
    nan_policy: NanPolicy = "raise",
    **design: Any,
) -> list[ClassSample]:
    """Validate `markers`, and build their samples from the rows with no missing score.

    >>> markers = {"x": ([1, 2, 2, 3, 4, 5], "higher")}
    >>> [sample] = build_class_samples(list("aabbcc"), markers, list("abc"))
    >>> round(sample.area, 4) == round((0.875 + 1 + 1) / 3, 4)
    True
    """
    validate_design_options(nan_policy, design)
    validate_choice("average", average, Average)
    labels = _validate_classes(classes)
    marker_columns = {
        name: _extract_class_columns(name, scores, labels) for name, (scores, _) in markers.items()
    }
    score_columns = {name: data for part in marker_columns.values() for name, data in part.items()}
    table, shared_design = read_analysis_columns(
        ("y_true", y_true), score_columns, design, omit=nan_policy == "omit"
    )
    codes, samples = _encode_labels(table["y_true"], labels), []
    for name, (_, direction) in markers.items():
        validate_choice("direction", direction, Direction)
        if average == "rest" and len(marker_columns[name]) == 1:
            raise NotApplicable(
                f"average='rest' requires one score column per class, but {name} has a single "
                "column, for which the one-vs-rest AUC of an intermediate class is undefined. "
                "Omit `average`."
            )
        sign = 1.0 if direction == "higher" else -1.0
        columns = tuple(
            sign * to_rankable_floats(table[column])[0] for column in marker_columns[name]
        )
        samples.append(ClassSample(labels, codes, columns, average, shared_design))
    if shared_design.folds is not None and nan_policy == "raise":
        validate_complete_folds(len(samples[0].folds), shared_design, "a class")
    return samples


def _validate_classes(classes: Any) -> tuple[Any, ...]:
    if np.ndim(classes) != 1 or len(set(classes)) < max(len(classes), 2):
        raise ValueError(f"classes must contain two or more distinct labels, not {classes!r}.")
    return tuple(classes.tolist() if hasattr(classes, "tolist") else classes)


def _extract_class_columns(name: str, scores: Any, labels: tuple[Any, ...]) -> dict[str, Any]:
    """Return the columns of `scores` in the order of `labels`.

    Each key is the column's name in error messages: `name`, with a subscript if `scores` is a
    table.
    """
    keys = list(scores if isinstance(scores, Mapping) else getattr(scores, "columns", ()))
    matched = list(labels) if set(keys) == set(labels) else None
    if not matched and len(keys) == len(labels) and not _has_default_names(scores, keys):
        matched = match_class_columns(name, keys, labels)
    if isinstance(scores, Mapping) and not matched:
        raise ValueError(f"The keys of {name} must be the classes {list(labels)}, not {keys}.")
    if keys:
        columns = {f"{name}[{key!r}]": scores[key] for key in matched or keys}
    elif np.ndim(scores) == 2:
        columns = {f"{name}[:, {k}]": column for k, column in enumerate(np.asanyarray(scores).T)}
    else:
        return {name: scores}
    if len(columns) not in (1, len(labels)):
        raise ValueError(
            f"{name} has {len(columns):,} columns for {len(labels)} classes. Pass one column per "
            "class in the order of `classes`, or a single column for ordered classes."
        )
    return columns


def _has_default_names(table: Any, keys: list[Any]) -> bool:
    """Return whether `keys` are the default column names of a pandas or polars `table`."""
    if type(getattr(table, "columns", None)).__name__ == "RangeIndex":
        return bool(keys[0] == 0)
    return keys == [f"column_{index}" for index in range(len(keys))]


def _encode_labels(column: NamedArray, labels: tuple[Any, ...]) -> Counts:
    codes = np.full(column.values.size, -1)
    for code, label in enumerate(labels):
        codes += (code + 1) * (column.values == label)
    if codes.min() < 0:
        unknown_label = column.values[codes < 0][:1].tolist()[0]
        raise ValueError(
            f"{column.name} has the label {unknown_label!r}, which is not among the classes "
            f"{list(labels)}. Add it to classes, or remove its rows."
        )
    if not (sizes := np.bincount(codes, minlength=len(labels))).all():
        raise NotApplicable(
            f"classes contains {labels[sizes.argmin()]!r}, but y_true has no observation of it. "
            "Remove it from classes to average over the other classes."
        )
    return codes
