"""Tests of direct Snakemake invocation: module import, config options and linting."""

import pandas as pd
import pytest
from commands import ROOT, list_pending_jobs, run_module
from sklearn.metrics import roc_auc_score
from studies import OUTCOME, make_patients, write_study

from rocdist.errors import StudyError
from rocdist.runner.request import CONFIG_VARIABLE, load_command_line_plan

SNAKEFILE = str(ROOT / "Snakefile")


@pytest.fixture
def config_path(tmp_path):
    (tmp_path / "mine").mkdir()
    return write_study(
        tmp_path / "mine", {"trial": make_patients()}, {"trial": {"scores": ["weak"]}}
    )


def test_two_modules_run_separate_studies_in_host_workflow(config_path, tmp_path):
    inline_config = {
        "datasets": {"ward": {"path": "mine/trial.csv", "outcome": OUTCOME, "scores": "low"}}
    }
    (tmp_path / "Snakefile").write_text(f"""
module inline:
    snakefile: {SNAKEFILE!r}
    config: {inline_config | {"resamples": 19}}
module named:
    snakefile: {SNAKEFILE!r}
    config: {{"study": "mine/study.yaml"}}
    prefix: "second"

use rule * from inline as inline_*
use rule prepare from named as named_prepare
use rule score from named as named_score with:
    priority: 5

rule copy:
    input: "results/datasets/ward/summary.csv", "second/results/datasets/trial/scores.csv"
    output: "copy.csv"
    default_target: True
    shell: "cp {{input[0]}} {{output}}"
""")
    run_module("snakemake", "--cores", 2, cwd=tmp_path)
    table = make_patients()
    expected_auc = roc_auc_score(table.status == "ill", table.low)
    assert pd.read_csv(tmp_path / "copy.csv").auc.tolist() == pytest.approx([expected_auc])
    assert "weak" in pd.read_csv(tmp_path / "second/results/datasets/trial/scores.csv")
    dry_run_output = run_module("snakemake", "-n", "inline_all", cwd=tmp_path).stdout
    assert "rule inline_page:" in dry_run_output
    assert "rule inline_estimate:" not in dry_run_output


def test_study_config_option_bypasses_snakemake_templating(config_path, tmp_path):
    options = "--config", "study=mine/study.yaml", "--directory", "out"
    assert "estimate trial" in list_pending_jobs(*options, cwd=tmp_path, env={"PWD": str(tmp_path)})
    config_path.write_text(f"__use_yte__: true\nseed: ?open({str(tmp_path / 'ran')!r}, 'w')\n")
    result = run_module("snakemake", "-s", SNAKEFILE, "-n", *options[:2], cwd=tmp_path, check=False)
    assert 'unknown key "__use_yte__"' in result.stderr
    assert not (tmp_path / "ran").exists()


def test_configs_merge_in_order_with_paths_relative_to_each_file(config_path, tmp_path):
    override_path = tmp_path / "more.yaml"
    override_path.write_text(
        "seed: 7\nfpr: 0.5\ndatasets:\n  trial: {label: Mine}\n"
        "  other: {path: other.csv, outcome: {column: y, positive: yes}, scores: x}\n"
    )
    merged = load_command_line_plan([config_path, override_path], {"seed": 8}, config_path).study
    trial, other = merged.datasets.values()
    assert (merged.seed, merged.fpr, merged.resamples, trial.label) == (8, [0.5], 99, "Mine")
    assert (trial.path, other.path) == (config_path.with_name("trial.csv"), tmp_path / "other.csv")
    assert other.outcome.positive == "yes"


def test_misspelled_study_path_does_not_fall_back_to_another_config(config_path, monkeypatch):
    monkeypatch.setenv(CONFIG_VARIABLE, str(config_path))
    with pytest.raises(StudyError, match=r"studdy\.yaml: cannot read"):
        load_command_line_plan([], {"study": "studdy.yaml"}, config_path)


def test_lint_reports_only_missing_conda_directive(tmp_path):
    result = run_module("snakemake", "-s", SNAKEFILE, "--lint", cwd=tmp_path, check=False)
    lint_messages = {
        line.strip() for line in result.stderr.splitlines() if line.startswith("    * ")
    }
    # The Snakefile imports rocdist, so every rule runs in Snakemake's own environment.
    assert lint_messages == {"* Specify a conda environment or container for each rule.:"}
