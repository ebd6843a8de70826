"""Branch-and-bound search for integer 2 x 2 tables whose measures lie within given limits.

A box is a hyperrectangle in the space of (cases, controls, TP, TN). Every measure is monotone in
the accuracy of the test and in the prevalence, so its extrema over a box are at the box's vertices.
A box whose range excludes the limits is pruned. The others are bisected until a table is found or
no box remains.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocdist.audit.reported.numbers import MAX_SUBJECTS

MeasureLimits = Mapping[str, tuple[float, float]]
"""The minimum and maximum of selected measures, and of `cases`, `controls` and `total`."""
BoxArray = NDArray[np.float64]
"""Search boxes, with the shape (2, 4, box count).

Axis 0 is the bound (lower, upper), and axis 1 is the dimension (cases, controls, tp, tn).
"""

MAX_BOXES = 500_000
_MIN_BOXES, _BATCH_SIZE = 128, 2048
_RATE_TOLERANCE = np.array([-1e-13, 1e-13]).reshape(2, 1, 1)


class Table(NamedTuple):
    """The counts of true positives, false positives, false negatives and true negatives."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    def __str__(self) -> str:
        return f"TP {self.tp:,}, FP {self.fp:,}, FN {self.fn:,}, TN {self.tn:,}"


class SearchLimitError(Exception):
    """The search exceeded `max_boxes`, which a large sample with few precise rates can cause."""


def _compute_proportion(count: Any, complement_count: Any) -> Any:
    return count / (count + complement_count)


MeasureFunction = Callable[[Table], Any]
MEASURES: dict[str, MeasureFunction] = {
    "tp": lambda t: t.tp,
    "fp": lambda t: t.fp,
    "fn": lambda t: t.fn,
    "tn": lambda t: t.tn,
    "prevalence": lambda t: _compute_proportion(t.tp + t.fn, t.fp + t.tn),
    "sensitivity": lambda t: _compute_proportion(t.tp, t.fn),
    "specificity": lambda t: _compute_proportion(t.tn, t.fp),
    "ppv": lambda t: _compute_proportion(t.tp, t.fp),
    "npv": lambda t: _compute_proportion(t.tn, t.fn),
    "accuracy": lambda t: _compute_proportion(t.tp + t.tn, t.fp + t.fn),
    "f1": lambda t: _compute_proportion(2 * t.tp, t.fp + t.fn),
    "lr_positive": lambda t: _compute_proportion(t.tp, t.fn) / _compute_proportion(t.fp, t.tn),
    "lr_negative": lambda t: _compute_proportion(t.fn, t.tp) / _compute_proportion(t.tn, t.fp),
    # AUC bounds: the rectangle below the operating point is included, the one above is excluded.
    "min_auc": lambda t: _compute_proportion(t.tp, t.fn) * _compute_proportion(t.tn, t.fp),
    "max_auc": lambda t: 1 - _compute_proportion(t.fn, t.tp) * _compute_proportion(t.fp, t.tn),
}


def build_measures_at_prevalence(prevalence: float) -> dict[str, MeasureFunction]:
    """Return `MEASURES` with PPV, NPV and accuracy computed by Bayes' rule at `prevalence`."""

    def reweight_measure(measure: MeasureFunction) -> MeasureFunction:
        def compute_reweighted_measure(t: Table) -> Any:
            case_weight, control_weight = (
                prevalence / (t.tp + t.fn),
                (1 - prevalence) / (t.fp + t.tn),
            )
            return measure(
                Table(
                    t.tp * case_weight,
                    t.fp * control_weight,
                    t.fn * case_weight,
                    t.tn * control_weight,
                )
            )

        return compute_reweighted_measure

    return MEASURES | {
        name: reweight_measure(MEASURES[name]) for name in ("ppv", "npv", "accuracy")
    }


