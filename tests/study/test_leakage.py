"""Tests of leakage detection: true positives, their remedies, and false positives."""

import numpy as np
import pandas as pd
import pytest
from studies import build_scored_study, compute_estimate_tables

from rocdist.errors import StudyError

FOREST = {"RF": {"settings": {"n_estimators": 50}}}


def simulate_noise(row_count=1000, seed=0, columns="abcde"):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(row_count, len(columns))), columns=list(columns))
    return table.assign(status=rng.choice(["ill", "well"], row_count))


def compute_auc(directory, table, features="abcde", **keys):
    dataset = {"features": list(features), "classifiers": FOREST} | keys
    return compute_estimate_tables(*build_scored_study(directory, table, dataset))["summary"].auc[0]


def simulate_customers(name="customer_id", seed=0):
    table = simulate_noise(200, seed).assign(**{name: range(200)}).loc[np.repeat(range(200), 5)]
    return table.assign(
        **{
            column: table[column] + 0.01 * simulate_noise(seed=1)[column].to_numpy()
            for column in "abcde"
        }
    )


@pytest.mark.parametrize("name", ["id", "patient", "customer_id"])
def test_repeated_identifier_requires_subject_key(tmp_path, name):
    with pytest.raises(StudyError, match=f"rows 2 and 3.*`subject: {name}`.*`subject: none`"):
        build_scored_study(tmp_path, simulate_customers(name), {"scores": ["a"]})


@pytest.mark.parametrize("split", [{}, {"cross_validation": 5}], ids=str)
def test_splitting_by_subject_removes_leakage(tmp_path, split):
    assert compute_auc(tmp_path, simulate_customers(), subject="none", **split) > 0.95
    # One table of 200 customers is too small to estimate an AUC of 0.5 precisely.
    tables = (simulate_customers(seed=seed) for seed in range(2, 7))
    aucs = [compute_auc(tmp_path, table, subject="customer_id", **split) for table in tables]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)


def test_unique_and_group_identifiers_are_accepted(tmp_path):
    table = simulate_noise(100).assign(id=[None, None, *range(98)], site_id=[1, 2] * 50, study_id=7)
    build_scored_study(tmp_path, table, {"scores": ["a"], "subgroups": ["site_id"]})


def test_fixed_test_rows_must_not_share_subjects(tmp_path):
    table = simulate_customers().assign(part=["a", "b"] * 500)
    keys = {"subject": "customer_id", "scores": ["a"]}
    for split in (
        {"test_rows": {"column": "part", "value": "b"}},
        {"cross_validation": {"column": "part"}},
    ):
        with pytest.raises(StudyError, match=r"200 subjects have .* `allow: \[customer_id\]`"):
            build_scored_study(tmp_path, table, keys | split)
    build_scored_study(
        tmp_path,
        table,
        keys | {"test_rows": {"column": "part", "value": "b"}, "allow": "customer_id"},
    )


@pytest.mark.parametrize(
    ("first_id", "id_format", "dtype"), [(0, "{:05}", int), (12_345_678_901, "{}", float)]
)
def test_shared_subjects_are_detected_across_file_formats(tmp_path, first_id, id_format, dtype):
    ids = pd.Series(range(first_id, first_id + 100))
    simulate_noise(100, seed=1).assign(patient=ids.astype(dtype)).to_parquet(
        tmp_path / "test.parquet"
    )
    dataset = {"scores": ["a"], "subject": "patient", "test_file": "test.parquet"}
    with pytest.raises(StudyError, match="100 subjects have both training and test rows"):
        build_scored_study(
            tmp_path, simulate_noise(100).assign(patient=ids.map(id_format.format)), dataset
        )


def test_identifier_shared_with_test_file_is_rejected(tmp_path):
    train, test_table = (
        simulate_noise(100, seed).assign(patient=range(100), study_id=7) for seed in (0, 1)
    )
    dataset = {"scores": ["a"], "test_file": "test.csv"}
    test_table.assign(patient=range(70, 170)).to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(StudyError, match=r'"patient" of test.csv .* 30 of .*`subject: none`'):
        build_scored_study(tmp_path, train, dataset)
    build_scored_study(tmp_path, train, dataset | {"subject": "none"})
    test_table.assign(patient=range(100, 200)).to_csv(tmp_path / "test.csv", index=False)
    build_scored_study(tmp_path, train, dataset)


def discretize_features(table):
    return table.assign(
        **{column: np.digitize(table[column], [-0.8, -0.25, 0.25, 0.8]) for column in "abc"}
    )


