"""Populations with a known ROC curve, for the simulation. They share no code with rocdist."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri


def build_binormal_curves(sd_ratio):
    """Return the binormal ROC curve and its inverse; `sd_ratio` is case SD over control SD."""
    return (
        lambda u, shift: ndtr((shift + ndtri(u)) / sd_ratio),
        lambda v, shift: ndtr(sd_ratio * ndtri(v) - shift),
    )


def pair_with_inverse(curve):
    return curve, lambda v, strength: curve(v, -strength)


# Each family's curve and inverse curve. A greater strength gives a greater AUC.
FAMILIES = {
    "normal": build_binormal_curves(1),
    "normal, SD ratio 2": build_binormal_curves(2),
    "normal, SD ratio 0.5": build_binormal_curves(0.5),
    "phr": pair_with_inverse(lambda u, strength: u ** np.exp(-strength)),
    "marshall_olkin": pair_with_inverse(lambda u, strength: u / (u + (1 - u) * np.exp(-strength))),
}

# Each scale's cut points, as upper-tail probabilities of an equal mixture of cases and controls.
SCALES = {
    "continuous": None,
    "10 levels": np.arange(1, 10) / 10,
    "5 levels": np.arange(1, 5) / 5,
    "3 levels": [0.25, 0.5],
}


class Curve:
    """Base class for quantities derived from the `vertices` of a population ROC curve."""

    def compute_tpr(self, fpr):
        return np.interp(fpr, *self.vertices)

    def compute_partial_auc(self, low, high):
        interior = slice(*np.searchsorted(self.vertices[0], [low, high]))
        fpr = np.concatenate([[low], self.vertices[0][interior], [high]])
        return np.trapezoid(self.compute_tpr(fpr), fpr)

    def compute_rates(self, threshold):
        """Return the sensitivity and specificity of the rule score >= `threshold`."""
        if threshold == np.inf:
            return 0, 1
        fpr = -threshold if self.scale == "continuous" else self.vertices[0][-int(threshold)]
        return self.compute_tpr(fpr), 1 - fpr


@dataclass(frozen=True)
class BinaryMarker(Curve):
    """A binary test, positive in the proportions `controls` and `cases` of the two classes."""

    controls: float
    cases: float
    scale = "binary"

    @property
    def family(self):
        return (
            f"positive in {100 * self.controls:g}% of controls and {100 * self.cases:g}% of cases"
        )

    @property
    def auc(self):
        return round((1 + self.cases - self.controls) / 2, 12)

    @property
    def vertices(self):
        return np.array([0, self.controls, 1]), np.array([0, self.cases, 1])

    def generate_scores(self, is_case, noise):
        return np.where(ndtr(-noise) < np.where(is_case, self.cases, self.controls), -1, -2)


@dataclass(frozen=True)
class Population(Curve):
    """A marker whose ROC curve has the given `auc` after discretization to `scale`."""

    family: str
    auc: float
    scale: str

    @cached_property
    def strength(self):
        def compute_auc(strength):
            fpr, tpr = self._compute_vertices(strength)
            return np.trapezoid(tpr, fpr)

        return brentq(lambda strength: compute_auc(strength) - self.auc, -1, 9)

    @cached_property
    def vertices(self):
        return self._compute_vertices(self.strength)

    def _compute_vertices(self, strength):
        fpr = ndtr(np.linspace(-30, 9, 40_001))
        tpr = FAMILIES[self.family][0](fpr, strength)
        if SCALES[self.scale] is not None:
            fpr = np.interp(SCALES[self.scale], (fpr + tpr) / 2, fpr)
            tpr = FAMILIES[self.family][0](fpr, strength)
        return np.concatenate([[0], fpr, [1]]), np.concatenate([[0], tpr, [1]])

    def generate_scores(self, is_case, noise):
        """Transform standard normal `noise` into scores."""
        fpr = ndtr(-noise)
        fpr[is_case] = FAMILIES[self.family][1](fpr[is_case], self.strength)
        return -fpr if SCALES[self.scale] is None else -np.searchsorted(self.vertices[0], fpr)


@dataclass(frozen=True)
class Design:
    """A design with marker `a` and an optional marker `b`, paired unless `sizes_b` is set."""

    sizes: tuple[int, int]
    a: Curve
    b: Curve | None = None
    sizes_b: tuple[int, int] | None = None
    correlation: float = 0.0

    def __str__(self):
        return f"{self.group_label}; {self.marker_label}"

    @property
    def marker_label(self):
        curves = dict.fromkeys(
            f"{marker.family}, AUC {marker.auc}" for marker in (self.a, self.b or self.a)
        )
        pairing = f", correlation {self.correlation}" if self.correlation else ""
        return f"{' against '.join(curves)}, {self.a.scale}{pairing}"

    @property
    def group_label(self):
        distinct = dict.fromkeys([self.sizes, self.sizes_b or self.sizes])
        return " and ".join(f"{controls:,} / {cases:,}" for controls, cases in distinct)

    def draw_sample(self, rng):
        """Return labels and scores; with `b`, also its scores and its labels (None if paired)."""
        y = np.repeat([False, True], self.sizes)
        noise = rng.normal(size=y.size)
        if self.b is None:
            return y, self.a.generate_scores(y, noise)
        y_b = np.repeat([False, True], self.sizes_b or self.sizes)
        noise_b = rng.normal(size=y_b.size)
        if self.sizes_b is None:
            noise_b = self.correlation * noise + np.sqrt(1 - self.correlation**2) * noise_b
        scores = self.a.generate_scores(y, noise), self.b.generate_scores(y_b, noise_b)
        return y, *scores, y_b if self.sizes_b else None