def compute_measure(measure: MeasureFunction, table: Table) -> Any:
    """Return `measure` of `table`, with 0 / 0 replaced by 0.

    Software prints 0 in that case, as for the PPV of a test with no positive results.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        values = measure(Table(*np.asarray(table, float)))
    return np.where(np.isnan(values), 0, values)


def find_tables(
    limits: MeasureLimits,
    max_count: int = 1,
    measures: Mapping[str, MeasureFunction] = MEASURES,
    max_boxes: int = MAX_BOXES,
) -> list[Table]:
    """Return up to `max_count` 2 x 2 tables whose `measures` lie within `limits`.

    A shorter list is exhaustive. Visiting more than `max_boxes` boxes raises `SearchLimitError`.
    """
    search = _TableSearch(limits, measures)
    cases, controls = (limits.get(name, (1, MAX_SUBJECTS)) for name in ("cases", "controls"))
    stack = [np.array([cases, controls, (0, cases[1]), (0, controls[1])], float).T[..., None]]
    tables: dict[Table, None] = {}
    visited_count = 0
    while stack and len(tables) < max_count:
        boxes = search.prune_boxes(search.tighten_boxes(stack.pop()))
        tables |= dict.fromkeys(search.find_centre_tables(boxes, max_count))
        if (visited_count := visited_count + boxes.shape[-1]) > max_boxes:
            raise SearchLimitError(
                f"The search visited {visited_count:,} boxes, exceeding max_boxes={max_boxes:,}."
            )
        if (boxes := boxes[..., (boxes[0] < boxes[1]).any(axis=0)]).size:
            boxes = _bisect_boxes(boxes)
            while boxes.shape[-1] < _MIN_BOXES and (boxes[0] < boxes[1]).any():
                boxes = _bisect_boxes(search.tighten_boxes(boxes))
            stack += [
                boxes[..., i : i + _BATCH_SIZE] for i in range(0, boxes.shape[-1], _BATCH_SIZE)
            ]
    return list(tables)[:max_count]


class _TableSearch:
    def __init__(self, limits: MeasureLimits, measures: Mapping[str, MeasureFunction]) -> None:
        self._constraints = [
            (measures[key], *bounds) for key, bounds in limits.items() if key in measures
        ]
        self._total = limits["total"][0] if "total" in limits else None
        rates = [limits.get(key, (0, 1)) for key in ("sensitivity", "specificity")]
        self._rates = np.clip(rates, -1, 2).T[..., None] + _RATE_TOLERANCE

    def tighten_boxes(self, boxes: BoxArray) -> BoxArray:
        """Tighten the bounds of `boxes` by constraint propagation, and drop empty boxes.

        The constraints are the limits on the total, the sensitivity and the specificity.
        """
        lower_bounds, upper_bounds = boxes
        if self._total is not None:
            lower_bounds[:2] = np.maximum(lower_bounds[:2], self._total - upper_bounds[1::-1])
            upper_bounds[:2] = np.minimum(upper_bounds[:2], self._total - lower_bounds[1::-1])
        lower_bounds[2:] = np.maximum(lower_bounds[2:], np.ceil(self._rates[0] * lower_bounds[:2]))
        upper_bounds[2:] = np.minimum(
            upper_bounds[2:], np.floor(self._rates[1].clip(max=1) * upper_bounds[:2])
        )
        return boxes[..., (lower_bounds <= upper_bounds).all(axis=0)]

    def prune_boxes(self, boxes: BoxArray) -> BoxArray:
        """Return the `boxes` in which the range of every measure overlaps its limits."""
        rates = boxes[:, 2:] / boxes[::-1, :2].clip(1) + _RATE_TOLERANCE
        rates = rates.clip(*self._rates).clip(0, 1)
        cases, controls = boxes[:, None, 0], boxes[::-1, None, 1]
        tp, tn = cases * rates[:, 0], controls * rates[:, 1]
        vertices = Table(tp, controls - tn, cases - tp, tn)
        is_infeasible = np.zeros(boxes.shape[-1], bool)
        with np.errstate(divide="ignore", invalid="ignore"):
            for measure, low, high in self._constraints:
                values = measure(vertices).reshape(4, -1)  # NaN never prunes a box.
                is_infeasible |= (values < low).all(axis=0) | (values > high).all(axis=0)
        return boxes[..., ~is_infeasible]

    def find_centre_tables(self, boxes: BoxArray, max_count: int) -> list[Table]:
        cases, controls, tp, tn = boxes.sum(axis=0) // 2
        controls = controls if self._total is None else self._total - cases
        cells = np.array([tp, controls - tn, cases - tp, tn])
        cells = cells[:, (cells >= 0).all(axis=0)]
        for measure, low, high in self._constraints:
            if cells.size:
                values = compute_measure(measure, Table(*cells))
                cells = cells[:, (low <= values) & (values <= high)]
        return [Table(*map(int, table)) for table in cells.T[:max_count]]


def _bisect_boxes(boxes: BoxArray) -> BoxArray:
    """Bisect each of `boxes` along the dimension that is longest relative to its class size.

    That dimension contributes most to the range of the rates.
    """
    lower_bounds, upper_bounds = boxes
    lengths = (upper_bounds - lower_bounds) / upper_bounds[[0, 1, 0, 1]].clip(1)
    dimension, box_indices = lengths.argmax(axis=0), np.arange(boxes.shape[-1])
    middle = (lower_bounds[dimension, box_indices] + upper_bounds[dimension, box_indices]) // 2
    lower, upper = boxes.copy(), boxes.copy()
    lower[1, dimension, box_indices], upper[0, dimension, box_indices] = middle, middle + 1
    return np.concatenate([lower, upper[..., lengths.any(axis=0)]], axis=-1)
