"""Probability calibration that preserves the ranking of a classifier's scores."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import calibration
from sklearn.isotonic import IsotonicRegression

# Below this slope, a sigmoid's values differ by little more than rounding error.
_MIN_SLOPE = 1e-9
# The maximum change in a probability due to breaking ties.
_TIE_BREAK_WEIGHT = 1e-3


class CalibratedClassifierCV(calibration.CalibratedClassifierCV):  # type: ignore[misc]
    """A variant of scikit-learn's `CalibratedClassifierCV` with strictly increasing calibrators.

    Platt's sigmoid is fitted to cross-validated scores. If they discriminate poorly, it can be
    decreasing, which reverses the ROC curve. The best non-decreasing fit is then a constant, the
    proportion of cases. That constant, like each step of an isotonic fit, would produce tied
    scores, so a small slope is added.

    The class keeps the name of its base class, because error messages include that name.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> Self:
        super().fit(X, y, sample_weight, **fit_params)
        class_proportions = [
            np.average(y == label, weights=sample_weight) for label in self.classes_
        ]
        for member in self.calibrated_classifiers_:
            # A multiclass model has a calibrator per class, a binary one only for the last class.
            for index, calibrator in enumerate(member.calibrators, -len(member.calibrators)):
                if self.method == "isotonic":
                    member.calibrators[index] = _IncreasingCalibrator(calibrator)
                # The sigmoid is expit(-(a x + b)), so its slope has the sign of -a.
                elif self.method == "sigmoid" and -calibrator.a_ < _MIN_SLOPE:
                    constant_fit = IsotonicRegression(out_of_bounds="clip").fit(
                        [0], [class_proportions[index]]
                    )
                    member.calibrators[index] = _IncreasingCalibrator(constant_fit)
        return self


@dataclass(frozen=True)
class _IncreasingCalibrator:
    isotonic_fit: IsotonicRegression

    def predict(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        tie_breaker = 0.5 + np.arctan(scores) / np.pi
        return np.asarray(
            (1 - _TIE_BREAK_WEIGHT) * self.isotonic_fit.predict(scores)
            + _TIE_BREAK_WEIGHT * tie_breaker
        )
