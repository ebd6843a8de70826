"""Tests of the replication study against the papers, the README and results/reference/."""

import re
import shutil
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, list_pending_jobs, run_module
from scipy.integrate import quad

REFERENCE = ROOT / "results/reference"
INDEX_COLUMNS = ["fpr", "method", "quantity", "marker"]

# Another CPU rounds differently, and the MLP's 100 iterations amplify the difference.
CLASSIFIER_TOLERANCE = {"LR": 0.01, "SVM": 0.1, "RF": 0.1, "MLP": 1.0}  # percentage points

# The repeated splits dominate the runtime. `.ci/installed` checks the verdicts on all 50.
FEW_SPLITS = "--config", "datasets={churn: {splits: 4}}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("the paper")
    run_module("rocdist", "run", "--", *FEW_SPLITS, cwd=directory)
    return directory / "results"


@pytest.fixture(scope="module")
def claims(results):
    return pd.read_csv(results / "audit/claims.csv", index_col="id")


@pytest.fixture(scope="module")
def reference():
    return pd.read_csv(REFERENCE / "claims.csv", index_col="id")


def read_percentages(path):
    return pd.read_csv(path, index_col=INDEX_COLUMNS).percent.sort_index()


def test_all_figures_are_written_as_pdf_and_png(results):
    for number in range(1, 8):
        assert (results / f"figures/figure{number}.pdf").read_bytes().startswith(b"%PDF")
        assert (results / f"figures/figure{number}.png").read_bytes().startswith(b"\x89PNG")


def test_table_8_rounds_to_printed_values(results):
    printed = read_percentages(ROOT / "tests/data/table8_printed.csv")
    assert len(printed) == 24
    pd.testing.assert_series_equal(
        read_percentages(results / "tables/table8.csv").round(1), printed
    )


def test_table_7_is_computed_from_test_row_scores(results):
    scores = pd.read_csv(results / "datasets/churn/scores.csv").query("test == 1")
    cases, controls = (scores.RF[scores.outcome == value].to_numpy() for value in (1, 0))
    auc = np.mean(np.sign(cases[:, None] - controls)) / 2 + 0.5
    assert (len(cases), len(controls)) == (161, 950)
    table = read_percentages(results / "tables/table7.csv")
    assert table.index.equals(read_percentages(ROOT / "tests/data/table7_printed.csv").index)
    assert table[0.2, "phr", "tpr", "RF"] == pytest.approx(100 * 0.2 ** (1 / auc - 1))


def test_example_aucs_match_integrals_of_closed_forms(results):
    closed_forms = {
        3.1: lambda u, alpha: np.exp(-((-np.log(u)) ** alpha)),
        3.2: lambda u, beta: u / (u + (1 - u ** (1 / beta)) ** beta),
    }
    auc_table = pd.read_csv(results / "tables/examples.csv")
    assert len(auc_table) == 16
    for example, parameter, curve, auc in auc_table.itertuples(index=False):
        shape = float(Fraction(parameter))
        roc_auc = quad(closed_forms[example], 0, 1, args=shape, epsabs=1e-11, epsrel=0)[0]
        assert auc == pytest.approx(roc_auc if curve == "roc" else 1 - roc_auc, abs=1e-8, rel=0)


def test_rossa_statistics_match_expected_values(results):
    table = pd.read_csv(results / "tables/rossa.csv")
    assert table.groupby(["dataset", "test"]).size().tolist() == [2, 1, 4, 6]
    asah = table.query("dataset == 'asah'")
    assert list(asah.uncalibrated_statistic) == pytest.approx([313.317073, 117.463415, 67.774359])
    assert list(asah.statistic) == pytest.approx([274.853086, 113.012195, 8.644683])


def test_table_8_claims_are_reproduced_and_table_7_claims_have_ranges(claims):
    assert claims[claims["where"] == "Table 8"].verdict.tolist() == ["reproduced"] * 24
    table7 = claims[claims["where"] == "Table 7"]
    assert len(table7) == 24
    assert table7.reason.str.contains("Over 4 splits").all()
    assert (table7.minimum < table7.maximum).all()


