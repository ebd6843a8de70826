"""Detection of subject identifiers by name and by value, in `init` and in `check`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from sklearn.metrics import roc_auc_score
from studies import build_scored_study
from study.small_studies import INPUTS

from rocdist.errors import StudyError
from rocdist.io.config_loader import load_study
from rocdist.study import data_file
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.template.builder import build_template

OUTCOME = {"column": "y", "positive": 1}
FEATURES = {"features": list("abcd"), "classifiers": "LR"}


def read_samples():
    """Read 60 patients with 3 samples each and 2 rows per sample. The features are noise."""
    return pd.read_csv(INPUTS / "identifiers/two-identifiers.csv")


def read_named_patients():
    table = read_samples().drop(columns="sample_id")
    return table.assign(who="P" + table.pop("patient_id").astype(str))


def validate_table(directory, table, **keys):
    """Read and validate the table without training."""
    table.to_csv(directory / "t.csv", index=False)
    dataset = {"path": "t.csv", "outcome": OUTCOME} | (keys or {"scores": ["a"]})
    (directory / "study.yaml").write_text(yaml.safe_dump({"datasets": {"t": dataset}}))
    return fetch_and_prepare_dataset(load_study(directory / "study.yaml"), "t")


def generate_config(directory, table, **options):
    table.to_csv(directory / "t.csv", index=False)
    options = {"outcome": "y", "positive": "1"} | options
    return build_template(directory / "t.csv", directory / "study.yaml", **options)


def test_init_selects_patient_over_sample_identifier(tmp_path):
    table = read_samples()
    subject = generate_config(tmp_path, table, scores=["a"]).subject
    assert subject == "patient_id"
    forest = {"RF": {"settings": {"n_estimators": 20}}}
    keys = {"outcome": OUTCOME, "subject": subject, "classifiers": forest, "cross_validation": 4}
    scored, _, _ = build_scored_study(tmp_path, table, FEATURES | keys)
    assert roc_auc_score(table.y, scored.scores.RF) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("name", ["patient_id", "tumour_id", "who"])
def test_other_identifiers_are_checked_when_subject_is_configured(tmp_path, name):
    table = read_samples().rename(columns={"patient_id": name})
    message = f'"{name}" .* 60 values in 360 rows: "0" is in rows 2 and 4.*`subject: {name}`'
    with pytest.raises(StudyError, match=message):
        validate_table(tmp_path, table, subject="sample_id", **FEATURES)
    with pytest.raises(StudyError, match=f"`subject: {name}`"):
        validate_table(tmp_path, table)
    assert len(set(validate_table(tmp_path, table, subject=name, scores=["a"]).subjects)) == 60


def test_patient_identifier_is_detected_when_outcome_varies(tmp_path):
    table = read_samples().assign(y=lambda frame: frame.sample_id % 2)
    with pytest.raises(StudyError, match=r"`subject: patient_id`.*`allow: \[patient_id\]`"):
        validate_table(tmp_path, table, subject="sample_id", scores=["a"])


def test_identifier_with_arbitrary_name_is_detected_from_values(tmp_path):
    table = read_named_patients()
    with pytest.raises(StudyError, match=r"same outcome.*`subject: who`.*`subject: none`"):
        validate_table(tmp_path, table, **FEATURES)
    with pytest.raises(StudyError, match=r"`--subject who`.*`--subject none`"):
        generate_config(tmp_path, table)
    assert len(set(validate_table(tmp_path, table, subject="none", scores=["a"]).subjects)) == 360


def test_site_identifier_is_not_selected_as_subject(tmp_path):
    table = pd.read_csv(INPUTS / "identifiers/site-identifier.csv")
    for name in "site_id", "arm_id":
        renamed = table.rename(columns={"site_id": name})
        assert generate_config(tmp_path, renamed, scores=["x"]).subject is None
        assert generate_config(tmp_path, renamed.drop(columns="patient_id")).subject is None


@pytest.mark.parametrize(("name", "omitted_rows"), [("case", [3, 75]), ("k", [])])
def test_identifier_assigned_in_class_order_is_detected(tmp_path, name, omitted_rows):
    numbers = np.tile(np.arange(70), 10)
    table = pd.DataFrame({name: numbers, "y": 1 * (numbers >= 35), "a": np.arange(700) % 3})
    with pytest.raises(StudyError, match=f"70 values.*`subject: {name}`"):
        validate_table(tmp_path, table.drop(index=omitted_rows))


def test_highest_ranked_identifier_is_suggested(tmp_path):
    table = read_named_patients()
    table.insert(0, "age", np.repeat(np.random.default_rng(0).normal(60, 9, 60), 6))
    with pytest.raises(StudyError, match="`subject: who`"):
        validate_table(tmp_path, table)
    validate_table(tmp_path, table, subject="who", scores=["a"])
    with pytest.raises(StudyError, match=r'"age" .* set `subject` to a column that identifies'):
        validate_table(tmp_path, table.drop(columns="who"), features=["a", "age"])


def test_patient_in_both_training_and_test_files_is_rejected(tmp_path):
    table = read_samples()[::2]
    table[1::3].to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(StudyError, match=r'"patient_id" of test.csv .* 60 of its values'):
        validate_table(
            tmp_path, table[::3], subject="sample_id", scores=["a"], test_file="test.csv"
        )


@pytest.mark.parametrize("row_count", [300, 3000])
def test_predictors_of_independent_rows_are_not_identifiers(tmp_path, row_count):
    rng = np.random.default_rng(0)
    a = rng.normal(size=row_count).round(2)
    y = abs(a) > 1
    table = pd.DataFrame(
        {
            "y": 1 * y,
            "a": a,
            "magnitude": [f"{value:.2f}".replace(".", ",") for value in abs(a)],
            "censored": np.where(abs(a) < 0.05, "<0.05", abs(a).astype(str)),
            "date": np.datetime64("2020-01-01") + (100 * abs(a)).astype(int),
            "postcode": [f"Z{code}" for code in rng.integers(row_count // 4, size=row_count)],
            "diagnosis": [f"D{code}" for code in 2 * rng.zipf(1.5, row_count) + y],
            "cases_only": np.where(y, rng.integers(50, size=row_count), np.nan),
        }
    )
    assert len(set(validate_table(tmp_path, table).subjects)) == row_count


def test_identifier_is_detected_despite_undecodable_column(tmp_path):
    table = pa.Table.from_pandas(read_named_patients())
    table = table.add_column(0, "note", pa.array([b"\xff"] * len(table)).view(pa.string()))
    pq.write_table(table.drop_columns("who"), tmp_path / "without.parquet")
    pq.write_table(table, tmp_path / "with.parquet")
    validate_table(tmp_path, pd.DataFrame(), path="without.parquet", scores=["a"])
    with pytest.raises(StudyError, match="`subject: who`"):
        validate_table(tmp_path, pd.DataFrame(), path="with.parquet", scores=["a"])


def test_identifier_in_last_column_batch_is_detected(tmp_path, monkeypatch):
    monkeypatch.setattr(data_file, "_BATCH_CELLS", 1)
    with pytest.raises(StudyError, match="`subject: who`"):
        validate_table(tmp_path, read_named_patients())


@pytest.mark.parametrize("first_year", [0, 1970])
def test_init_suggests_follow_up_time_over_calendar_year(tmp_path, first_year):
    table = pd.read_csv(INPUTS / "identifiers/calendar-year.csv")
    table["year"] -= first_year
    config = generate_config(tmp_path, table, outcome="death")
    assert "# time: futime" in config.text
    assert config.scores == ["age"]


def test_init_does_not_suggest_calendar_year_as_time(tmp_path):
    table = pd.read_csv(INPUTS / "identifiers/calendar-year.csv").drop(columns="futime")
    assert "# time:" not in generate_config(tmp_path, table, outcome="death").text


def test_risk_with_occasional_ties_is_not_an_identifier(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(500), "y": rng.integers(2, size=500)})
    assert len(set(validate_table(tmp_path, pd.concat([table, table[:60]])).subjects)) == 560


def test_allow_exempts_only_the_columns_that_it_lists(tmp_path):
    table = read_samples().assign(who=lambda frame: "P" + frame.patient_id.astype(str))
    keys = {"subject": "sample_id", "scores": ["a"]}
    with pytest.raises(StudyError, match=r"`allow: \[who\]`"):
        validate_table(tmp_path, table, allow=["patient_id"], **keys)
    with pytest.raises(StudyError, match='Did you mean "patient_id"'):
        validate_table(tmp_path, table, allow=["patent_id"], **keys)
    options = {"design": {"subject": "sample_id"}, "scores": ["a"]}
    with pytest.raises(StudyError, match="`--allow=patient_id,who`"):
        generate_config(tmp_path, table, **options)
    config = generate_config(tmp_path, table, allow=["patient_id", "who"], **options)
    assert yaml.safe_load(config.text)["datasets"]["t"]["allow"] == ["patient_id", "who"]
