import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import rocdist

RNG = np.random.default_rng(0)
CHURNS = RNG.random(100) < 0.4
X = RNG.normal(size=(100, 2)) + CHURNS[:, None]


@pytest.mark.parametrize("model", [GaussianNB(), LinearSVC()], ids=repr)
@pytest.mark.parametrize("other", ["active", "stay"])
def test_scorer_auc_is_invariant_to_label_sort_order(model, other):
    labels, scorer = np.where(CHURNS, "churn", other), rocdist.scorer(positive="churn")
    model.fit(X, CHURNS)
    scores = (
        model.predict_proba(X)[:, 1]
        if isinstance(model, GaussianNB)
        else model.decision_function(X)
    )
    actual = pickle.loads(pickle.dumps(scorer))(model.fit(X, labels), X, labels)
    assert actual == pytest.approx(roc_auc_score(CHURNS, scores))


def test_grid_search_forwards_sample_weight_to_scorer():
    scoring = {"rocdist": rocdist.scorer(), "sklearn": "roc_auc"}
    search = GridSearchCV(GaussianNB(), {}, scoring=scoring, refit=False, error_score="raise")
    results = search.fit(X, CHURNS, sample_weight=RNG.random(100)).cv_results_
    assert results["mean_test_rocdist"] == pytest.approx(results["mean_test_sklearn"])


@pytest.mark.parametrize(
    ("positive", "cause"), [(None, "Specify the"), ("Churn", "does not occur")]
)
def test_scorer_rejects_unspecified_or_absent_positive_label(positive, cause):
    labels = np.where(CHURNS, "churn", "stay")
    with pytest.raises(ValueError, match=cause):
        rocdist.scorer(positive)(GaussianNB().fit(X, labels), X, labels)
