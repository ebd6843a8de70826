"""Tests of default config selection, and of replication after the paper's data sets are edited."""

import shutil

import pytest
import yaml
from commands import ROOT, run_module
from studies import OUTCOME, make_patients

from rocdist.io.config_loader import load_study
from rocdist.study import bundled

USER_DATASET = {"path": "trial.csv", "outcome": OUTCOME, "scores": ["weak"]}


@pytest.fixture
def clone(tmp_path):
    shutil.copy(ROOT / "Snakefile", tmp_path)
    for name in "config", "profiles", "workflow":
        shutil.copytree(ROOT / name, tmp_path / name)
    make_patients().to_csv(tmp_path / "config/trial.csv", index=False)
    return tmp_path


@pytest.fixture
def config(clone):
    return yaml.load((clone / "config/config.yaml").read_bytes(), yaml.BaseLoader)


def write_config(clone, config):
    path = clone / "config/config.yaml"
    path.write_text(yaml.safe_dump(config))
    return path


@pytest.mark.parametrize(
    "arguments", [("snakemake", "-n", "--directory", "output"), ("rocdist", "run", "--", "-n")]
)
def test_repository_config_is_used_when_no_config_is_specified(clone, config, arguments):
    path = write_config(clone, config | {"datasets": {"trial": USER_DATASET}})
    result = run_module(*arguments, cwd=clone)
    assert "dataset=trial" in result.stdout
    assert "asah" not in result.stdout
    assert arguments[0] == "snakemake" or f"Config: {path}\n" in result.stderr


def test_find_default_config_requires_rocdist_snakefile(clone):
    assert bundled.find_default_config(clone / "workflow") == clone / "config/config.yaml"
    (clone / "Snakefile").write_text('configfile: "config/config.yaml"')
    assert bundled.find_default_config(clone) == ROOT / "config/config.yaml"


@pytest.mark.parametrize(
    "edit_config",
    [
        lambda config: config.update(datasets={"trial": USER_DATASET}),
        lambda config: config.update(datasets={"trial": USER_DATASET}, paper=None),
        lambda config: config["datasets"].pop("churn"),
        lambda config: config["datasets"].update(asah=USER_DATASET | {"scores": ["s100b", "ndka"]}),
        lambda config: config["datasets"]["churn"]["classifiers"].pop("RF"),
    ],
    ids=["replaced", "no paper key", "one removed", "same names", "classifier removed"],
)
def test_replacing_paper_data_skips_replication(clone, config, edit_config):
    edit_config(config)
    study = load_study(write_config(clone, config))
    assert (study.paper, study.claims) == (None, None)


def test_user_claims_are_kept_when_data_are_replaced(clone, config):
    claims = clone / "config/claims.yaml"
    claims.write_text("- id: a\n  printed: '1'\n  table: datasets/trial/summary.csv\n  column: auc")
    study = load_study(write_config(clone, config | {"datasets": {"trial": USER_DATASET}}))
    assert (study.paper, study.claims) == (None, claims)


def test_replication_is_kept_with_added_dataset_and_local_copy(clone, config):
    local_copy = {"path": "../workflow/resources/aSAH.RData"}
    config["datasets"]["asah"] |= dict.fromkeys(["url", "member", "sha256"]) | local_copy
    config["datasets"]["trial"] = USER_DATASET
    study = load_study(write_config(clone, config))
    assert (study.paper.biomarkers, study.claims) == ("asah", clone / "config/claims.yaml")
