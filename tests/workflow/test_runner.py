"""Tests of signal handling, output backups, environment variables and build requirements."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest
from commands import ROOT, run_module
from studies import make_patients, write_study

from rocdist.io.config_loader import load_study
from rocdist.runner import manifests
from rocdist.runner.output_directory import clean_outputs
from rocdist.runner.plan import build_plan

# A Snakemake that sends SIGTERM to its parent, logs the signals that it gets, and never exits.
DEADLOCKED_SNAKEMAKE = """
import os, signal, time
for number in signal.SIGINT, signal.SIGTERM:
    signal.signal(number, lambda number, _: print(signal.Signals(number).name, flush=True))
print(os.getpid(), flush=True)
os.kill(os.getppid(), signal.SIGTERM)
time.sleep(60)
print("not killed")
"""
RUN_WITH_SHORT_TIMEOUT = """
from rocdist.cli import app
from rocdist.runner import launch
launch.SHUTDOWN_TIMEOUT_SECONDS = 2
app(["run", "study.yaml"])
"""


@pytest.fixture
def config(tmp_path):
    return write_study(tmp_path, {"trial": make_patients()}, {"trial": {"scores": ["weak"]}})


def test_sigterm_interrupts_snakemake_and_kills_it_after_the_timeout(config, tmp_path):
    (tmp_path / "snakemake.py").write_text(DEADLOCKED_SNAKEMAKE)
    (tmp_path / "run.py").write_text(RUN_WITH_SHORT_TIMEOUT)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    result = run_module("run", cwd=tmp_path, env=env, check=False)
    pid, *signal_names = result.stdout.splitlines()
    assert (result.returncode, signal_names) == (143, ["SIGINT"])
    assert not psutil.pid_exists(int(pid))


def test_clean_outputs_creates_one_backup_per_distinct_edit(config, tmp_path):
    job_plan, output_directory = build_plan(load_study(config)), tmp_path / "results"
    job = job_plan.jobs["estimate/trial"].model_copy(update={"dependencies": []})
    summary = output_directory / "datasets/trial/summary.csv"
    summary.parent.mkdir(parents=True)
    with manifests.track_job(output_directory, job_plan, job):
        summary.write_text("computed")
    for text in "first edit", "second edit", "second edit":
        summary.write_text(text)
        clean_outputs(output_directory, job_plan)
    backups = (output_directory / ".rocdist/edited").rglob("*.csv")
    expected = {"summary.csv": "first edit", "summary.2.csv": "second edit"}
    assert {path.name: path.read_text() for path in backups} == expected


def test_run_ignores_the_snakemake_profile_variable(config, tmp_path):
    (tmp_path / "profile").mkdir()
    (tmp_path / "profile/config.yaml").write_text("executor: dryrun")
    env = {"SNAKEMAKE_PROFILE": str(tmp_path / "profile")}
    run_module("rocdist", "run", config, "--", "--until", "prepare", cwd=tmp_path, env=env)
    assert list(tmp_path.rglob("prepared.parquet"))


def test_download_job_does_not_use_fork_server(tmp_path):
    run_module("rocdist", "run", "--", "--until", "download", "--printshellcmds", cwd=tmp_path)
    log = (tmp_path / "results/.rocdist/logs/snakemake.log").read_text()
    assert "-m rocdist.steps" in log
    assert "client.py" not in log


def test_make_reports_a_missing_compiler_before_installing(tmp_path):
    for name in "Makefile", "pyproject.toml", "requirements.lock":
        shutil.copy(ROOT / name, tmp_path)
    no_wheels = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1"}
    result = subprocess.run(
        ["make", ".venv/ready", f"PYTHON={sys.executable}"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "CC": "false"} | no_wheels,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 2
    assert "needs a C compiler" in result.stderr
    assert "--editable" not in result.stdout
