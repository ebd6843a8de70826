"""Tests that subjects and weights are passed to every nested classifier."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from studies import build_scored_study

PATIENT_COUNT, VISIT_COUNT = 60, 4


def define_classifier(estimator, /, **settings):
    return {"estimator": estimator, "settings": settings}


def simulate_visits():
    """Simulate repeated visits. Feature `b` is the patient ID, so that a spy can recover it."""
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(PATIENT_COUNT), VISIT_COUNT)
    is_ill = rng.random(PATIENT_COUNT) < 0.5
    return pd.DataFrame(
        {
            "patient": patients,
            "status": np.where(is_ill, "ill", "well")[patients],
            "a": rng.normal(is_ill)[patients] + rng.normal(0, 0.1, patients.size),
            "b": patients,
            "w": rng.uniform(0.2, 5, patients.size),
            "part": np.where(patients % 4 == 0, "test", "train"),
        }
    )


def compute_scores(directory, table, classifier, **keys):
    dataset = {
        "features": ["a", "b"],
        "classifiers": {"model": classifier | {"scale": False}},
        "test_rows": {"column": "part", "value": "test"},
        "subject": "patient",
    }
    scored, _, _ = build_scored_study(directory, table, dataset | keys)
    return scored.scores.model.set_axis(table.index).dropna().sort_index().to_numpy()


SVM, NAIVE_BAYES = define_classifier("SVM"), define_classifier("GaussianNB")
STACK = define_classifier(
    "StackingClassifier", estimators=[["svm", SVM], ["bayes", NAIVE_BAYES]], cv=3
)
INNER_SPLITS = {
    "calibration": (SVM, SVC),
    "probability": (define_classifier("SVC", probability=True), SVC),
    "stacking": (STACK, SVC),
    "voting": (
        define_classifier("VotingClassifier", estimators=[["svm", SVM]], voting="soft"),
        SVC,
    ),
    "one versus rest": (define_classifier("OneVsRestClassifier", estimator=SVM), SVC),
    "bagging": (define_classifier("BaggingClassifier", estimator=SVM, n_estimators=2), SVC),
    "boosting": (define_classifier("AdaBoostClassifier", estimator=SVM, n_estimators=1), SVC),
    "ridge": (define_classifier("RidgeClassifierCV", cv=3, alphas=[1, 9]), RidgeClassifier),
    "gradient boosting": (
        define_classifier("GradientBoostingClassifier", n_iter_no_change=2),
        GradientBoostingClassifier,
    ),
    "histogram boosting": (
        define_classifier("HistGradientBoostingClassifier", early_stopping=True, max_iter=5),
        HistGradientBoostingClassifier,
    ),
    "network": (define_classifier("MLP", early_stopping=True), MLPClassifier),
    "gradient descent": (
        define_classifier("SGDClassifier", early_stopping=True, class_weight="balanced"),
        SGDClassifier,
    ),
}


@pytest.mark.parametrize("name", INNER_SPLITS)
def test_inner_splits_have_disjoint_subjects(tmp_path, monkeypatch, name):
    classifier, inner_type = INNER_SPLITS[name]
    method_name = "partial_fit" if inner_type is MLPClassifier else "fit"
    method, visit_counts = getattr(inner_type, method_name), []

    def record_rows(self, X, y, sample_weight=None, **options):
        visit_counts.append(np.unique(X[:, 1], return_counts=True)[1])
        return method(self, X, y, sample_weight=sample_weight, **options)

    monkeypatch.setattr(inner_type, method_name, record_rows)
    compute_scores(tmp_path, simulate_visits(), classifier, weight="w")
    assert set(np.concatenate(visit_counts)) == {VISIT_COUNT}
    assert min(map(len, visit_counts)) < 0.75 * PATIENT_COUNT


@pytest.mark.parametrize(
    "classifier",
    [
        SVM,
        STACK,
        define_classifier("LogisticRegressionCV", cv=3, scoring="neg_log_loss"),
        define_classifier("MLP", early_stopping=True),
        define_classifier("GradientBoostingClassifier", n_iter_no_change=2),
    ],
    ids=lambda classifier: classifier["estimator"],
)
def test_inner_splits_do_not_depend_on_row_order(tmp_path, classifier):
    table = simulate_visits()
    expected = compute_scores(tmp_path, table, classifier)
    actual = compute_scores(tmp_path, table.sample(frac=1, random_state=0), classifier)
    assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("ensemble_type", "settings"),
    [(VotingClassifier, {"voting": "soft"}), (StackingClassifier, {})],
)
def test_ensembles_are_trained_with_the_weights(tmp_path, ensemble_type, settings):
    table = simulate_visits()
    members = [["bayes", NAIVE_BAYES], ["logistic", define_classifier("LogisticRegression")]]
    classifier = define_classifier(ensemble_type.__name__, estimators=members, **settings)
    actual = compute_scores(tmp_path, table, classifier, weight="w", subject="none")

    train, test = (table[table.part == part] for part in ("train", "test"))
    model = ensemble_type([("bayes", GaussianNB()), ("logistic", LogisticRegression())], **settings)
    model.fit(train[["a", "b"]], train.status == "ill", sample_weight=train.w / train.w.mean())
    assert actual == pytest.approx(model.predict_proba(test[["a", "b"]])[:, 1], abs=1e-6)


def test_member_without_weight_support_does_not_disable_other_weights(tmp_path):
    table = simulate_visits()
    members = [["bayes", NAIVE_BAYES], ["neighbours", define_classifier("KNeighborsClassifier")]]
    classifier = define_classifier("VotingClassifier", estimators=members, voting="soft")
    actual = compute_scores(tmp_path, table, classifier, weight="w")

    train, test = (table[table.part == part] for part in ("train", "test"))
    X, y = train[["a", "b"]], train.status == "ill"
    models = GaussianNB().fit(X, y, sample_weight=train.w), KNeighborsClassifier().fit(X, y)
    expected = np.mean([model.predict_proba(test[["a", "b"]])[:, 1] for model in models], axis=0)
    assert actual == pytest.approx(expected)


def test_svm_trains_with_fewer_subjects_than_inner_folds(tmp_path):
    table = simulate_visits().query("patient < 8")
    table["status"] = np.where(table.patient < 4, "ill", "well")
    assert compute_scores(tmp_path, table, SVM).size == 2 * VISIT_COUNT
