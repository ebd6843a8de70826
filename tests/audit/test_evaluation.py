from pathlib import Path

import pytest
import yaml
from stored_results import audit_directory, write_tables
from studies import build_scored_study, compute_estimate_tables, make_patients

from rocdist.audit.claims import load_claims
from rocdist.audit.verdicts import evaluate_statement_over_splits
from rocdist.errors import StudyError
from rocdist.io.config_loader import load_study
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.output_paths import list_study_tables
from rocdist.study.tabulate import tabulate_stage

EXAMPLES = Path(__file__).parents[2] / "config/examples"
SUMMARY_TABLE, OPERATING_POINTS_TABLE = (
    "datasets/trial/summary.csv",
    "datasets/trial/operating_points.csv",
)
CASE_COUNT_CLAIM = {
    "table": SUMMARY_TABLE,
    "row": {"marker": "weak"},
    "column": "n_positive",
    "printed": "40",
}
LARGEST_AUC_CLAIM = {
    "table": "datasets/trial/statements.csv",
    "row": {"statement": "largest_area", "marker": "strong"},
    "column": "result",
    "statement": "Strong does best",
}


def write_result_tables(directory, scored_dataset, study, name):
    (directory / "datasets" / name).mkdir(parents=True, exist_ok=True)
    tables = compute_estimate_tables(scored_dataset, study, name) | tabulate_stage(
        "test", scored_dataset, study, name
    )
    write_tables(tables, directory / "datasets" / name)
    return study


def prepare_study(directory, data):
    scores = {"scores": ["strong", "weak"]}
    return write_result_tables(
        directory, *build_scored_study(directory, data, scores, claims="claims.yaml")
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return prepare_study(tmp_path_factory.mktemp("audit"), make_patients())


def audit_claims(study, *claims):
    claims_with_ids = [{"id": f"c{index}"} | claim for index, claim in enumerate(claims)]
    study.claims.write_text(yaml.safe_dump(claims_with_ids))
    return audit_directory(study, study.claims.parent)


def test_matching_claim_is_reproduced_and_mismatching_claim_is_contradicted(study):
    table = audit_claims(
        study,
        CASE_COUNT_CLAIM,
        CASE_COUNT_CLAIM | {"printed": "41"},
        LARGEST_AUC_CLAIM,
        LARGEST_AUC_CLAIM | {"expect": "fails"},
    )
    assert table.verdict.tolist() == ["reproduced", "contradicted"] * 2
    assert list(table)[:6] == ["id", "where", "printed", "computed", "verdict", "reason"]
    assert table.computed[1] == "40"


@pytest.mark.parametrize("stem", ["summary", "statements", "tests"])
def test_load_claims_rejects_unknown_marker(study, stem):
    cell = {"table": f"datasets/trial/{stem}.csv", "row": {"marker": "strnog"}, "column": "marker"}
    study.claims.write_text(yaml.safe_dump([LARGEST_AUC_CLAIM | cell | {"id": "typo"}]))
    with pytest.raises(StudyError, match=r'not a marker of trial\. Did you mean "strong"'):
        load_claims(study, list_study_tables(study))


def test_claims_are_contradicted_after_sample_size_and_scores_change(tmp_path):
    swapped = make_patients(123).rename(columns={"strong": "weak", "weak": "strong"})
    assert (
        audit_claims(
            prepare_study(tmp_path, swapped), CASE_COUNT_CLAIM, LARGEST_AUC_CLAIM
        ).verdict.tolist()
        == ["contradicted"] * 2
    )


def test_not_checkable_verdict_includes_reason(study):
    empty_cell_claim = {"table": "datasets/trial/counts.csv", "column": "n_test", "printed": "40"}
    split_claim = CASE_COUNT_CLAIM | {"column": "auc", "unpublished_split": True}
    table = audit_claims(
        study, {"printed": "48", "not_checkable": "No times."}, empty_cell_claim, split_claim
    )
    assert table.verdict.tolist() == ["not checkable"] * 3
    assert table.reason[0] == "No times."
    assert "`splits`" in table.reason[2]


def test_undecided_statement_is_not_checkable(tmp_path):
    study = prepare_study(tmp_path, make_patients().assign(strong=make_patients(seed=1).weak))
    claim = LARGEST_AUC_CLAIM | {
        "row": {"statement": "dominates", "marker": "strong", "versus": "weak"}
    }
    table = audit_claims(study, claim, claim | {"expect": "fails"}, claim | {"expect": "undecided"})
    assert table.verdict.tolist() == ["not checkable"] * 3
    assert "undecided" in table.reason[0]


@pytest.mark.parametrize(
    ("holds", "fails", "verdict"),
    [
        (0, 0, "not checkable"),
        (1, 20, "not checkable"),
        (1, 21, "not reproduced"),
        (2, 38, "consistent"),
    ],
)
def test_statement_verdict_counts_undecided_splits_separately_from_failures(holds, fails, verdict):
    results = ["holds"] * holds + ["fails"] * fails + ["undecided"] * (40 - holds - fails)
    assert evaluate_statement_over_splits(results, "holds", "").verdict == verdict


def test_row_keys_ignore_case_whitespace_and_number_format(study):
    row = {"marker": " Weak", "method": "PHR", "fpr": "0.10"}
    claim = {"table": OPERATING_POINTS_TABLE, "row": row, "column": "fpr", "printed": "10%"}
    assert audit_claims(study, claim).verdict.tolist() == ["reproduced"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"table": OPERATING_POINTS_TABLE, "column": "tpr"}, "has 15 rows .* Add method"),
        (
            {"table": OPERATING_POINTS_TABLE, "column": "tpr", "row": {"fpr": "0.15"}},
            "has no row .*fpr is one of",
        ),
        ({"row": {"marker": "waek"}}, 'Did you mean "weak"'),
        ({"column": "n_positives"}, 'Did you mean "n_positive"'),
        ({"table": "datasets/trial/sumary.csv"}, "not a table of this study"),
        ({"table": "../claims.yaml"}, "not a table of this study"),
        ({"column": "label"}, "contains text"),
        ({"printed": "forty"}, "not a number"),
        ({"printed": None}, "requires exactly one of `printed`"),
        ({"colum": "auc"}, 'unknown key "colum"'),
        ({"id": "c0"}, "two claims have the id"),
    ],
)
def test_invalid_claim_or_cell_reference_raises_study_error(study, overrides, message):
    with pytest.raises(StudyError, match=f"claims.yaml: .*{message}"):
        audit_claims(study, CASE_COUNT_CLAIM, CASE_COUNT_CLAIM | overrides)


def test_one_area_rejects_values_not_determined_by_auc(study):
    with pytest.raises(StudyError, match="is not valid in `one_area`"):
        audit_claims(
            study,
            CASE_COUNT_CLAIM,
            CASE_COUNT_CLAIM,
            {"statement": "One area", "one_area": ["c0", "c1"]},
        )


def test_hanley_mcneil_auc_is_reproduced(tmp_path):
    study = load_study(EXAMPLES / "hanley_mcneil.yaml")
    write_result_tables(tmp_path, fetch_and_prepare_dataset(study, "ratings"), study, "ratings")
    assert audit_directory(study, tmp_path).verdict.tolist() == ["reproduced"]
