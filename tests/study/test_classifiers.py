from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from study.small_studies import CLEAN, build_small_study, read_small_dataset

from rocdist.config.classifiers import Classifier, expand_classifier_entry
from rocdist.errors import StudyError
from rocdist.io.config_loader import load_study
from rocdist.study import bundled
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.training.classifiers import score_split
from rocdist.study.training.estimators import build_pipeline


def simulate_csv(n=90):
    rng = np.random.default_rng(0)
    is_poor = np.arange(n) % 3 == 0
    frame = pd.DataFrame(
        {
            "outcome": np.where(is_poor, "Poor", "Good"),
            "x": np.where(rng.random(n) < 0.1, np.nan, rng.normal(2.0 * is_poor)),
            "site": rng.choice(["north", "south", ""], n),
        }
    )
    return frame.to_csv(index=False)


def score_test_rows(prepared, *arguments, **options):
    scores = score_split(prepared, *arguments, **options)
    return prepared.features.index.isin(scores.index), scores


def prepare_simulated_dataset(directory, classifiers, **keys):
    study = build_small_study(
        directory, simulate_csv(), features=["x", "site"], classifiers=classifiers, **keys
    )
    return fetch_and_prepare_dataset(study, "trial"), study.datasets["trial"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_paper_classifiers_match_scikit_learn():
    study = load_study(bundled.PAPER_CONFIG, {"datasets": {"churn": {"rows": "1-300"}}})
    prepared = fetch_and_prepare_dataset(study, "churn")
    is_test, scores = score_test_rows(prepared, study.datasets["churn"], seed=3)

    x, y = prepared.features.to_numpy(), prepared.outcome.positive
    train, test = train_test_split(np.arange(300), test_size=1 / 3, stratify=y, random_state=3)
    assert np.flatnonzero(is_test).tolist() == sorted(test)
    scaled = {
        "LR": LogisticRegression(alpha=0, solver="newton-cholesky"),
        "SVM": CalibratedClassifierCV(SVC(gamma="auto"), cv=5, ensemble=False),
        "MLP": MLPClassifier(
            (5,), activation="logistic", solver="lbfgs", alpha=0, max_iter=100, random_state=3
        ),
    }
    models = {name: make_pipeline(StandardScaler(), model) for name, model in scaled.items()}
    models["RF"] = RandomForestClassifier(500, max_features=3, random_state=3)
    for name, model in models.items():
        expected = model.fit(x[train], y[train]).predict_proba(x[is_test])[:, 1]
        # 100 L-BFGS iterations amplify rounding differences in the scaling.
        tolerance = 0.05 if name == "MLP" else 1e-9
        assert np.median(abs(scores[name] - expected)) <= tolerance, name


def test_changing_test_rows_does_not_affect_other_test_scores(tmp_path):
    prepared, dataset = prepare_simulated_dataset(tmp_path, ["LR", "SVM", "MLP"])
    is_test, before = score_test_rows(prepared, dataset, 1)
    features = prepared.features.astype({"site": object})
    features.loc[np.flatnonzero(is_test)[:15], ["x", "site"]] = [1e6, "east"]
    after = score_split(
        replace(prepared, features=features.astype({"site": "category"})), dataset, 1
    )
    assert before[15:].equals(after[15:])
    assert not before[:15].equals(after[:15])


@pytest.mark.filterwarnings("error")
def test_seed_and_split_number_determine_the_scores(tmp_path):
    forest = {"settings": {"n_estimators": 10, "n_jobs": 2}}
    prepared, dataset = prepare_simulated_dataset(
        tmp_path, {"RF": forest, "MLP": None}, test_fraction="20%"
    )
    runs = [
        score_test_rows(prepared, dataset, *key) for key in [(1, 0), (1, 1), (2, 0), (2, 1), (1, 1)]
    ]
    assert len({mask.tobytes() for mask, _ in runs}) == 4
    assert runs[1][1].equals(runs[4][1])
    assert {(mask.sum(), prepared.outcome.positive[mask].sum()) for mask, _ in runs} == {(18, 6)}


def test_nonstandard_classifiers_assign_higher_scores_to_cases(tmp_path):
    members = [["a", {"estimator": "GaussianNB"}], ["b", {"estimator": "LR"}]]
    classifiers = {
        "Margin": "sklearn.svm.LinearSVC",
        "KNeighborsClassifier": {"settings": {"n_neighbors": 7}},
        "Bagged": {"estimator": "BaggingClassifier", "settings": {"estimator": "RidgeClassifier"}},
        "Vote": {
            "estimator": "VotingClassifier",
            "settings": {"estimators": members, "voting": "soft"},
        },
    }
    prepared, dataset = prepare_simulated_dataset(tmp_path, classifiers)
    is_test, scores = score_test_rows(prepared, dataset, 1)
    cases = prepared.outcome.positive[is_test]
    assert list(scores) == list(classifiers)
    assert (scores[cases].mean() > scores[~cases].mean()).all()


@pytest.mark.parametrize(
    "entry",
    [
        {"estimator": "SVM"},
        {"estimator": "SVM", "settings": {"method": "isotonic"}},
        {"estimator": "SVM", "settings": {"method": "temperature"}},
        {"estimator": "SVC", "settings": {"gamma": "auto", "probability": True}},
    ],
    ids=str,
)
def test_calibration_preserves_ranking_with_weak_signal(entry):
    y = np.arange(90) % 3 == 0
    for seed in range(12):
        x = pd.DataFrame(np.random.default_rng(seed).normal(0.3 * y[:, None], size=(90, 3)))
        model = build_pipeline(Classifier(**expand_classifier_entry("", entry)), 1).fit(
            x[:60], y[:60]
        )
        risk = model.predict_proba(x[60:])[:, 1]
        uncalibrated = make_pipeline(StandardScaler(), SVC(gamma="auto")).fit(x[:60], y[:60])
        assert rankdata(risk).tolist() == rankdata(uncalibrated.decision_function(x[60:])).tolist()
        assert 0 <= risk.min() < risk.max() <= 1
        assert risk.mean() == pytest.approx(1 / 3, abs=0.25)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "shared_settings", "first_settings", "second_settings"),
    [
        ("LR", {}, {"l1_ratio": 1}, {"l1_ratio": 0.5}),
        ("LR", {"solver": "saga"}, {"penalty": "l1"}, {"penalty": "none"}),
        ("LR", {}, {"l1_ratio": 0}, {}),
        ("LR", {}, {"penalty": "elasticnet"}, {}),
        ("LR", {}, {"intercept_scaling": 0.01}, {"intercept_scaling": 10}),
        ("LR", {"l1_ratio": 1}, {"alpha": 10}, {}),
        ("MLP", {}, {"learning_rate_init": 0.1}, {"learning_rate_init": 0.001}),
        ("MLP", {}, {"early_stopping": True}, {"early_stopping": False}),
        ("MLP", {"batch_size": 8}, {"momentum": 0.1}, {"momentum": 0.9}),
    ],
)
def test_default_settings_do_not_override_explicit_settings(
    tmp_path, name, shared_settings, first_settings, second_settings
):
    entries = {
        key: {"estimator": name, "settings": shared_settings | settings}
        for key, settings in [("A", first_settings), ("B", second_settings)]
    }
    scores = score_split(*prepare_simulated_dataset(tmp_path, entries), 1)
    assert abs(scores.A - scores.B).max() > 1e-3


