"""Tests of third-party classifiers, in a fake site-packages whose modules record imports."""

import site
import sys

import numpy as np
import pandas as pd
import pytest

from rocdist.config.classifiers import Classifier
from rocdist.errors import StudyError
from rocdist.study.training import installed
from rocdist.study.training.estimators import build_pipeline

RECORD_IMPORT_SOURCE = "import pathlib; pathlib.Path({!r}).touch()\n"
BOOST_SOURCE = """
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB
try:
    import optional_speedup
except ImportError:
    pass

class Model(BaseEstimator):
    def __init__(self, depth=1, loss=None, model_path=None, n_jobs=None, random_state=None, **more):
        self.depth, self.loss, self.model_path = depth, loss, model_path
        self.n_jobs, self.random_state = n_jobs, random_state

class Booster(ClassifierMixin, Model):
    def __init__(self, **settings):
        super().__init__(**settings)
    def fit(self, X, y):
        self.fitted_ = GaussianNB().fit(X, y)
        return self
    def predict_proba(self, X):
        return self.fitted_.predict_proba(X)

def train():
    raise SystemExit
"""


@pytest.fixture(autouse=True)
def fake_packages(tmp_path, monkeypatch):
    """Fake installed packages. Teardown asserts that no forbidden module was imported."""
    site_packages, working_directory, import_marker = (
        tmp_path / "site-packages",
        tmp_path / "study",
        tmp_path / "ran",
    )
    record_import = RECORD_IMPORT_SOURCE.format(str(import_marker))
    script_modules = dict.fromkeys(["__main__", "_private", "tests", "setup"], record_import)
    install_package(
        site_packages,
        "boost",
        'scikit_learn>=1; extra == "sklearn"',
        __init__=BOOST_SOURCE,
        **script_modules,
    )
    install_package(site_packages, "unrelated", "scikit-learn-intelex", __init__=record_import)
    install_package(
        site_packages, "broken", "scikit-learn", __init__="raise OSError('libgomp is missing')"
    )
    install_package(working_directory, "local", "scikit-learn", __init__=record_import)
    install_package(tmp_path / "on_path", "stray", "scikit-learn", __init__=record_import)
    for name in "boost", "optional_speedup":
        (working_directory / f"{name}.py").write_text(record_import)
    monkeypatch.chdir(working_directory)
    monkeypatch.setattr(site, "getsitepackages", lambda: [str(site_packages)])
    leading_paths = [
        "",
        str(working_directory),
        str(tmp_path / "on_path"),
    ]  # As under `python -m`, with a PYTHONPATH
    monkeypatch.setattr(sys, "path", [*leading_paths, *sys.path, str(site_packages)])
    yield
    sys.modules.pop("boost", None)
    installed._find_distributions.cache_clear()
    assert not import_marker.exists()


def install_package(directory, name, requirement, **modules):
    (directory / name).mkdir(parents=True)
    for module, code in modules.items():
        (directory / name / f"{module}.py").write_text(code)
    (info := directory / f"{name}_cpu-1.2.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}-cpu\nVersion: 1.2\nRequires-Dist: {requirement}")
    (info / "RECORD").write_text("".join(f"{name}/{module}.py,,\n" for module in modules))


def build_model(estimator, /, **settings):
    return build_pipeline(Classifier(estimator=estimator, settings=settings), 7)


def test_third_party_classifier_is_seeded_and_single_threaded():
    model = build_model("boost.Booster", depth="3", loss="binary:logistic", n_jobs="8")
    assert (model[-1].depth, model[-1].n_jobs, model[-1].random_state) == (3, 1, 7)
    y = np.arange(20) % 2
    x = pd.DataFrame({'a [mg/l], "b"': y + np.arange(20) / 100})
    assert (model.fit(x, y).predict_proba(x)[:, 1].round() == y).all()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent.Model", "not installed.*pip install PACKAGE"),
        ("xgboost.XGBClassifier", "not installed.*pip install xgboost"),
        ("local.Model", "not installed"),
        ("stray.Model", "not installed"),
        ("unrelated.Model", "not a package that requires scikit-learn"),
        ("this.Model", "not a package that requires scikit-learn"),
        ("boost.__main__.Model", "not a class in a public module"),
        ("boost._private.Model", "not a class in a public module"),
        ("boost.tests.Model", "not a class in a public module"),
        ("boost.setup.Model", "not a class in a public module"),
        (".boost.Booster", "not a class in a public module"),
        ("boost.train", "has no classifier"),
        ("boost.Model", "has no classifier"),
        ("boost.Boster", 'Did you mean "Booster"'),
        ("boost.nowhere.Booster", "cannot be imported"),
        ("broken.Model", "libgomp is missing"),
    ],
)
def test_invalid_estimator_path_is_rejected_without_running_forbidden_code(path, message):
    with pytest.raises(StudyError, match=message):
        build_model(path)
    with pytest.raises(StudyError, match=message):
        build_model("BaggingClassifier", estimator=path)


def test_shadowed_package_is_rejected(tmp_path):
    (tmp_path / "study" / "boost.py").rename(tmp_path / "on_path" / "boost.py")
    with pytest.raises(StudyError, match=r"shadowed by .*boost\.py"):
        build_model("boost.Booster")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dept": "3"}, 'Did you mean "depth"'),
        ({"more": "3"}, "has no setting"),
        ({"loss": "os.system"}, "could name a file or code"),
        ({"loss": [{"a": "exit()"}]}, "could name a file or code"),
        ({"model_path": "weights"}, "could name a file or code"),
    ],
)
def test_unknown_or_unsafe_settings_are_rejected(settings, message):
    with pytest.raises(StudyError, match=message):
        build_model("boost.Booster", **settings)


def test_versions_are_read_without_importing_packages():
    members = [[name, {"estimator": f"{name}.Booster"}] for name in ("boost", "absent", "local")]
    ensemble = Classifier(estimator="VotingClassifier", settings={"estimators": members})
    assert installed.get_third_party_versions(ensemble) == {"boost-cpu": "1.2"}
    assert installed.get_third_party_versions(Classifier(estimator="sklearn.svm.SVC")) == {}
    assert "boost" not in sys.modules
