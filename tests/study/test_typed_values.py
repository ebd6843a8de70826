"""Durations, dates, value labels and error values, and unused columns that cannot be decoded."""

import gzip
import io
from compression import zstd
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadr
import pyreadstat
import pytest
from sklearn.metrics import roc_auc_score
from study.small_studies import INPUTS, read_small_dataset

from rocdist.config.source import Source
from rocdist.errors import StudyError
from rocdist.io.formats.dispatch import read_columns
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.scores import parse_score

KINDS = INPUTS / "kinds"
FRAME = pd.DataFrame({"y": [1, 1, 0, 1, 0, 0], "x": [6.0, 4, 5, 3, 2, 1]})
BINARY = {"outcome": {"column": "y", "positive": 1}, "scores": "x"}
HOURS = [5, 7, 31, 49, 103, 240]


def write_workbook(rows):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(list(row))
    workbook.save(file)
    return file.getvalue()


def read_all_columns(path):
    columns = read_columns(path, Source(path=path), ["y", "x"], is_extra_column=lambda name: True)
    return {column.name: column.as_text().to_pylist() for column in columns}


@pytest.fixture(params=["s", "ms", "us", "ns", "xlsx", "sav", "dta", "xport"])
def duration_file(request, tmp_path):
    path, seconds = tmp_path / "durations", 3600.0 * np.array(HOURS)
    if request.param == "xlsx":
        rows = zip(FRAME.y, FRAME.x, [timedelta(hours=hours) for hours in HOURS], strict=True)
        path.write_bytes(write_workbook([["y", "x", "stay"], *rows]))
    elif request.param in ("sav", "dta", "xport"):
        formats = {"sav": ("DTIME11", 1), "dta": ("%tcHH:MM", 1000), "xport": ("TIME8.", 1)}
        display_format, scale = formats[request.param]
        write = getattr(pyreadstat, f"write_{request.param}")
        write(FRAME.assign(stay=seconds * scale), path, variable_format={"stay": display_format})
    else:
        FRAME.assign(stay=pd.to_timedelta(HOURS, "h").as_unit(request.param)).to_parquet(path)
    return path


@pytest.mark.parametrize(("unit", "unit_hours"), [(None, 24), ("hours", 1), ("Months", 730.5)])
def test_duration_is_converted_to_configured_unit(tmp_path, duration_file, unit, unit_hours):
    outcome = BINARY["outcome"] | {"time": "stay", "horizons": 49 / unit_hours, "unit": unit}
    prepared = read_small_dataset(tmp_path, duration_file, outcome=outcome, scores="x")
    assert prepared.outcome.time.tolist() == [hours / unit_hours for hours in HOURS]


def test_duration_score_is_converted_to_days(tmp_path, duration_file):
    prepared = read_small_dataset(tmp_path, duration_file, **BINARY | {"scores": "stay"})
    assert prepared.scores.stay.tolist() == [hours / 24 for hours in HOURS]


@pytest.mark.parametrize(
    ("name", "case_count"), [("duration.parquet", 19), ("difftime-hours.rds", 21)]
)
def test_duration_file_gives_case_count_and_rejects_unknown_unit(tmp_path, name, case_count):
    outcome = {"column": "died", "positive": 1, "time": "follow_up", "horizons": 365}
    prepared = read_small_dataset(tmp_path, KINDS / name, outcome=outcome, scores="marker")
    assert prepared.outcome.cases_and_controls[0].sum() == case_count
    with pytest.raises(StudyError, match=r'"follow_up" .* converted to "cycles". Set `unit`'):
        read_small_dataset(
            tmp_path, KINDS / name, outcome=outcome | {"unit": "cycles"}, scores="marker"
        )


def test_difftime_and_its_missing_code_keep_the_declared_unit():
    path = KINDS / "difftime-hours.rds"
    hours = pyreadr.read_r(path)[None]["follow_up"].to_numpy()
    [column] = read_columns(path, Source(path=path), ["follow_up"], missing=[str(hours[0])])
    np.testing.assert_array_equal(parse_score([column]), np.where(hours == hours[0], np.nan, hours))


