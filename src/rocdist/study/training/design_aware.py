"""Passing subjects and weights to a classifier and to every classifier nested in it."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from rocdist.data.outcomes import Indices
from rocdist.study.training.early_stopping import fit_with_early_stopping, uses_early_stopping
from rocdist.study.training.splitting import draw_inner_splits


def _build_delegate_check(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class DesignAwareClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A meta-estimator that applies `sample_weight` and `subjects` when fitting `estimator`.

    `sample_weight` is passed to `estimator` if its `fit` method accepts that parameter. Inner
    cross-validation and early-stopping splits are grouped by `subjects`.

    scikit-learn's metadata routing slices the subjects along with the rows, but applies to neither
    the folds of a stacking classifier nor a validation split for early stopping. So each nested
    classifier is wrapped in turn, and its wrapper draws the splits.
    """

    def __init__(
        self, estimator: BaseEstimator, seed: int, weighted: bool, subjects: Indices | None = None
    ) -> None:
        self.estimator = estimator
        self.seed = seed
        self.weighted = weighted
        self.subjects = subjects  # Set by a parent without metadata routing, such as AdaBoost.

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="subjects", alias=True)
        # Bagging resamples by weight if a member requests weights, and otherwise by index.
        accepts_weights = has_fit_parameter(self.estimator, "sample_weight") or (
            self.weighted and any(_find_members(self.estimator))
        )
        request.fit.add_request(param="sample_weight", alias=accepts_weights)
        return request

    def fit(self, X: Any, y: Any, sample_weight: Any = None, subjects: Any = None) -> Self:
        model = clone(self.estimator)
        subjects = self.subjects if subjects is None else subjects
        cv = model.get_params(deep=False).get("cv", False)
        has_folds = cv is None or type(cv) in (int, float)
        stops_early = uses_early_stopping(model, len(y))
        if subjects is not None and (has_folds or stops_early):
            if len(subjects) != len(y):
                raise ValueError(
                    f"{type(model).__name__} cannot split by subject inside a classifier that "
                    f"resamples the rows (`subjects` has length {len(subjects):,}, but `y` has "
                    f"length {len(y):,})"
                )
            # Solvers and mini-batches depend on the row order too.
            weights = [] if sample_weight is None else [sample_weight]
            order = np.lexsort([*weights, *X.T, y, subjects])
            X, y, subjects = X[order], y[order], subjects[order]
            sample_weight = None if sample_weight is None else sample_weight[order]
            if has_folds:
                model.set_params(cv=draw_inner_splits(subjects, y, cv, self.seed))
        if subjects is not None and stops_early:
            with config_context(enable_metadata_routing=False):
                model = fit_with_early_stopping(model, X, y, sample_weight, subjects, self.seed)
        else:
            self._fit_estimator(model, X, y, sample_weight, subjects)
        self.estimator_, self.classes_, self.n_features_in_ = model, model.classes_, X.shape[1]
        return self

    def _fit_estimator(self, model: Any, X: Any, y: Any, weights: Any, subjects: Any) -> None:
        if isinstance(model, StackingClassifier) and model.final_estimator is None:
            # Set the default explicitly so that it is wrapped: stacking passes it all the metadata.
            model.set_params(final_estimator=LogisticRegression())
        members = dict(_find_members(model))
        uses_routing = bool(members) and _supports_routing(model)
        for name, member in members.items():
            if uses_routing or has_fit_parameter(member, "sample_weight"):
                bound_subjects = None if uses_routing else subjects
                wrapper = DesignAwareClassifier(member, self.seed, self.weighted, bound_subjects)
                model.set_params(**{name: wrapper})
        metadata = {"sample_weight": weights, "subjects": subjects}
        with config_context(enable_metadata_routing=uses_routing):
            if uses_routing:
                accepted = get_routing_for_object(model).consumes("fit", list(metadata))
            else:
                accepted = {"sample_weight"} if has_fit_parameter(model, "sample_weight") else set()
            model.fit(X, y, **{key: metadata[key] for key in accepted if metadata[key] is not None})

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X)

    @available_if(_build_delegate_check("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(_build_delegate_check("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)


def _find_members(model: BaseEstimator) -> Iterator[tuple[str, BaseEstimator]]:
    """Yield the classifiers nested directly in `model`, with their `set_params` names."""
    for name, value in model.get_params().items():
        if "__" not in name and isinstance(value, BaseEstimator):
            yield name, value


def _supports_routing(model: BaseEstimator) -> bool:
    try:
        return isinstance(model.get_metadata_routing(), MetadataRouter)
    except NotImplementedError:
        return False