DUPLICATED_TABLES = {
    "all rows duplicated": (pd.concat([simulate_noise(500)] * 2), "abcde"),
    "10% duplicated": (pd.concat([simulate_noise(900), simulate_noise(900)[:100]]), "abcde"),
    "cases oversampled": (
        pd.concat([simulate_noise(800), simulate_noise(800).query("status == 'ill'")[:200]]),
        "abcde",
    ),
    "one feature": (pd.concat([simulate_noise(200)] * 5), "a"),
    "discrete features": (pd.concat([discretize_features(simulate_noise(200))] * 5), "abc"),
}


@pytest.mark.parametrize("kind", DUPLICATED_TABLES)
def test_duplicate_rows_are_rejected_unless_allowed(tmp_path, kind):
    with pytest.raises(StudyError, match=r"far more rows are duplicated.*`allow: \[copies\]`"):
        compute_auc(tmp_path, *DUPLICATED_TABLES[kind])
    assert compute_auc(tmp_path, *DUPLICATED_TABLES[kind], allow="copies") > 0.55


@pytest.mark.parametrize(
    "dataset", [{"scores": ["a"]}, {"features": list("abc"), "classifiers": "LR"}]
)
def test_test_file_with_duplicated_training_rows_is_rejected(tmp_path, dataset):
    pd.concat([simulate_noise()[:150], simulate_noise(150, seed=1)]).to_csv(
        tmp_path / "test.csv", index=False
    )
    with pytest.raises(StudyError, match="far more rows are duplicated"):
        build_scored_study(tmp_path, simulate_noise(), dataset | {"test_file": "test.csv"})


def test_few_duplicates_are_accepted_with_small_auc_bias(tmp_path):
    assert (
        compute_auc(
            tmp_path, pd.concat([simulate_noise(980), simulate_noise(980)[:20]]), cross_validation=5
        )
        < 0.6
    )


@pytest.mark.parametrize("features", ["a", "ab", "abc", "abcd", "d", "ade"])
@pytest.mark.parametrize("row_count", [60, 300, 3000])
def test_chance_duplicates_of_discrete_predictive_features_are_accepted(
    tmp_path, features, row_count
):
    table = simulate_noise(row_count)
    latent_score = table.e + 1.5 * (table.status == "ill")
    table = discretize_features(
        table.assign(**{column: table[column] / 2 + latent_score - 0.7 for column in "abc"})
    )
    table = table.assign(d=(10 * latent_score).round(), e=latent_score > 1)
    build_scored_study(tmp_path, table, {"features": list(features), "classifiers": "LR"})


def simulate_leaky_features():
    table = simulate_noise().sort_values("status")
    is_ill = table.status == "ill"
    return table.assign(
        copy=1 - is_ill,
        line=range(1000),
        words=np.where(is_ill, np.where(table.a > 0, "died", "relapsed"), "healthy"),
        days_to_relapse=table.b.where(is_ill),
    )


@pytest.mark.parametrize("feature", ["copy", "line", "words", "days_to_relapse"])
def test_perfectly_separating_feature_is_rejected_unless_allowed(tmp_path, feature):
    with pytest.raises(StudyError, match=rf'feature "{feature}".*`allow: \[{feature}\]`'):
        compute_auc(tmp_path, simulate_leaky_features(), ["c", feature])
    assert compute_auc(tmp_path, simulate_leaky_features(), ["c", feature], allow=[feature]) > 0.99


def test_perfect_separation_in_small_sample_is_accepted(tmp_path):
    assert compute_auc(tmp_path, simulate_leaky_features()[::50], ["line"]) == 1


def test_allow_key_rejects_unknown_column_name(tmp_path):
    with pytest.raises(StudyError, match='Did you mean "copies"'):
        compute_auc(tmp_path, simulate_noise(50), allow="copys")


def test_rows_expanded_by_count_are_detected_as_duplicates(tmp_path):
    with pytest.raises(StudyError, match=r"far more rows are duplicated.*`allow: \[copies\]`"):
        compute_auc(tmp_path, simulate_noise(300).assign(n=3), count="n")


def test_frequency_table_of_ordinal_score_is_accepted(tmp_path):
    table = pd.DataFrame({"a": [1, 2, 3, 4] * 2, "status": ["well"] * 4 + ["ill"] * 4})
    table["n"] = [400, 300, 200, 100, 100, 200, 300, 400]
    # Cases outrank controls in 65% of the pairs, and tie in 20%.
    assert compute_auc(tmp_path, table, "a", count="n") == pytest.approx(0.75, abs=0.04)