@pytest.mark.parametrize(
    "claim",
    ["asah-poor", "asah-good", "rossa-z1-reference", "rossa-z2-reference", "proposition-4.9"],
)
def test_known_errata_are_contradicted(claims, claim):
    assert claims.verdict[claim] == "contradicted"


def test_every_published_statement_in_propositions_table_has_claim(results, claims):
    checked_statements = set(pd.read_csv(results / "tables/propositions.csv").statement)
    assert checked_statements - set(claims.index) == {"remark-5.2-limit"}


def test_verdicts_match_reference_results(claims, reference):
    pd.testing.assert_series_equal(claims.printed, reference.printed)
    is_split_independent = ~reference.reason.str.startswith("The split is unpublished")
    assert is_split_independent.sum() > 100
    pd.testing.assert_series_equal(
        claims.verdict[is_split_independent], reference.verdict[is_split_independent]
    )


def test_tables_match_reference_results(results):
    actual, expected = (
        read_percentages(directory / "table8.csv") for directory in (results / "tables", REFERENCE)
    )
    pd.testing.assert_series_equal(actual, expected, rtol=1e-9)
    actual, expected = (
        read_percentages(directory / "table7.csv") for directory in (results / "tables", REFERENCE)
    )
    max_differences = (actual - expected).abs().groupby("marker").max(skipna=False)
    assert (max_differences <= pd.Series(CLASSIFIER_TOLERANCE)[max_differences.index]).all(), (
        max_differences
    )
    actual, expected = (
        pd.read_csv(directory / "rossa.csv") for directory in (results / "tables", REFERENCE)
    )
    pd.testing.assert_frame_equal(
        actual[actual.dataset == "asah"], expected[expected.dataset == "asah"]
    )
    actual, expected = (
        pd.read_csv(directory / "rossa_size.csv") for directory in (results / "tables", REFERENCE)
    )
    pd.testing.assert_frame_equal(actual, expected, atol=0.003)


def test_readme_verdict_counts_and_contradictions_match_reference(reference):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    readme_counts = dict(re.findall(r"^\| ([A-Za-z ]+) \| (\d+) \|", readme, re.MULTILINE))
    counts = {verdict.lower(): int(count) for verdict, count in readme_counts.items() if int(count)}
    assert counts == reference.verdict.value_counts().to_dict()
    listed_claim_ids = re.search(r"<!-- contradicted: (.*?) -->", readme, re.DOTALL)[1].split()
    assert set(listed_claim_ids) == set(reference.index[reference.verdict == "contradicted"])


def test_second_run_has_no_pending_jobs(results):
    assert list_pending_jobs(*FEW_SPLITS, cwd=results.parent) == set()


def test_changing_seed_retrains_without_rereading_data(results):
    jobs = list_pending_jobs(*FEW_SPLITS, "seed=2", cwd=results.parent)
    assert {"score churn", "score_splits churn", "paper_applications"} <= jobs
    assert not jobs & {"prepare churn", "paper_examples"}


def test_editing_plot_code_redraws_without_retraining(results, tmp_path):
    source = shutil.copytree(ROOT / "src", tmp_path / "src")
    (tmp_path / "workflow").symlink_to(ROOT / "workflow")
    run_options = {"cwd": results.parent, "env": {"PYTHONPATH": str(source)}}
    config = "--configfile", ROOT / "config/config.yaml", *FEW_SPLITS
    with (source / "rocdist/report/style.py").open("a") as file:
        file.write("# An edit.\n")
    assert list_pending_jobs(*config, **run_options) == {
        "draw asah",
        "draw churn",
        "draw_paper",
        "page",
    }
    with (source / "rocdist/curves/kernel.py").open("a") as file:
        file.write("# An edit.\n")
    assert "estimate asah" in list_pending_jobs(*config, **run_options)


def test_snakemake_report_includes_paper_figure(results, tmp_path):
    report_path = tmp_path / "snakemake.html"
    run_module(
        "snakemake",
        "-s",
        ROOT / "Snakefile",
        "--report",
        report_path,
        *FEW_SPLITS,
        cwd=results.parent,
    )
    assert "figure4.png" in report_path.read_text(encoding="utf-8")
