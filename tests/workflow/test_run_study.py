"""Tests of `run_study`: equality with `rocdist run`, figures, models and output directory."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import yaml
from commands import run_module
from PIL import Image
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import rocdist
from rocdist.study.results import read_table

BINARY = {"column": "status", "positive": "ill"}
CENSORED = {"column": "event", "positive": 1, "negative": 0, "competing": 2, "time": "days"}
MULTICLASS = {"column": "stage", "classes": ["I", "II", "III"]}
MODEL = {"features": ["strong", "sex", "site"], "categorical": "site", "classifiers": "LR"}
ORDINAL = {"column": "grade", "levels": ["low", "medium", "high"]}
# One data set for each kind of outcome and design.
DATASETS = {
    "independent": {"outcome": BINARY, "scores": ["strong", ORDINAL], "subgroups": "sex"},
    "clustered": {"outcome": BINARY, "scores": "strong", "subject": "family", "weight": "weight"},
    "splits": {"outcome": BINARY, "scores": "weak", "splits": 2} | MODEL,
    "folds": {"outcome": BINARY, "cross_validation": {"folds": 3, "repeats": 2}} | MODEL,
    "external": {"outcome": BINARY, "test_rows": {"column": "cohort", "value": "new"}} | MODEL,
    "censored": {"outcome": CENSORED | {"horizons": [300, 150]}, "scores": ["strong", "weak"]},
    "multiclass": {"outcome": MULTICLASS, "scores": "strong", "cross_validation": 3} | MODEL,
}
CLAIM = {"id": "auc", "printed": "0.51", "table": "datasets/independent/summary.csv"}


def simulate_patients(row_count=120):
    rng = np.random.default_rng(0)
    stage = rng.integers(3, size=row_count)
    strong, weak = rng.normal(size=(2, row_count)) + np.outer([1, 0.3], stage)
    return pd.DataFrame(
        {
            "status": np.where(stage == 2, "ill", "well"),
            "stage": np.array(["I", "II", "III"])[stage],
            "days": np.ceil(rng.exponential(600 / (1 + stage))),
            "event": rng.choice([0, 1, 1, 1, 2], row_count),
            "strong": strong,
            "weak": np.where(np.arange(row_count) % 11, weak, np.nan),
            "grade": np.array(ORDINAL["levels"])[np.digitize(weak, [0, 1])],
            "sex": rng.choice(["F", "M"], row_count),
            "site": rng.integers(1, 4, row_count),
            "family": rng.integers(60, size=row_count),
            "weight": rng.uniform(1, 3, row_count),
            "cohort": rng.choice(["old", "new"], row_count),
        }
    )


PATIENTS = simulate_patients()


def run_single_dataset_study(frame, **keys):
    config = {"resamples": 19, "datasets": {"ward": {"outcome": BINARY} | keys}}
    return rocdist.run_study(config, data={"ward": frame})


def read_public_files(directory):
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {path: (directory / path).read_bytes() for path in paths if path.parts[0][0] != "."}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    directory = tmp_path_factory.mktemp("designs")
    PATIENTS.to_csv(directory / "patients.csv", index=False)
    claims = [CLAIM | {"row": {"marker": "strong"}, "column": "auc"}]
    (directory / "claims.yaml").write_text(yaml.safe_dump(claims))
    datasets = {name: {"path": "patients.csv"} | keys for name, keys in DATASETS.items()}
    content = {"resamples": 19, "datasets": datasets, "claims": "claims.yaml"}
    (directory / "study.yaml").write_text(yaml.safe_dump(content))
    return directory / "study.yaml"


@pytest.fixture(scope="module")
def command_output(config):
    run_module(
        "rocdist", "run", config, "--out", "command", "--", "--omit-from", "draw", cwd=config.parent
    )
    return config.parent / "command"


@pytest.fixture(scope="module")
def result(config):
    return rocdist.run_study(config, data=dict.fromkeys(DATASETS, PATIENTS))


class TestAllDesigns:
    @pytest.mark.parametrize("name", DATASETS)
    def test_tables_equal_the_command_output(self, result, command_output, name):
        paths = list((command_output / "datasets" / name).glob("*.csv"))
        assert set(result.tables[name]) == {path.stem for path in paths} > {"summary"}
        for path in paths:
            table, expected = result.tables[name][path.stem], read_table(path)
            if path.stem == "scores":  # The file's header is its first row.
                expected["row"] -= 1
            pd.testing.assert_frame_equal(table, expected, check_exact=True, obj=path.stem)

    def test_verdicts_equal_the_command_output(self, result, command_output):
        expected = read_table(command_output / "audit/claims.csv")
        pd.testing.assert_frame_equal(result.verdicts, expected)
        assert result.verdicts["verdict"].tolist() == ["contradicted"]

    @pytest.mark.parametrize("name", ["splits", "external"])
    def test_model_reproduces_the_test_scores(self, result, name):
        scores = result.tables[name]["scores"].query("test == 1")
        model = pickle.loads(pickle.dumps(result.models[name]["LR"]))
        probabilities = model.predict_proba(PATIENTS.iloc[scores["row"] - 1])
        np.testing.assert_allclose(probabilities[:, 1], scores["LR"], rtol=1e-12)

    def test_cross_validated_model_is_fitted_on_all_rows(self, result):
        predictors = pd.get_dummies(PATIENTS[["strong", "sex", "site"]], columns=["sex", "site"])
        oracle = LogisticRegression(alpha=0, tol=1e-10, max_iter=1000)
        expected = oracle.fit(predictors, PATIENTS["status"] == "ill").predict_proba(predictors)
        reformatted_rows = PATIENTS.assign(
            sex=PATIENTS["sex"].str.lower(), site=PATIENTS["site"] * 1.0
        )
        model = result.models["folds"]["LR"]
        np.testing.assert_allclose(model.predict_proba(reformatted_rows), expected, atol=1e-3)

    def test_axes_lie_within_figure_bounds(self, result):
        for name in "independent", "censored":
            for figure in result.figures[name].values():
                boxes = [ax.get_position() for ax in figure.axes]
                assert boxes
                assert all(box.min.min() > 0 and box.max.max() < 1 for box in boxes)

    def test_to_dict_result_is_json_serializable(self, result):
        summary = json.loads(json.dumps(result.to_dict()))["independent"]["summary"]
        assert [row["marker"] for row in summary] == ["strong", "grade"]


def test_written_files_equal_the_command_output(tmp_path):
    PATIENTS.to_csv(tmp_path / "patients.csv", index=False)
    dataset = {"path": "patients.csv"} | DATASETS["splits"]
    (config := tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"resamples": 19, "datasets": {"ward": dataset}})
    )
    run_module("rocdist", "run", config, "--out", "command", cwd=tmp_path)
    rocdist.run_study(config).write(tmp_path / "library")
    written, expected = (read_public_files(tmp_path / name) for name in ("library", "command"))
    assert written.keys() == expected.keys() > {Path("report.html")}
    assert [path for path in written if written[path] != expected[path]] == []


def test_text_and_html_repr_show_auc_without_writing_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_single_dataset_study(
        PATIENTS.rename(columns={"strong": "<b>crp"}), scores="<b>crp"
    )
    expected_auc = roc_auc_score(PATIENTS["status"] == "ill", PATIENTS["strong"])
    assert f"{expected_auc:.4f}" in repr(result)
    html = result._repr_html_()
    assert f"{expected_auc:.3f}" in html
    assert "data:image/png" in html
    assert "<b>crp" not in html
    assert list(tmp_path.iterdir()) == []
    result.figures["ward"]["overview"].savefig("overview.png", dpi=100)
    with Image.open("overview.png") as image:
        assert image.width == 700
        assert np.asarray(image.convert("L")).min() < 50


def test_write_preserves_user_files_and_ignores_table_edits(tmp_path):
    result = run_single_dataset_study(PATIENTS, scores="strong")
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ValueError, match=r"report\.html was not written by rocdist"):
        result.write(tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"

    result.tables["ward"]["summary"].loc[0, "label"] = "edited label"
    result.write(directory := tmp_path / "new" / "out")
    assert "edited label" not in (directory / "report.html").read_text()
    summary_path = directory / "datasets/ward/summary.csv"
    original = summary_path.read_text()
    summary_path.write_text("edited file")
    result.write(directory)
    assert summary_path.read_text() == original
    assert (directory / ".rocdist/edited/datasets/ward/summary.csv").read_text() == "edited file"


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.astype(object),
        lambda frame: frame.set_index("status"),
        lambda frame: frame.astype({"status": "category"}).set_axis(frame.index[::-1]),
        lambda frame: frame.assign(weak=frame["weak"].astype(object).fillna("NA")),
        lambda frame: frame.assign(unused=[[1, "a"]] * len(frame), band=pd.cut(frame["days"], 3)),
    ],
)
def test_auc_is_invariant_to_dataframe_library_dtypes_and_index(convert):
    summary = run_single_dataset_study(convert(PATIENTS), scores="weak").tables["ward"]["summary"]
    complete = PATIENTS.dropna()
    assert summary["auc"].item() == pytest.approx(
        roc_auc_score(complete["status"] == "ill", complete["weak"])
    )


@pytest.mark.parametrize(
    "frame",
    [
        pl.from_pandas(PATIENTS).cast({"sex": pl.Categorical, "status": pl.Enum(["well", "ill"])}),
        PATIENTS.assign(sex=PATIENTS["sex"].map({"F": pd.Period("2001"), "M": pd.Period("2002")})),
        PATIENTS.assign(sex=PATIENTS["sex"].map({"F": pd.Interval(0, 1), "M": pd.Interval(1, 2)})),
    ],
)
def test_extension_dtypes_keep_their_distinct_values(frame):
    table = run_single_dataset_study(frame, scores="strong", subgroups="sex").tables["ward"][
        "subgroups"
    ]
    assert table["group"].tolist() == sorted({str(value) for value in frame["sex"]})
    assert table["n"].tolist() == PATIENTS["sex"].value_counts().sort_index().tolist()


def test_result_is_picklable_and_its_model_can_be_refitted():
    result = pickle.loads(
        pickle.dumps(run_single_dataset_study(PATIENTS, cross_validation=3, **MODEL))
    )
    model = result.models["ward"]["LR"]
    refitted = clone(model).fit(PATIENTS, PATIENTS["status"] == "ill")
    np.testing.assert_allclose(refitted.predict_proba(PATIENTS), model.predict_proba(PATIENTS))


def test_config_accepts_booleans_and_numpy_values():
    frame = PATIENTS.assign(status=PATIENTS["status"] == "ill")
    outcome = {"column": "status", "positive": np.True_}
    summary = run_single_dataset_study(frame, outcome=outcome, scores=frame.columns[4:6]).tables[
        "ward"
    ]["summary"]
    assert summary["auc"][0] == pytest.approx(roc_auc_score(frame["status"], frame["strong"]))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"wards": PATIENTS}, '"wards", which is not a data set of the config. .*"ward"'),
        ({"ward": PATIENTS.to_numpy()}, "has the type ndarray. Pass a pandas or polars DataFrame"),
        ({"ward": PATIENTS.drop(columns="strong")}, r"data\['ward'\] has no column \"strong\""),
        (PATIENTS, r"`data` must map .* data=\{\"ward\": frame\}"),
        (None, "specify the data as either `path` or `url`"),
    ],
)
def test_run_study_raises_value_error_for_invalid_data_argument(data, message):
    with pytest.raises(ValueError, match=message):
        rocdist.run_study({"datasets": {"ward": {"outcome": BINARY, "scores": "strong"}}}, data)
