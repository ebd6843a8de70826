"""Early stopping with a subject-level validation split, instead of scikit-learn's row-level one."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from rocdist.data.outcomes import Indices
from rocdist.study.training.splitting import draw_inner_holdout

# Above this, HistGradientBoostingClassifier's `early_stopping="auto"` is on, as its docs state.
_AUTO_STOPPING_ROW_COUNT = 10_000


def uses_early_stopping(model: Any, row_count: int) -> bool:
    """Return whether fitting `model` on `row_count` rows would hold out a validation set."""
    match model:
        case HistGradientBoostingClassifier(validation_fraction=None):
            return False
        case HistGradientBoostingClassifier(early_stopping="auto"):
            return row_count > _AUTO_STOPPING_ROW_COUNT
        case GradientBoostingClassifier():
            return model.n_iter_no_change is not None
        case MLPClassifier(solver="lbfgs"):
            return False
        case HistGradientBoostingClassifier() | MLPClassifier() | SGDClassifier() | Perceptron():
            return model.early_stopping is True
    return False


def fit_with_early_stopping(
    model: Any, X: Any, y: Indices, weights: Any, subjects: Indices, seed: int
) -> Any:
    """Fit `model` with early stopping on a validation set split at the subject level (`subjects`).

    Return the model at its best iteration. Training stops after `n_iter_no_change` consecutive
    steps that improve the validation score by less than `tol`. As in scikit-learn, the score is the
    log loss for boosting and otherwise the accuracy.
    """
    fraction = model.validation_fraction
    if isinstance(model, HistGradientBoostingClassifier) and isinstance(fraction, int):
        fraction /= len(y)
    train, validation = (
        (X[rows], y[rows], None if weights is None else weights[rows])
        for rows in draw_inner_holdout(subjects, y, fraction, seed)
    )
    X_val, y_val, weights_val = validation
    if isinstance(model, HistGradientBoostingClassifier):
        model.set_params(early_stopping=True)
        return model.fit(*train, X_val=X_val, y_val=y_val, sample_weight_val=weights_val)
    max_stalled_steps, tolerance = model.n_iter_no_change, model.tol or 0
    best_model, best_score, stalled_steps = model, -np.inf, 0
    for _ in _iterate_training_steps(model, *train):
        if isinstance(model, GradientBoostingClassifier):
            score = -log_loss(y_val, model.predict_proba(X_val), sample_weight=weights_val)
        else:
            score = model.score(X_val, y_val, sample_weight=weights_val)
        stalled_steps = 0 if score > best_score + tolerance else stalled_steps + 1
        if score > best_score:
            best_model, best_score = deepcopy(model), score
        if stalled_steps >= max_stalled_steps:
            break
    return best_model


def _iterate_training_steps(model: Any, X: Any, y: Indices, weights: Any) -> Iterator[Any]:
    """Fit `model` in place on `X` and `y`, yielding it after each additional tree or epoch."""
    if isinstance(model, GradientBoostingClassifier):
        model.set_params(n_iter_no_change=None, warm_start=True)
        for tree_count in range(1, model.n_estimators + 1):
            yield model.set_params(n_estimators=tree_count).fit(X, y, sample_weight=weights)
    elif isinstance(model, MLPClassifier):
        # With an integer seed, each call would shuffle the rows in the same way.
        random_state = np.random.RandomState(model.random_state)
        model.set_params(early_stopping=False, random_state=random_state)
        for _ in range(model.max_iter):
            yield model.partial_fit(X, y, sample_weight=weights, classes=np.unique(y))
    else:
        # Their partial_fit rejects `class_weight="balanced"`, and they stop within a few epochs.
        model.set_params(early_stopping=False, tol=None)
        for epoch_count in range(1, model.max_iter + 1):
            yield model.set_params(max_iter=epoch_count).fit(X, y, sample_weight=weights)
