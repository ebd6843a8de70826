"""Tests of `rocdist plan`, with the options in docs/planning.md and with invalid options."""

import re

import pandas as pd
import pytest
from commands import ROOT, run_module
from typer.testing import CliRunner

import rocdist
from rocdist.cli import app

PLANNING_DOCS = (ROOT / "docs" / "planning.md").read_text()
MARKERS_PILOT, VISITS_PILOT = (
    f"--pilot config/examples/{name}.yaml" for name in ("markers", "visits")
)


@pytest.fixture
def plan_command(monkeypatch):
    monkeypatch.chdir(ROOT)
    return lambda options: CliRunner().invoke(app, f"plan {options}")


def test_plan_output_matches_documentation(plan_command):
    [(options, expected)] = re.findall(r"\$ rocdist plan (.*?)\n(.*?)```", PLANNING_DOCS, re.DOTALL)
    assert plan_command(options).stdout == expected


@pytest.mark.parametrize("options", re.findall(r"\| `(--.*)` \|", PLANNING_DOCS))
def test_documented_options_print_protocol_sentence(plan_command, options):
    assert re.search(r"\n\nWith \d.*calculation\suses", plan_command(options).stdout, re.DOTALL)


def test_pilot_uses_directions_and_subjects_from_config(plan_command):
    markers, visits = (pd.read_csv(f"config/examples/{name}.csv") for name in ("markers", "visits"))
    markers = markers.dropna(subset=["albumin", "crp"])
    pilots = {
        f"{MARKERS_PILOT} --marker albumin --marker crp": rocdist.Pilot(
            markers.status == "sepsis", -markers.albumin, markers.crp
        ),
        VISITS_PILOT: rocdist.Pilot(
            visits.progressed == "yes", visits.creatinine, subject=visits.patient, nan_policy="omit"
        ),
    }
    for options, pilot in pilots.items():
        expected = rocdist.sample_size(pilot=pilot, width=0.1)
        assert plan_command(f"{options} --width 0.1").stdout.startswith(str(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--auc 0.8", "Specify --power or --width"),
        ("--auc 0.8 --power 90", "--power must be a number between"),
        ("--auc 0.8 --power 0.9 --cases 20", "--power cannot be combined with --cases"),
        ("--auc 0.8 --cases 20", "--controls is required"),
        ("--auc 0.8 --cases 0 --controls 5", "--cases must be a number above 1"),
        ("--auc 0.8 --width 0.1 --one-sided", "--one-sided does not apply"),
        ("--auc 0.8 --power 0.9 --marker crp", "--marker requires --pilot"),
        ("--sensitivity 90% --width 0.1", "--sensitivity must be a number"),
        ("--sensitivity pilot --width 0.1", "requires --pilot and --threshold"),
        ("--pilot absent.yaml --power 0.9", "absent.yaml"),
        (f"{MARKERS_PILOT} --power 0.9", '--marker is required. Choose one of "crp"'),
        (f"{MARKERS_PILOT} --marker crpp --power 0.9", 'Did you mean "crp"'),
        (f"{MARKERS_PILOT} --marker crp --marker crp --power 0.9", "two distinct markers"),
        (
            f"{MARKERS_PILOT} --marker crp --threshold 50 --power 0.9",
            "--threshold requires --sensitivity",
        ),
        (
            f"{MARKERS_PILOT} --marker crp --threshold high --specificity 0.9 --width 0.1",
            "not a number",
        ),
        (f"{VISITS_PILOT} --marker Forest --power 0.9", "one of its `scores`"),
    ],
)
def test_invalid_option_exits_with_single_line_error(plan_command, options, message):
    result = plan_command(options)
    assert (result.exit_code, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert message in line


def test_plan_without_pilot_does_not_import_pandas_matplotlib_or_snakemake():
    options = ["plan", "--auc", "0.75", "--power", "0.9"]
    result = run_module("rocdist", *options, cwd=ROOT, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded_modules = set(re.findall(r"\| +([\w.]+)$", result.stderr, re.MULTILINE))
    assert "scipy.special._ufuncs" in loaded_modules
    assert not {"pandas", "matplotlib", "snakemake", "scipy.stats"} & loaded_modules
