"""File format edge cases. Each is parsed correctly or rejected with a specific error."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadr
import pyreadstat
import pytest
from study.small_studies import INPUTS, build_small_study

from rocdist.config.model import StudyConfig
from rocdist.errors import StudyError
from rocdist.io.files import ARCHIVED_DATA, open_decompressed
from rocdist.io.parquet import load_dataset, save_dataset
from rocdist.study.check import check_study, fetch_and_prepare_dataset

KINDS = INPUTS / "kinds"
X = [1, 2, 3, 5, 7, 9, 4, 6, 8, 10, 11, 12]
FRAME = pd.DataFrame({"y": [0] * 6 + [1] * 6, "x": X})
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LEVELS = ["low", "mid", "high"]
ORDINAL_VALUES = [LEVELS[rank] for rank in (0, 0, 0, 1, 1, 2, 1, 1, 2, 2, 2, 2)]
CONTROLS = {"outcome": {"column": "y", "positive": 1, "negative": 0}}


def make_study(directory, data, **keys):
    data = KINDS / data if isinstance(data, str) and "\n" not in data else data
    keys = {"outcome": {"column": "y", "positive": 1}, "scores": ["x"]} | keys
    return build_small_study(directory, data, **keys)


def read_dataset(directory, data, **keys):
    return fetch_and_prepare_dataset(make_study(directory, data, **keys), "trial")


def read_score_values(directory, data, column, **keys):
    return read_dataset(directory, data, scores=[column], **keys).scores.iloc[:, 0]


def build_ordinal_config(levels=LEVELS):
    return {"scores": [{"column": "x", "levels": levels}]}


def build_workbook(rows):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(list(row))
    workbook.save(file)
    return file.getvalue()


def build_zip_archive(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "keys", "n_missing", "n_excluded"),
    [
        ("code-999.csv", {"missing": [-999]}, 2, 0),
        ("float32-code.parquet", {"missing": [-999.9]}, 2, 0),
        ("error-in-outcome.xlsx", {}, 0, 1),
        ("factor-of-numbers.rds", {}, 0, 0),
        ("scaled.rds", {}, 0, 0),
        ("integer64.rds", {}, 0, 0),
        ("declared-missing.rds", {}, 2, 0),
        ("declared-missing.sav", {}, 2, 0),
        ("ordered-words.rds", {}, 0, 0),
        ("stata.dta", {}, 0, 0),
        ("sas.sas7bdat", {}, 0, 0),
        ("with-model.RData", {}, 0, 0),
        ("ascii.rds", {}, 0, 0),
        ("classes.rds", {}, 0, 0),
        ("latin1.rds", {"outcome": {"column": "y", "positive": "décès"}, "scores": "Größe"}, 0, 0),
    ],
)
def test_typed_format_or_missing_code_gives_expected_auc_and_counts(
    tmp_path, name, keys, n_missing, n_excluded
):
    result = check_study(make_study(tmp_path, name, **keys))["trial"]
    [score] = result.scores
    assert (score.n_positive, score.n_negative, score.auc) == (6, 6, 30 / 36)
    assert (score.n_missing, result.prepared.n_excluded) == (n_missing, n_excluded)


INVALID_FILES = {
    "ditto marks": ("ditto-marks.tsv", {}, "row 6 .* merges 6 rows into one cell"),
    "ditto marks, last": ('y,x,n\n0,1,"\n1,2,"\n0,3,\n1,4,\n', {}, "row 2 .* merges 2 rows"),
    "thousands": ("unquoted-thousands.csv", {}, "row 4 .* has 4 cells, but the header has 3"),
    "thousands first": ("y,x,n\n1,1,250,\n1,2,100,\n0,800,\n", {}, "row 2 .* has 4 cells"),
    "short row": ("short-row.csv", {}, "row 3 .* too few cells: 2 for 3"),
    "all rows short": ("y,x,z\n0,1\n1,2\n", {}, "row 2 .* too few cells"),
    "shifted outcome": ("id,x,y\na,5,0\nb,1\nc,7,1\n", {}, "row 3 .* too few cells"),
    "mixed marks": ("mixed-marks.csv", {}, '"1.125" in row 3, which is ambiguous'),
    "wrong decimal": ("y;x\n0;1.5\n1;2\n", {"decimal": ","}, 'row 2, but `decimal` is ","'),
    "joined": ("joined-exports.csv", {}, "row 4 .* second header"),
    "joined, controls named": ("joined-exports.csv", CONTROLS, "row 4 .* second header"),
    "joined, outcome moved": ("y,x\n0,1\n1,2\nX,Y\n1,0\n", CONTROLS, "row 4 .* second header"),
    "joined sheet": (
        build_workbook(["yxz", [0, 1, 2], "yzx", [1, 2, 3]]),
        CONTROLS,
        "second header",
    ),
    "code": ("code-999.csv", {}, r"-999 in row 14.*`missing: \[-999\]`.*`missing: \[\]`"),
    "two codes": (CSV + "1,-99\n1,-9999\n", {}, r"`missing: \[-99, -9999\]`"),
    "another code": (CSV + "1,-99\n1,ND\n", {"missing": "ND"}, r"`missing: \[ND, -99\]`"),
    "code in a feature": ("code-999.csv", {"scores": [], "features": "x"}, "features: .* -999"),
    "formulas": ("unsaved-formulas.xlsx", {}, 'row 11 .* no saved value in column "x"'),
    "formula as outcome": (
        build_workbook(["yx", [0, 1], [1, 2], ["=1", 3]]),
        {},
        "row 4 .* no saved",
    ),
    "outlying cell": ("stray-cell.xlsx", {}, "row 1048576 and column CL. Delete"),
    "list": ("list.rds", {}, "contains no data frame"),
    "list column": ("classes.rds", {"scores": "listed"}, "a list or matrix"),
    "matrix column": ("classes.rds", {"scores": "wide"}, "a list or matrix"),
    "dates": ("classes.rds", {"scores": "day"}, '"2024-01-01" in row 1'),
    "times": ("classes.rds", {"scores": "time"}, '"2024-01-01 00:00:00" in row 1'),
    "non-ascending numeric levels": (
        "classes.rds",
        {"scores": "jumbled"},
        '"1", "10", "2", .*`levels`',
    ),
    "truncated SPSS": ((KINDS / "declared-missing.sav").read_bytes()[:300], {}, "truncated"),
    "truncated R": (gzip.decompress((KINDS / "classes.rds").read_bytes())[:900], {}, "truncated"),
}


@pytest.mark.parametrize("kind", INVALID_FILES)
def test_invalid_file_raises_study_error_naming_the_cause(tmp_path, kind):
    data, keys, message = INVALID_FILES[kind]
    with pytest.raises(StudyError, match=message):
        read_dataset(tmp_path, data, **keys)


def build_table_with_note(note, separator=",", header="y,x,note", line="{y},{x},{note}"):
    rows = (line.replace(",", separator).format(y=y, x=x, note=note) for y, x in FRAME.to_numpy())
    return "\n".join([header.replace(",", separator), *rows])


VALID_FILES = {
    "cell of several lines": build_table_with_note('"seen by\nSmith, Jones, Lee"'),
    "such a cell first": build_table_with_note(
        '"a, b, c\nd"', header="note,y,x", line="{note},{y},{x}"
    ),
    "footnotes": build_table_with_note("a", header="id,y,x", line="{note},{y},{x}")
    + "\nSource: lab\n* fasting",
    "separator after the header alone": CSV.replace("x", "x,"),
    "the same header again": CSV.replace("1,4\n", "y,x\n1,4\n"),
    "write.table": build_table_with_note(
        r'"5\" or \"so\""', " ", '"note","y","x"', "{note},{y},{x}"
    ),
    "write.table, row names": build_table_with_note(
        r'"5\""', "\t", '"n","y","x"', '"{x}",{note},{y},{x}'
    ),
    "trailing backslash in a path": build_table_with_note('"C:\\data\\"'),
    "long cell": build_table_with_note("a" * 200_000),
    "unused formulas": build_workbook(
        [["y", "x", "z"], *([*r, "=1"] for r in FRAME.to_numpy().tolist())]
    ),
    "formula in a total": build_workbook(
        ["yx", *FRAME.to_numpy().tolist(), [None, "=SUM(B2:B13)"]]
    ),
    "compressed Stata": gzip.compress((KINDS / "stata.dta").read_bytes()),
}


@pytest.mark.parametrize("kind", VALID_FILES)
def test_file_with_edge_case_quoting_formulas_or_compression_is_parsed(tmp_path, kind):
    prepared = read_dataset(tmp_path, VALID_FILES[kind])
    assert (prepared.outcome.positive.tolist(), prepared.scores.x.tolist()) == (
        list(FRAME.y == 1),
        X,
    )


REMEDIES = {
    "HTML": ("<html>\n<tr><td>y</td><td>x</td></tr>", {}, "contains HTML", "separator"),
    "JSON": ('[{"y": 1, "x": 2}]\n', {}, "contains JSON", "separator"),
    "zip": (build_zip_archive(CSV), {}, "Extract", "corrupt"),
    "binary": (b"ARROW1\0\0\xff\xff\0\0\0\0" * 9, {}, "unsupported format", "separator"),
    "colons": (CSV.replace(",", ":"), {}, "Set `separator`", "Correct"),
    "wrong separator": (CSV, {"separator": ";"}, "Correct `separator`", "Set `separator`"),
    "quoted lines": ('"y,x"\n"0,1"\n"1,2"\n', {}, "Remove the quotes", "separator"),
    "text in a sheet": (build_workbook([["y,x"], ["0,1"]]), {}, "Split the text", "separator"),
    "name not in a sheet": (
        build_workbook([["y", "é"], [0, 1]]),
        {"scores": "ü"},
        "no column",
        "encoding",
    ),
    "name not in plain text": (CSV, {"scores": "ü"}, "no column", "encoding"),
    "one class": ("y,x\n1,1\n1,2\n", {}, "one class only", "negative"),
    "write.table with commas": ('"y","x"\n"a",0,1\n"b",1,2\n', {}, "row name", "separator"),
    "grade": ("y,x\n0,low\n1,high\n1,low\n", {}, '`levels`. It has "low", "high"', "missing"),
    "names": ("y,x\n0,Ann\n1,Bo\n", {}, "remove it from `scores`", "levels"),
    "not detected": (CSV + "0,ND\n", {}, "`missing`", "levels"),
}


@pytest.mark.parametrize("kind", REMEDIES)
def test_error_message_suggests_only_applicable_remedy(tmp_path, kind):
    data, keys, expected_text, unexpected_text = REMEDIES[kind]
    with pytest.raises(StudyError, match=expected_text) as error:
        read_dataset(tmp_path, data, **keys)
    assert unexpected_text not in str(error.value)


def test_empty_missing_code_list_round_trips_through_json(tmp_path):
    def prepare_from_serialized_study(**keys):
        study = make_study(tmp_path, "code-999.csv", **keys)
        return fetch_and_prepare_dataset(
            StudyConfig.model_validate_json(study.model_dump_json()), "trial"
        )

    assert prepare_from_serialized_study(missing=[]).scores.x.tolist() == [*X, -999, -999]
    with pytest.raises(StudyError, match="-999"):
        prepare_from_serialized_study()


def test_minus_99_among_negative_values_is_not_treated_as_sentinel_code(tmp_path):
    assert read_dataset(tmp_path, CSV + "1,-99\n1,-70\n").scores.x.tolist() == [*X, -99, -70]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("falling", range(12, 0, -1)),
        ("sorted", sorted(X)),
        ("text", [*X[1:], None]),
        ("counts", [*range(1, 12), None]),
        ("stay", X),
        ("big", [*range(2**60 + 1, 2**60 + 12), None]),
        ("status", [1] * 6 + [2] * 6),
        ("ranged", [*range(1, 11), None, None]),
        ("rising", [1, 2, 10] * 4),
        ("gaps", [None, None, *"ba" * 5]),
    ],
)
def test_r_column_is_converted_according_to_its_class(tmp_path, column, expected):
    result = read_score_values(tmp_path, "classes.rds", column)
    assert [None if pd.isna(value) else value for value in result] == list(expected)


def test_pyreadr_and_rdata_agree_on_archived_data(tmp_path):
    archived_path, copy = ARCHIVED_DATA / "aSAH.RData", tmp_path / "copy.RData"
    with open_decompressed(archived_path) as file:
        copy.write_bytes(file.read())
    names = ["wfns", "gos6", "age", "s100b"]
    expected = pyreadr.read_r(archived_path)["aSAH"][names].astype(float).reset_index(drop=True)
    for path in (archived_path, copy):
        result = read_dataset(
            tmp_path, path, outcome={"column": "outcome", "positive": "Poor"}, scores=names
        )
        pd.testing.assert_frame_equal(result.scores, expected, check_column_type=False)


def test_sas_transport_file_is_read(tmp_path):
    pyreadstat.write_xport(FRAME, tmp_path / "t.xpt", file_format_version=5)
    assert read_score_values(tmp_path, tmp_path / "t.xpt", "x").tolist() == X


@pytest.mark.parametrize("version", [114, 117, 118])
def test_missing_code_matches_stata_float32_value(tmp_path, version):
    frame = FRAME.assign(x=np.float32([-999.9, 0.7, *X[2:]]))
    frame.to_stata(tmp_path / "t.dta", version=version)
    result = read_score_values(tmp_path, tmp_path / "t.dta", "x", missing=[-999.9])
    np.testing.assert_array_equal(result, [np.nan, 0.7, *X[2:]])


def test_stata_extended_missing_value_is_read_as_nan(tmp_path):
    frame = FRAME.assign(x=pd.Series(["a", *X[1:]], dtype=object))
    pyreadstat.write_dta(frame, tmp_path / "t.dta", missing_user_values={"x": ["a"]})
    np.testing.assert_array_equal(
        read_score_values(tmp_path, tmp_path / "t.dta", "x"), [np.nan, *X[1:]]
    )


@pytest.fixture(params=["sav", "dta"])
def write_labelled_file(request, tmp_path):
    def write_file(y=None, x=None):
        path, labels = tmp_path / f"t.{request.param}", {"y": y or {0: "well", 1: "ill"}}
        labels["x"] = x or {1: "none", 12: "unreadable"}
        getattr(pyreadstat, f"write_{request.param}")(FRAME, path, variable_value_labels=labels)
        return path

    return write_file


@pytest.mark.parametrize(("positive", "negative"), [("ill", None), (1, None), ("Ill", 0)])
def test_outcome_class_matches_code_or_value_label(
    tmp_path, write_labelled_file, positive, negative
):
    outcome = {"column": "y", "positive": positive, "negative": negative}
    prepared = read_dataset(tmp_path, write_labelled_file(), outcome=outcome)
    assert (prepared.outcome.positive.tolist(), prepared.scores.x.tolist()) == (
        list(FRAME.y == 1),
        X,
    )
    assert (prepared.outcome.positive_label, prepared.outcome.negative_label) == ("ill", "well")


def test_value_labels_apply_to_messages_missing_codes_and_r_files(tmp_path, write_labelled_file):
    with pytest.raises(StudyError, match=r'It has 0 = "well" \(6 rows\), 1 = "ill"'):
        read_dataset(tmp_path, write_labelled_file(), outcome={"column": "y", "positive": "sick"})
    assert read_score_values(
        tmp_path, write_labelled_file(), "x", missing="unreadable"
    ).isna().tolist()[-2:] == [0, 1]
    prepared = read_dataset(
        tmp_path, "classes.rds", outcome={"column": "status", "positive": "ill"}
    )
    assert prepared.outcome.positive.tolist() == list(FRAME.y == 1)


def test_label_equal_to_another_code_is_rejected(tmp_path, write_labelled_file):
    with pytest.raises(StudyError, match='"1" can mean 0 = "1" or 1 = "2"'):
        read_dataset(tmp_path, write_labelled_file(y={0: "1", 1: "2"}))


ORDERED = FRAME.assign(x=pd.Categorical(ORDINAL_VALUES, ["unused", *LEVELS], ordered=True))[::-1]


def build_polars_parquet():
    frame = pl.DataFrame({"y": list(ORDERED.y), "x": list(ORDERED.x)})
    frame.cast({"x": pl.Enum(LEVELS)}).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        ("ordered-words.rds", {}),
        (ORDERED.to_parquet(), {}),
        (ORDERED.to_parquet(row_group_size=3), {}),
        (build_polars_parquet(), {}),
        (ORDERED.to_csv().replace("mid", " MID", 1), build_ordinal_config()),
    ],
    ids=range(5),
)
def test_ordinal_level_order_is_preserved_by_serialization(tmp_path, data, keys):
    save_dataset(read_dataset(tmp_path, data, **keys), tmp_path / "p.parquet")
    ordinal_score = load_dataset(tmp_path / "p.parquet").scores.x
    assert ordinal_score.cat.ordered
    assert list(ordinal_score.cat.categories[-3:]) == LEVELS
    assert sorted(ordinal_score) == sorted(ORDINAL_VALUES)


def test_configured_levels_override_file_order(tmp_path):
    [score] = check_study(
        make_study(tmp_path, "ordered-words.rds", **build_ordinal_config(LEVELS[::-1]))
    )["trial"].scores
    assert score.auc == pytest.approx(6 / 36)


def test_levels_match_values_or_value_labels(tmp_path, write_labelled_file):
    levels = ["unreadable", *map(str, range(11, 1, -1)), "none"]
    ordinal_score = read_dataset(
        tmp_path, write_labelled_file(), **build_ordinal_config(levels)
    ).scores.x
    assert ordinal_score.cat.codes.tolist() == [12 - x for x in X]


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        (
            "y,x\n0,low\n1,NA\n1,hihg\n",
            build_ordinal_config(),
            '"hihg" in row 4, which is not one of the levels',
        ),
        (CSV, build_ordinal_config(["low", "Low"]), "listed twice in `levels`"),
        (CSV, build_ordinal_config(["1", "1.0"]), "match the same value"),
        (ORDERED.to_parquet(use_dictionary=False), {}, "`levels`"),
    ],
    ids=range(4),
)
def test_invalid_ordinal_levels_are_rejected(tmp_path, data, keys, message):
    with pytest.raises(StudyError, match=message):
        read_dataset(tmp_path, data, **keys)
