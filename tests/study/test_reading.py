import bz2
import datetime
import gzip
import io
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pyreadr
import pytest
from study.small_studies import (
    CLEAN,
    INPUTS,
    MARKER,
    assert_matches_clean_csv,
    build_small_study,
    read_small_dataset,
)

from rocdist.errors import StudyError
from rocdist.io.files import LIMITS
from rocdist.study.check import check_study

FRAME = pd.read_csv(io.StringIO(CLEAN))
HEADER, *LINES = CLEAN.splitlines()
CELLS = [list(FRAME), *FRAME.to_numpy().tolist()]

EQUIVALENT_SAMPLES = [
    "below-limit.csv",
    "clean.csv",
    "excel-utf8.csv",
    "excel-german.csv",
    "excel-unicode.txt",
    "title-above.csv",
    "title-above.xlsx",
    "typed-by-hand.csv",
]
INVALID_SAMPLES = {
    "third-outcome.csv": r'"Good" \(5 rows\), "Poor" \(4 .*"Unknown" \(1, row 6.*negative: Good',
    "two-columns-one-name.csv": 'two columns named "marker": columns 3 and 4',
}


def compute_score_summaries(study):
    return [
        (s.n_positive, s.n_negative, s.n_missing, s.auc) for s in check_study(study)["trial"].scores
    ]


def write_workbook(path, sheets, merge=None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    workbook.save(path)
    return path


def replace_cell(row, column_index, value):
    cells = [list(cells) for cells in CELLS]
    cells[row - 1][column_index] = value
    return cells


def test_every_sample_file_is_tested():
    files = {path.name for path in INPUTS.glob("[!.]*")} - {"README.md", "identifiers", "kinds"}
    assert files == {*EQUIVALENT_SAMPLES, *INVALID_SAMPLES, "missing.csv", "awkward-names.csv"}


@pytest.mark.parametrize("name", EQUIVALENT_SAMPLES)
def test_input_format_variants_match_reference_csv_aucs(tmp_path, name):
    assert compute_score_summaries(build_small_study(tmp_path, INPUTS / name)) == [
        (4, 6, 0, 19.5 / 24),
        (4, 6, 0, 20.5 / 24),
    ]


@pytest.mark.parametrize("name", INVALID_SAMPLES)
def test_invalid_sample_file_is_rejected(tmp_path, name):
    with pytest.raises(StudyError, match=f"^study.yaml: datasets.trial.*{INVALID_SAMPLES[name]}"):
        read_small_dataset(tmp_path, INPUTS / name)


def test_missing_scores_are_counted_for_each_marker(tmp_path):
    study = build_small_study(tmp_path, INPUTS / "missing.csv")
    assert compute_score_summaries(study) == [(3, 5, 2, 10.5 / 15), (4, 6, 0, 20.5 / 24)]


def test_special_characters_in_column_names_are_preserved(tmp_path):
    names = ["=1+1 <b>$a_1$ & 5%", "s100β/grade {x}"]
    prepared = read_small_dataset(tmp_path, INPUTS / "awkward-names.csv", scores=names)
    assert_matches_clean_csv(prepared)
    assert list(prepared.scores) == names


def test_lower_direction_gives_complementary_auc(tmp_path):
    study = build_small_study(tmp_path, CLEAN, scores=[{"column": "marker", "direction": "lower"}])
    assert compute_score_summaries(study) == [(4, 6, 0, 4.5 / 24)]


FILE_VARIANTS = {
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": FRAME.to_string(index=False),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "spaces around quotes": FRAME.to_csv(index=False, quoting=1).replace(",", " , "),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "export details": "Exported,2024-01-01\noutcome,at 6 months\n\n" + CLEAN,
    "units and total": "\n".join([HEADER, ",,ng/ml,points", *LINES, "Total,,21,115", "A note"]),
    "separator after data rows": "\n".join([HEADER, *(line + "," for line in LINES)]),
    "row names from R": "\n".join(["outcome,marker,grade", *LINES]).replace(",", "\t"),
    "line break in a cell": CLEAN.replace("P03", '"P03,\nagain"'),
    "inch mark": CLEAN.replace("P03", '5" tall'),
    "padding": CLEAN.replace("Good", "Good\0", 1).replace(",0.9", ",\xa00.9\u200b"),
    "UTF-16 big-endian": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "Parquet": FRAME.astype({"outcome": "category"}).to_parquet(),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_csv_dialects_and_compressed_files_parse_to_same_data(tmp_path, variant):
    assert_matches_clean_csv(read_small_dataset(tmp_path, FILE_VARIANTS[variant]))


@pytest.mark.parametrize("name", ["Größe", "décès", "Año", "µg/L"])
def test_cp1252_encoding_is_detected(tmp_path, name):
    data = CLEAN.replace("marker", name).encode("cp1252")
    assert_matches_clean_csv(read_small_dataset(tmp_path, data, scores=[name, "grade"]))


def test_other_code_page_requires_encoding_key(tmp_path):
    data, scores = CLEAN.replace("marker", "белок").encode("cp1251"), ["белок", "grade"]
    with pytest.raises(StudyError, match="set `encoding`"):
        read_small_dataset(tmp_path, data, scores=scores)
    assert_matches_clean_csv(read_small_dataset(tmp_path, data, scores=scores, encoding="cp1251"))


def test_row_numbers_match_spreadsheet_row_numbers(tmp_path):
    prepared = read_small_dataset(
        tmp_path, "Title\n\n" + CLEAN.replace("P03", "\n,,,\nP03") + "Total,,1,2\n"
    )
    assert prepared.row.tolist() == [4, 5, *range(8, 16)]
    assert prepared.n_excluded == 1


def test_column_names_differing_in_case_are_distinguished(tmp_path):
    assert_matches_clean_csv(read_small_dataset(tmp_path, CLEAN.replace("id", "Marker")))


def test_values_and_row_numbers_are_preserved_across_batches(tmp_path):
    prepared = read_small_dataset(
        tmp_path, "\n".join([HEADER, *([*LINES, ""] * 200)]), subject="none"
    )
    assert prepared.scores.marker.tolist() == MARKER * 200
    assert prepared.row[-1] == 2200


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "trial.csv is empty"),
        (HEADER, "no data rows"),
        (CLEAN.replace("marker", "markr"), 'no column "marker". Did you mean "markr"'),
        (CLEAN.replace("0.4", "0,4"), "row 3 of trial.csv has 5 cells, but the header has 4"),
        (CLEAN.replace("0.4", "").replace(",", " "), "row 3 of trial.csv has too few"),
        (CLEAN.replace("P03", '"P03'), "row 4 of trial.csv has a quote"),
        (CLEAN.replace("P03", '"P03').replace("P07", '"P07'), "row 4 of trial.csv has a quote"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot read trial.csv"),
        (b"PK\x03\x04 cut short", "cannot read trial.csv"),
        (FRAME.to_parquet()[:-20], "cannot read trial.csv"),
        (b"RDX3\nX\n\0\0", "cannot read trial.csv"),
    ],
    ids=range(11),
)
def test_malformed_file_raises_study_error_naming_the_cause(tmp_path, data, message):
    with pytest.raises(StudyError, match=message):
        read_small_dataset(tmp_path, data)