def test_test_file_durations_are_converted_to_training_file_unit():
    path = KINDS / "difftime-hours.rds"
    [training_column] = read_columns(path, Source(path=path), ["follow_up"])
    test_column = Column.from_array("follow_up", "test.parquet", pa.array([timedelta(days=2)]))
    assert parse_score([training_column, test_column]).iloc[-1] == 48


def test_date_after_year_9999_is_read():
    columns = read_all_columns(KINDS / "date-out-of-range.dta")
    assert columns["x"] == [str(value) for value in range(10)]
    expected = np.datetime64("1960-01-01") + np.array([22_000, 9_999_999])
    assert set(columns["visit"]) == set(expected.astype(str))


@pytest.mark.parametrize("suffix", ["sav", "dta", "xport"])
def test_dates_are_read_as_iso_text(tmp_path, suffix):
    frame = FRAME.assign(day=[date(2024, 5, 2)] * 5 + [None], moment=datetime(1950, 5, 2, 3, 4, 5))
    getattr(pyreadstat, f"write_{suffix}")(frame, tmp_path / "dates")
    columns = read_all_columns(tmp_path / "dates")
    assert columns["day"] == ["2024-05-02"] * 5 + [""]
    assert columns["moment"] == ["1950-05-02 03:04:05"] * 6


def test_unused_parquet_columns_of_any_type_are_ignored(tmp_path):
    unused = [
        ("invalid_text", pa.array([b"\xff"] * 6).view(pa.string())),
        ("bytes", pa.array([b"\xff"] * 6)),
        ("twice", pa.array(range(6))),
        ("twice", pa.array(range(6))),
        ("zone", pa.array([2**62] * 6, pa.timestamp("us", "No/Zone"))),
        ("far", pa.array([2**31 - 1] * 6, pa.date32())),
        ("nested", pa.array([{"a": [1]}] * 6)),
        ("half", pa.array(np.ones(6, np.float16))),
        ("empty", pa.nulls(6)),
        ("uuid", pa.array([b"\xff" * 16] * 6, pa.uuid())),
        ("id", pa.array(list("abcdef"))),
    ]
    names, arrays = zip(*unused, strict=True)
    table = pa.table([pa.array(FRAME.y), pa.array(FRAME.x), *arrays], ["y", "x", *names])
    pq.write_table(table, tmp_path / "table")
    columns = read_all_columns(tmp_path / "table")
    assert (columns["x"], columns["id"]) == (list("645321"), list("abcdef"))


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_invalid_encoding_is_rejected_only_in_required_column(tmp_path, suffix):
    path = tmp_path / "table"
    getattr(pyreadstat, f"write_{suffix}")(FRAME.assign(note="QQQQ", id=list("abcdef")), path)
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"Q\x81\xffQ"))
    assert read_all_columns(path)["id"] == list("abcdef")
    with pytest.raises(StudyError, match="cannot be decoded"):
        read_small_dataset(tmp_path, path, subgroups="note", **BINARY)


def test_unused_r_columns_of_any_class_are_tolerated():
    assert read_all_columns(KINDS / "classes.rds")["day"][0] == "2024-01-01"


def test_out_of_range_workbook_date_is_tolerated_but_duration_is_rejected(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["y", "x", "day"])
    for index, serial in enumerate([1e7, -1e7, 1e12, 1e300], 2):
        workbook.active.append([index % 2, index, serial])
        workbook.active.cell(index, 3).number_format = "yyyy-mm-dd"
    workbook.save(tmp_path / "table.xlsx")
    assert read_all_columns(tmp_path / "table.xlsx")["x"] == list("2345")
    workbook.active.cell(4, 3).number_format = "[h]:mm"
    workbook.save(tmp_path / "table.xlsx")
    with pytest.raises(StudyError, match="formatted as a duration"):
        read_all_columns(tmp_path / "table.xlsx")


