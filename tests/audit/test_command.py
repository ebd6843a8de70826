"""Tests of the `rocdist audit` and `rocdist claims` subcommands."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from commands import ROOT
from stored_results import audit_directory, write_tables
from studies import build_scored_study, compute_estimate_tables, compute_test_table, make_patients
from typer.testing import CliRunner

from rocdist.cli import app

REVIEW_PATH = ROOT / "config/examples/review.csv"
EXPECTED_VERDICTS = ["reproduced", "consistent", "contradicted", "contradicted", "not reproduced"]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(REVIEW_PATH, tmp_path)
    return lambda arguments: CliRunner().invoke(app, arguments)


def read_verdicts(directory="out"):
    return pd.read_csv(f"{directory}/audit/claims.csv")


def test_audit_output_matches_documentation(cli):
    page = (ROOT / "docs/audit.md").read_text("utf-8")
    [expected] = re.findall(
        r"\$ rocdist audit config/examples/review.csv\n(.*?)```", page, re.DOTALL
    )
    assert cli("audit review.csv").stdout == expected


def test_audit_writes_recovered_counts_and_reports_contradicted_row(cli, tmp_path):
    assert cli("audit review.csv --out out").exit_code == 0
    assert read_verdicts().verdict.tolist() == EXPECTED_VERDICTS
    assert read_verdicts().loc[0, ["tp", "fp", "fn", "tn"]].tolist() == [24, 7, 6, 63]
    assert "<h4>Made-up C (row 4)</h4>" in (tmp_path / "out/report.html").read_text("utf-8")


def test_audit_parses_german_locale_csv_with_title_row(cli, tmp_path):
    text = REVIEW_PATH.read_text().replace(",", ";").replace(".", ",").replace("1250", "1.250")
    (tmp_path / "de.csv").write_text(f"Tabelle 2\n\n{text}Total;1676;;75,1;;;;;", "utf-8-sig")
    cli("audit de.csv --out out")
    assert read_verdicts().verdict.tolist() == [*EXPECTED_VERDICTS, "not checkable"]


def test_audit_reads_workbook_percentages_as_proportions(cli):
    columns = {"Author": ["A", "B"], "TP": 24, "FP": 7, "FN": 6, "TN": 63}
    with pd.ExcelWriter("review.xlsx") as workbook:
        pd.DataFrame().to_excel(workbook, sheet_name="Empty")
        table = pd.DataFrame(columns | {"PPV (%)": [24 / 31, 0.874], "Sens": 0.8})
        table.to_excel(workbook, index=False)
    cli("audit review.xlsx --out out")
    assert read_verdicts().verdict.tolist() == ["reproduced", "contradicted"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("87.4", "high", 'row 4 of review.csv: ppv: "high" is not a number'),
        ("B,1250", "B,many", 'column "N" of review.csv has "many" in row 3'),
        (",PPV (%)", ",Sens", "two columns for sensitivity"),
        ("87.4,8.00,NR,", "87.4,", "row 4 of review.csv has too few cells"),
    ],
)
def test_audit_error_identifies_invalid_cell(cli, tmp_path, old, new, message):
    (tmp_path / "review.csv").write_text(REVIEW_PATH.read_text().replace(old, new))
    result = cli("audit review.csv")
    assert result.exit_code == 2
    assert message in result.stderr


def test_audit_overwrites_only_unedited_outputs(cli, tmp_path):
    assert [cli("audit review.csv --out out").exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "out/report.html").write_text("mine")
    assert cli("audit review.csv --out out").exit_code == 2
    assert (tmp_path / "out/report.html").read_text() == "mine"


def test_claims_template_can_be_audited_without_data(cli, tmp_path):
    cli("claims")
    assert "contains no reported values" in cli("audit claims.yaml").stderr
    text = (tmp_path / "claims.yaml").read_text("utf-8")
    for key, value in ("cases", "30"), ("sensitivity", "81·0%"):
        text = text.replace(f'{key}: ""', f'{key}: "{value}"')
    table_claim = '- {id: area, printed: "0.7", table: datasets/a/summary.csv, column: auc}'
    (tmp_path / "claims.yaml").write_text(text + table_claim, "utf-8")
    assert cli("claims").exit_code == 2
    cli("audit claims.yaml --out out")
    assert read_verdicts().verdict.tolist() == ["contradicted", "not checkable"]


def test_every_template_claim_resolves_to_table_cell(cli, tmp_path):
    data = (
        make_patients()
        .rename(columns={"weak": "IL-6: pg/ml"})
        .assign(risk=lambda rows: rows.strong.rank() / 121)
    )
    scores = [
        {"column": "strong", "thresholds": [1]},
        "IL-6: pg/ml",
        {"column": "risk", "risk": True},
    ]
    settings = {"claims": "claims.yaml", "tests": ["mann_whitney", "delong"]}
    analysis = build_scored_study(tmp_path, data, {"scores": scores}, **settings)
    (directory := tmp_path / "datasets/trial").mkdir(parents=True)
    write_tables(
        compute_estimate_tables(*analysis) | {"tests": compute_test_table(*analysis)}, directory
    )
    study = analysis[1]
    cli("claims study.yaml")
    assert audit_directory(study, tmp_path).empty
    text = study.claims.read_text("utf-8").replace('printed: ""', 'printed: ">-99"')
    study.claims.write_text(text, "utf-8")
    table = audit_directory(study, tmp_path)
    assert len(table) == len(yaml.safe_load(text)) > 30
    assert set(table.verdict[~table.id.str.endswith("threshold")]) == {"reproduced"}


def test_audit_without_data_avoids_slow_imports(tmp_path):
    code = (
        "import sys; from rocdist.cli import app; "
        f"app(['audit', {str(REVIEW_PATH)!r}, '--out', {str(tmp_path)!r}], standalone_mode=False); "
        "print(*sys.modules)"
    )
    loaded_modules = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", code], text=True
    ).split()
    assert not {"numba", "snakemake", "matplotlib", "sklearn", "scipy"} & set(loaded_modules)