def test_missing_file_or_directory_path_is_rejected(tmp_path):
    (tmp_path / "trial.csv").write_text(CLEAN)
    with pytest.raises(StudyError, match=r'no file .*trail\.csv. Did you mean "trial\.csv"'):
        read_small_dataset(tmp_path, tmp_path / "trail.csv")
    with pytest.raises(StudyError, match="Is a directory"):
        read_small_dataset(tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("unit", "limit", "data"),
    [
        ("rows", 9, CLEAN),
        ("rows", 9, FRAME.to_parquet()),
        ("rows", 1000, gzip.compress(b"\n" * 10**7)),
        ("columns", 3, CLEAN),
        ("cells in the columns to analyse", 29, CLEAN),
        ("bytes when unpacked", 10**5, gzip.compress(b"0" * 10**7)),
        ("bytes when unpacked", 10**5, gzip.compress(b"RDX3\n" + b"0" * 10**7)),
        ("bytes when unpacked", 10**8, gzip.compress(b"0" * 10**6) * 10_000),
        ("bytes in one line", 10**6, gzip.compress(b"0" * 10**7)),
        ("bytes of workbook when unpacked", 1000, INPUTS / "title-above.xlsx"),
    ],
    ids=range(10),
)
def test_file_exceeding_size_limit_is_rejected(tmp_path, monkeypatch, unit, limit, data):
    monkeypatch.setitem(LIMITS, unit, limit)
    with pytest.raises(StudyError, match=f"exceeds the limit of {limit:,} {unit}"):
        read_small_dataset(tmp_path, data)


