"""Pilot study data, from which variances are estimated for sample size planning."""

from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from rocdist.curves.columns import match_precision
from rocdist.curves.parameters import documented
from rocdist.curves.sample import DataOptions, Pair, PairOptions, Sample
from rocdist.inference.core.confidence import validate_class_sizes
from rocdist.inference.core.display import Table, Tabular
from rocdist.inference.thresholds.confusion_matrix import (
    find_threshold_vertex,
    tabulate_counts_and_rates,
)
from rocdist.inference.variance.proportions import Proportion
from rocdist.planning.rates import RateName


@documented
class Pilot(Tabular):
    """Pilot data for one or two markers, passed as `pilot` to `sample_size` or `power`.

    The planned study is assumed to have the same distribution of ties, cluster sizes and weights.

    Parameters
    ----------
    score_a, score_b : array_like
        The scores of a marker and, to plan a comparison, of a second one.
    threshold : float, int or category, optional
        For one marker, the threshold at which a sensitivity or a specificity is to be planned.

    Attributes
    ----------
    areas : tuple of float
        The AUC of each marker.
    n_cases, n_controls : int
        The number of observations in each class.
    n_subjects : int or None
        The number of subjects, if any subject has more than one observation.
    sensitivity, specificity : float or None
        The rates at the threshold, if one was given.

    See Also
    --------
    sample_size : Sample size for a target power or confidence interval width.
    power : Power for given sample sizes.

    Examples
    --------
    >>> print(Pilot([0, 0, 0, 1, 1], [1, 2, 4, 3, 5]))
    a pilot of 2 cases and 3 controls
    """

    _exported_attributes = (
        "areas",
        "n_cases",
        "n_controls",
        "n_subjects",
        "sensitivity",
        "specificity",
    )

    def __init__(
        self,
        y_true: ArrayLike,
        score_a: ArrayLike,
        score_b: ArrayLike | None = None,
        *,
        threshold: Any = None,
        **data: Unpack[PairOptions],
    ) -> None:
        self.paired = data.get("y_true_b") is None
        if score_b is None:
            if data.pop("y_true_b", None) is not None:
                raise ValueError("`y_true_b` requires `score_b`, the scores of the second marker.")
            self.samples = [Sample.from_arrays(y_true, score_a, **cast(DataOptions, data))]
        elif threshold is None:
            self.samples = list(Pair.from_arrays(y_true, score_a, score_b, **data)[:2])
        else:
            raise ValueError(
                "`threshold` requires a pilot with one marker, but two were given. "
                "Omit `threshold` or the second marker (score_b)."
            )
        for sample in self.samples:
            sample.design.validate_components(
                "A sample size calculation",
                "A fitted model depends on the sample size. Use the scores of a fixed model.",
                supported=("subjects", "weights"),
            )
            validate_class_sizes(sample)
        groups = self.samples[:1] if self.paired else self.samples
        self.areas = tuple(sample.area for sample in self.samples)
        self.n_cases = sum(group.n_cases for group in groups)
        self.n_controls = sum(group.n_controls for group in groups)
        subject_count = sum(map(_count_subjects, groups))
        self.n_subjects = subject_count if subject_count < self.n_cases + self.n_controls else None
        self.sensitivity: float | None = None
        self.specificity: float | None = None
        self._rates = None
        if threshold is not None:
            vertex = find_threshold_vertex(groups[0], match_precision(score_a, threshold))
            _, self._rates = tabulate_counts_and_rates(groups[0], vertex)
            self.sensitivity, self.specificity = (
                proportion.value for proportion in self._rates[:2]
            )

    def __str__(self) -> str:
        subject_phrase = f" from {self.n_subjects:,} subjects" if self.n_subjects else ""
        weighted = "weighted " * any(sample.design.weights is not None for sample in self.samples)
        sizes = f"{self.n_cases:,} cases and {self.n_controls:,} controls"
        return f"a {weighted}pilot of {sizes}{subject_phrase}"

    def _build_table(self) -> Table:
        rates = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        return str(self).capitalize(), [
            {"AUC": auc, **(rates if self._rates else {})} for auc in self.areas
        ]


def compute_effective_size_ratio(pilot: Pilot, name: RateName) -> float | None:
    """Return the effective sample size per pilot observation for the rate `name`.

    Return None for independent unweighted observations.
    """
    if pilot._rates is None:
        raise ValueError(
            f"A plan for a {name} requires a pilot with one marker and its `threshold`."
        )
    if not pilot.samples[0].design.components:
        return None
    proportion: Proportion = getattr(pilot._rates, name)
    return proportion.size / (pilot.n_cases if name == "sensitivity" else pilot.n_controls)


def _count_subjects(sample: Sample) -> int:
    subject_ids = sample.design.subjects
    return sample.scores.size if subject_ids is None else int(np.max(subject_ids)) + 1
