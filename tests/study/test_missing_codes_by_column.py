"""`missing` as a mapping from columns to codes, and a code for all columns that matches a time."""

import pytest
from study.small_studies import build_small_study, read_small_dataset

from rocdist.config.model import StudyConfig
from rocdist.errors import StudyError

TABLE = "dead,months,grade,crp\n1,3,9,9\n1,9,3,8\n0,9,1,2\n1,5,2,7\n0,20,9,9\n0,24,1,1\n0,30,2,3\n"
KEYS = {
    "outcome": {"column": "dead", "positive": 1, "time": "months", "horizons": 12},
    "scores": ["grade", "crp"],
}


@pytest.mark.parametrize("missing", [{"grade": [9]}, {"Grade": 9}, {"grade": 9, "crp": []}])
def test_per_column_missing_codes_do_not_affect_other_columns(tmp_path, missing):
    prepared = read_small_dataset(tmp_path, TABLE, missing=missing, **KEYS)
    assert prepared.outcome.time.tolist() == [3, 9, 9, 5, 20, 24, 30]
    assert prepared.scores.isna().sum().to_dict() == {"grade": 2, "crp": 0}


def test_global_missing_code_equal_to_follow_up_time_is_rejected(tmp_path):
    with pytest.raises(StudyError, match=r'code 9 .* "months" .*count 2.*\{COLUMN: \[9\]\}'):
        read_small_dataset(tmp_path, TABLE, missing=["ND", 9], **KEYS)


@pytest.mark.parametrize(
    ("code", "missing"), [(9, {"months": 9}), (-9, [-9]), (999, [999, 7]), ("ND", ["ND", 7])]
)
def test_unambiguous_missing_code_is_parsed_as_missing_follow_up_time(tmp_path, code, missing):
    table = TABLE.replace("1,9,3", f"1,{code},3").replace("0,9,1", f"0,{code},1")
    prepared = read_small_dataset(tmp_path, table, missing=missing, **KEYS)
    assert (prepared.outcome.time.tolist(), prepared.n_excluded) == ([3, 5, 20, 24, 30], 2)


def test_missing_mapping_accepts_unused_column_and_rejects_absent_column(tmp_path):
    keys = KEYS | {"scores": "crp"}
    assert (
        read_small_dataset(tmp_path, TABLE, missing={"grade": 9}, **keys).scores.crp.notna().all()
    )
    with pytest.raises(StudyError, match=r'`missing`.*no column "grde". Did you mean "grade"'):
        read_small_dataset(tmp_path, TABLE, missing={"grde": 9}, **keys)


@pytest.mark.parametrize(
    ("missing", "location"), [({"grade": [[9]]}, r"missing\.grade\[1\]"), ([[9]], r"missing\[1\]")]
)
def test_invalid_missing_code_error_names_its_config_key(tmp_path, missing, location):
    with pytest.raises(StudyError, match=f"{location}: found"):
        build_small_study(tmp_path, TABLE, missing=missing, **KEYS)


def test_missing_code_mapping_round_trips_through_json(tmp_path):
    study = build_small_study(tmp_path, TABLE, missing={"grade": 9}, **KEYS)
    restored = StudyConfig.model_validate_json(study.model_dump_json())
    assert restored.datasets["trial"].missing == {"grade": ["9"]}