def test_sheet_with_required_columns_is_selected(tmp_path):
    offset = [[], *([None, *cells] for cells in CELLS)]
    sheets = {"Blank": [], "Notes": [["outcome", "at 6 months"]], "Data": offset}
    prepared = read_small_dataset(tmp_path, write_workbook(tmp_path / "t.xlsx", sheets))
    assert_matches_clean_csv(prepared)
    assert prepared.row[0] == 3


def test_two_matching_sheets_require_sheet_key(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", {"Old": replace_cell(2, 2, 0), "2024": CELLS})
    with pytest.raises(StudyError, match=r'"Old" and .*"2024" have the columns.*`sheet`'):
        read_small_dataset(tmp_path, path)
    with pytest.raises(StudyError, match='no sheet "2025"'):
        read_small_dataset(tmp_path, path, sheet=2025)
    assert_matches_clean_csv(read_small_dataset(tmp_path, path, sheet=2024))


def test_merged_outcome_cell_applies_to_all_its_rows(tmp_path):
    assert_matches_clean_csv(
        read_small_dataset(
            tmp_path, write_workbook(tmp_path / "t.xlsx", {"Data": CELLS}, merge="B3:B4")
        )
    )


def test_workbook_number_stored_as_text_is_parsed(tmp_path):
    assert_matches_clean_csv(
        read_small_dataset(
            tmp_path, write_workbook(tmp_path / "t.xlsx", {"Data": replace_cell(2, 2, "2,5")})
        )
    )


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#DIV/0!", '"#DIV/0!" in row 2'),
        (datetime.date(2024, 5, 2), '"2024-05-02" in row 2'),
        ("2,500", "is ambiguous"),
        ("2.500", "is ambiguous"),
        ("25%", '"25%" in row 2'),
    ],
)
def test_non_numeric_workbook_cell_is_rejected(tmp_path, cell, message):
    with pytest.raises(StudyError, match=message):
        read_small_dataset(
            tmp_path, write_workbook(tmp_path / "t.xlsx", {"Data": replace_cell(2, 2, cell)})
        )


def test_rds_and_rdata_files_are_read(tmp_path):
    pyreadr.write_rds(tmp_path / "t.rds", FRAME, compress="gzip")
    pyreadr.write_rdata(tmp_path / "t.RData", FRAME, df_name="trial")
    assert_matches_clean_csv(read_small_dataset(tmp_path, tmp_path / "t.rds"))
    assert_matches_clean_csv(read_small_dataset(tmp_path, tmp_path / "t.RData", object="trial"))
    with pytest.raises(StudyError, match=r'no object "trail". Did you mean "trial"'):
        read_small_dataset(tmp_path, tmp_path / "t.RData", object="trail")


def test_duplicate_column_name_in_r_file_is_rejected(tmp_path):
    pyreadr.write_rds(tmp_path / "t.rds", FRAME.rename(columns={"id": "marxer"}))
    with pytest.raises(StudyError, match='two columns named "marker"'):
        read_small_dataset(
            tmp_path, (tmp_path / "t.rds").read_bytes().replace(b"marxer", b"marker")
        )


def test_r_factors_and_integers_preserve_missing_values(tmp_path):
    # In R: trial <- data.frame(outcome = c(TRUE, FALSE, NA, TRUE, FALSE), grade = c(3L, 1L, 5L,
    # NA, 2L), marker = factor(c(10, 2.5, 1, 9, NA)), seen = as.Date("2024-01-01") + 0:4)
    # other <- 1:3; save(other, trial, file = "typed.RData", compress = "xz")
    outcome = {"column": "outcome", "positive": "TRUE"}
    prepared = read_small_dataset(tmp_path, INPUTS.parent / "typed.RData", outcome=outcome)
    expected = [[10, 3], [2.5, 1], [9, np.nan], [np.nan, 2]]
    np.testing.assert_array_equal(prepared.scores, expected)
    assert prepared.row.tolist() == [1, 2, 4, 5]


def test_documentation_lists_every_size_limit():
    documentation = (INPUTS.parents[2] / "docs/data-files.md").read_text(encoding="utf-8")
    assert all(f"| {limit:,} | {unit} |" in documentation for unit, limit in LIMITS.items())
