"""Tests of the declaration of data files as Snakemake rule inputs."""

import pandas as pd
import pytest
from commands import ROOT, run_module
from sklearn.metrics import roc_auc_score
from studies import make_patients, write_study

MODULE = f"""
module roc:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: {{"study": "study.yaml"}}
    prefix: "roc"

use rule * from roc as roc_*
"""
PRODUCER_RULE = """
rule clean:
    input: "raw/{name}.csv"
    output: "data/{name}.csv"
    shell: "cp {input} {output}"
"""


def test_module_recomputes_auc_when_host_rule_regenerates_data_file(tmp_path):
    for name in "raw", "scratch":
        (tmp_path / name).mkdir()
    (tmp_path / "data").symlink_to("scratch")
    write_study(tmp_path, {}, {"trial": {"path": "data/trial.csv", "scores": ["weak"]}})
    (tmp_path / "Snakefile").write_text(MODULE + PRODUCER_RULE)
    for table in make_patients(120), make_patients(90, seed=1):
        table.to_csv(tmp_path / "raw/trial.csv", index=False)
        run_module("snakemake", "--cores", 2, "roc_all", cwd=tmp_path)
        summary = pd.read_csv(tmp_path / "roc/results/datasets/trial/summary.csv")
        expected_auc = roc_auc_score(table.status == "ill", table.weak)
        assert summary.auc.tolist() == pytest.approx([expected_auc])
    assert "Nothing to be done" in run_module("snakemake", "-n", "roc_all", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "arguments", [("roc_all",), ("-s", ROOT / "Snakefile", "--config", "study=study.yaml")]
)
def test_dry_run_fails_without_the_data_file(tmp_path, arguments):
    write_study(tmp_path, {}, {"trial": {"scores": ["weak"]}})
    (tmp_path / "Snakefile").write_text(MODULE)
    result = run_module("snakemake", "-n", *arguments, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert f"there is no file {tmp_path / 'trial.csv'}" in result.stderr
    assert "Traceback" not in result.stderr


def test_module_declares_data_files_unless_a_path_has_braces(tmp_path):
    make_patients().to_csv(tmp_path / "{x}.csv", index=False)
    datasets = {"trial": {"scores": ["weak"]}, "other": {"path": "{x}.csv", "scores": ["weak"]}}
    write_study(tmp_path, {"trial": make_patients()}, datasets)
    (tmp_path / "Snakefile").write_text(MODULE)
    assert "latest, trial.csv\n" in run_module("snakemake", "-n", "roc_all", cwd=tmp_path).stdout