def test_text_settings_are_parsed_to_python_types():
    settings = {
        "max_depth": "None",
        "max_features": "1.0",
        "n_estimators": "7",
        "bootstrap": "false",
    }
    settings |= {
        "class_weight": {"0": "1", "1": "2.5"},
        "criterion": "entropy",
        "ccp_alpha": "1e-3",
    }
    model = build_pipeline(Classifier(estimator="RandomForestClassifier", settings=settings), 5)[-1]
    actual = [repr(getattr(model, key)) for key in (*settings, "random_state")]
    assert actual == ["None", "1.0", "7", "False", "{0: 1, 1: 2.5}", "'entropy'", "0.001", "5"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("os.system", "not a scikit-learn classifier"),
        ("LinearRegression", "not a scikit-learn classifier"),
        ("RandomForestClasifier", 'Did you mean "RandomForestClassifier"'),
        ({"estimator": "RF", "settings": {"n_estimator": 5}}, 'Did you mean "n_estimators"'),
        ({"estimator": "LR", "settings": {"C": -1}}, "'C' parameter"),
        ({"estimator": "LR", "settings": {"l1_ratio": 1, "solver": "lbfgs"}}, "lbfgs"),
        ({"estimator": "LR", "settings": {"C": 1, "alpha": 2}}, "not both"),
        ({"estimator": "LR", "settings": {"penalty": None, "alpha": 5}}, 'no setting "penalty"'),
        ({"estimator": "LR", "settings": {"penalty": "l3"}}, 'no setting "penalty"'),
        ({"estimator": "SVM", "settings": {"estimator": "os.system"}}, "not a scikit-learn"),
        ({"estimator": "SVM", "settings": {"cv": 25}}, 'training rows are 20 "Poor" and 40'),
        ({"estimator": "SVM", "settings": {"method": "platt"}}, "of CalibratedClassifierCV"),
        ("VotingClassifier", "estimators"),
    ],
)
def test_invalid_classifier_is_rejected_before_training(tmp_path, entry, message):
    with pytest.raises(StudyError, match=f'datasets.trial: classifier "Mine": .*{message}'):
        prepare_simulated_dataset(tmp_path, {"Mine": entry})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rows": "1-5"}, 'the rows are 2 "Poor" and 3 "Good"'),
        ({"test_fraction": 0.2}, 'the test rows are 1 "Poor" and 1 "Good"'),
        ({"test_fraction": 0.01}, "`test_fraction` of 0.01"),
    ],
)
def test_split_rejects_class_size_below_minimum(tmp_path, keys, message):
    with pytest.raises(StudyError, match=message):
        read_small_dataset(tmp_path, CLEAN, features=["marker"], **keys)