def test_repeated_header_may_differ_in_unused_columns(tmp_path):
    (tmp_path / "table").write_text("y,x,a,b\n1,2,0,0\ny,x,b,a\n0,1,0,0\ny,x,c,d\n")
    assert read_all_columns(tmp_path / "table")["y"] == ["1", "0"]


def test_value_labelled_missing_is_not_ranked(tmp_path):
    keys = {"outcome": {"column": "y", "positive": "ill"}, "scores": "grade"}
    prepared = read_small_dataset(tmp_path, KINDS / "labelled-missing.sav", **keys)
    ordinal_values = prepared.scores.grade.dropna()
    assert (
        round(roc_auc_score(prepared.outcome.positive[ordinal_values.index], ordinal_values), 3)
        == 0.718
    )
    prepared = read_small_dataset(
        tmp_path, KINDS / "labelled-missing.sav", missing={"grade": []}, **keys
    )
    assert prepared.scores.grade.max() == 9


@pytest.mark.parametrize(
    ("label", "missing_count"),
    [
        *[(label, 1) for label in ("6. Missing", "Don't know/Refused", "N/A", "(not recorded)")],
        *[(label, 0) for label in ("missing teeth", "none", "none or unknown", "", "null")],
    ],
)
def test_only_non_response_labels_are_treated_as_missing(tmp_path, label, missing_count):
    pyreadstat.write_sav(FRAME, tmp_path / "table", variable_value_labels={"x": {6: label}})
    assert (
        read_small_dataset(tmp_path, tmp_path / "table", **BINARY).scores.x.isna().sum()
        == missing_count
    )


def test_non_response_level_of_an_ordered_factor_is_not_ranked(tmp_path):
    ordinal_values = pd.Categorical(
        ["low", "high", "Unknown"] * 2, ["low", "high", "Unknown"], True
    )
    prepared = read_small_dataset(tmp_path, FRAME.assign(x=ordinal_values).to_parquet(), **BINARY)
    assert prepared.scores.x.cat.codes.tolist() == [0, 1, -1] * 2


@pytest.mark.parametrize(
    "error", ["#REF!", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#VALUE!", "#SPILL!", "#¡REF!"]
)
@pytest.mark.parametrize("is_workbook", [True, False])
def test_spreadsheet_error_value_is_parsed_as_missing_outcome(tmp_path, error, is_workbook):
    rows = [["y", "x"], *FRAME.to_numpy().tolist(), [error, 9]]
    data = write_workbook(rows) if is_workbook else "".join(f"{y},{x}\n" for y, x in rows)
    prepared = read_small_dataset(tmp_path, data, **BINARY)
    assert (prepared.scores.x.tolist(), prepared.n_excluded) == (FRAME.x.tolist(), 1)


def test_zstd_r_file_is_read_unless_corrupt(tmp_path):
    compressed = zstd.compress(gzip.decompress((KINDS / "classes.rds").read_bytes()))
    expected = read_small_dataset(tmp_path, KINDS / "classes.rds", **BINARY).scores
    pd.testing.assert_frame_equal(
        read_small_dataset(tmp_path, compressed, **BINARY).scores, expected
    )
    for corrupted in compressed[:-9], compressed[:4] + b"\xff" * 40:
        with pytest.raises(StudyError, match="corrupt or truncated"):
            read_small_dataset(tmp_path, corrupted, **BINARY)


def test_spreadsheet_error_value_is_not_parsed_as_subject_identifier(tmp_path):
    FRAME.assign(patient=["a", "#REF!", "b", "#REF!", "c", "c"]).to_csv(path := tmp_path / "t.csv")
    with pytest.raises(StudyError, match=r'row 3 of column "patient" .* has "#REF!"'):
        read_small_dataset(tmp_path, path, **BINARY, subject="patient")
