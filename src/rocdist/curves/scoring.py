"""A scorer for scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocdist.curves.columns import NamedArray, find_cases
from rocdist.curves.parameters import documented
from rocdist.curves.sample import Sample


@dataclass(frozen=True)
class AucScorer:
    """A scikit-learn scorer for the AUC of a fitted classifier, with `positive` as the cases."""

    positive: object

    def __call__(
        self, estimator: Any, X: Any, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        classes = np.asarray(estimator.classes_)
        # Locate the positive class in classes_ with the same validation as for y_true.
        column = int(
            find_cases(NamedArray("The classifier", classes, None), self.positive).argmax()
        )
        # Unlike probabilities, a decision function does not saturate. High values indicate
        # classes_[1].
        if hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(X) * (1 if column else -1)
        else:
            scores = estimator.predict_proba(X)[:, column]
        return Sample.from_arrays(
            y_true, scores, positive=self.positive, sample_weight=sample_weight
        ).area

    def _accept_sample_weight(self) -> bool:
        """Return True, so that scikit-learn's searches forward the `sample_weight` of ``fit``."""
        return True


@documented
def scorer(positive: object = None) -> AucScorer:
    """Create an AUC scorer for scikit-learn's ``scoring=`` parameter.

    Use it instead of ``make_scorer(auc)``, which uses the scores of the class that sorts last and
    therefore returns 1 - AUC if the positive class sorts first.

    Returns
    -------
    callable
        A function of a fitted classifier, features and labels. It ranks the rows by the
        classifier's ``decision_function``, or else by its ``predict_proba``.

    See Also
    --------
    auc : Compute the AUC from labels and scores.

    References
    ----------
    Hanley and McNeil (1982). Radiology 143.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> features, labels = [[1], [2], [3], [4]] * 2, ["stay", "stay", "churn", "churn"] * 2
    >>> cross_val_score(LogisticRegression(), features, labels, cv=2, scoring=scorer("churn"))
    array([1., 1.])
    """
    return AucScorer(positive)
