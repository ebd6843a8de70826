"""End-to-end tests of incremental reruns, resumption and overwrite protection."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from commands import ROOT, build_command, list_pending_jobs, read_files, run_module
from sklearn.metrics import roc_auc_score
from studies import make_patients, write_study

SPECIAL_NAME = "it's $HOME é"
CLASSIFIER_CONFIG = {"features": ["strong", "weak"], "classifiers": ["LR"], "splits": 2}
DATASETS = {SPECIAL_NAME: {"scores": ["strong", "weak"]}, "trained": CLASSIFIER_CONFIG}
TABLES = dict.fromkeys(DATASETS, make_patients())


@pytest.fixture(scope="module")
def completed_run(tmp_path_factory):
    study_directory = tmp_path_factory.mktemp("étude {x} 1", numbered=False)
    write_study(study_directory, TABLES, DATASETS)
    (study_directory / "results").mkdir()
    (study_directory / "results/notes.txt").write_text("user content")
    return study_directory, run_module(
        "rocdist", "run", "study.yaml", "--cores", 2, cwd=study_directory
    )


@pytest.fixture
def study_directory(completed_run, tmp_path):
    """A writable copy of the completed study's directory."""
    return shutil.copytree(completed_run[0], tmp_path / "copy")


def list_study_jobs(study_directory, *arguments):
    return list_pending_jobs(*arguments, "--configfile", "study.yaml", cwd=study_directory)


def test_run_writes_results_and_prints_report_path(completed_run):
    study_directory, result = completed_run
    auc = pd.read_csv(study_directory / "results/datasets" / SPECIAL_NAME / "summary.csv").auc[0]
    assert f"{auc:.4f}" in result.stdout
    assert result.stdout.splitlines()[-1] == "Report: results/report.html"
    assert result.stderr == ""
    assert (study_directory / "results/notes.txt").read_text() == "user content"
    assert {path.name for path in (study_directory / "results/datasets").iterdir()} == set(DATASETS)
    assert not (study_directory / "results/figures").exists()


def test_unchanged_study_has_no_pending_jobs(completed_run):
    assert list_study_jobs(completed_run[0]) == set()


def test_config_edit_reruns_only_affected_dataset(study_directory):
    write_study(study_directory, {}, DATASETS | {SPECIAL_NAME: {"scores": ["low"]}})
    steps = "prepare", "score", "estimate", "test", "draw"
    assert list_study_jobs(study_directory) == {f"{step} {SPECIAL_NAME}" for step in steps} | {
        "page"
    }


def test_changed_file_with_older_mtime_reruns_only_its_dataset(study_directory):
    make_patients(seed=1).to_csv(study_directory / "trained.csv", index=False)
    os.utime(study_directory / "trained.csv", (0, 0))
    jobs = list_study_jobs(study_directory)
    assert "score trained" in jobs
    assert not [job for job in jobs if SPECIAL_NAME in job]


def test_changing_fpr_does_not_retrain(study_directory):
    jobs = list_study_jobs(study_directory, "--config", "fpr=0.05")
    assert "spread trained" in jobs
    assert not [job for job in jobs if job.startswith("score")]


def test_changing_direction_or_label_does_not_retrain(study_directory):
    scores = ["strong", {"column": "weak", "direction": "lower", "label": "Weak"}]
    write_study(study_directory, {}, DATASETS | {SPECIAL_NAME: {"scores": scores}})
    expected = {f"{step} {SPECIAL_NAME}" for step in ("estimate", "test", "draw")}
    assert list_study_jobs(study_directory) == expected | {"page"}


@pytest.fixture
def mtime_profile_env(tmp_path):
    """Environment variables that select a profile with mtime as the only rerun trigger."""
    (tmp_path / "profile").mkdir()
    (tmp_path / "profile/config.yaml").write_text("rerun-triggers: [mtime]")
    return {"SNAKEMAKE_PROFILE": str(tmp_path / "profile")}


def test_changed_data_update_auc_with_mtime_only_profile(study_directory, mtime_profile_env):
    table = make_patients(seed=1)
    table.to_csv(study_directory / f"{SPECIAL_NAME}.csv", index=False)
    auc = roc_auc_score(table.status == "ill", table.strong)
    assert (
        f"{auc:.4f}"
        in run_module(
            "rocdist", "run", "study.yaml", cwd=study_directory, env=mtime_profile_env
        ).stdout
    )


def test_stale_target_with_future_mtime_is_rerun(study_directory, mtime_profile_env):
    make_patients(seed=1).to_csv(study_directory / "trained.csv", index=False)
    for path in (study_directory / "results/datasets").rglob("*.*"):
        os.utime(path, (time.time() + 3600,) * 2)
    options = "datasets/trained/summary.csv", "--workflow-profile", "none"
    jobs = list_pending_jobs(
        *options, "--configfile", "study.yaml", cwd=study_directory, env=mtime_profile_env
    )
    assert jobs == {f"{step} trained" for step in ("prepare", "score", "estimate")}


def test_edits_are_detected_after_deleted_metadata_and_partial_run(study_directory):
    """The partial run rewrites one prepared table identically, and skips the other."""
    shutil.rmtree(study_directory / "results/.snakemake")
    classifiers = {"LR": {"settings": {"C": 0.001}}}
    datasets = DATASETS | {"trained": CLASSIFIER_CONFIG | {"classifiers": classifiers}}
    write_study(study_directory, {SPECIAL_NAME: make_patients(seed=1)}, datasets)
    target = ".rocdist/work/trained/prepared.parquet"
    result = run_module("rocdist", "run", "study.yaml", "--", target, cwd=study_directory)
    assert result.stdout.startswith("The report was not rewritten")
    jobs = list_study_jobs(study_directory, "--workflow-profile", "none")
    assert {"score trained", "score_splits trained", f"prepare {SPECIAL_NAME}"} <= jobs
    assert "prepare trained" not in jobs


def test_deleted_snakemake_metadata_does_not_rerun_analyses(study_directory):
    shutil.rmtree(study_directory / "results/.snakemake")
    assert list_study_jobs(study_directory) == {"page"}  # The copied config has another path.


def test_edited_table_is_recomputed_and_backed_up(study_directory):
    name = f"datasets/{SPECIAL_NAME}/summary.csv"
    table = study_directory / "results" / name
    original_text = table.read_text()
    auc = pd.read_csv(table, dtype=str).auc[0]
    table.write_text(edited_text := original_text.replace(auc, "0.4242"))
    result = run_module("rocdist", "run", "study.yaml", cwd=study_directory)
    assert (table.read_text(), "0.4242" in result.stdout) == (original_text, False)
    assert (
        (study_directory / "results/.rocdist/edited" / name).read_text()
        == edited_text
        != original_text
    )


def test_data_edit_during_run_fails_without_report(study_directory):
    write_study(study_directory, {}, DATASETS, title="Another title")
    (study_directory / "hook").mkdir()
    (study_directory / "hook/sitecustomize.py").write_text(
        "import sys\n"
        "@sys.addaudithook\n"
        "def edit_data_file(event, arguments):\n"
        "    if event == 'open' and (str(arguments[0]), arguments[1]) == ('report.html', 'w'):\n"
        f"        open({str(study_directory / 'trained.csv')!r}, 'a').write('ill,1,1,1')\n"
    )
    path = os.pathsep.join([str(study_directory / "hook"), *sys.path])
    result = run_module(
        "rocdist", "run", "study.yaml", cwd=study_directory, env={"PYTHONPATH": path}, check=False
    )
    assert (result.returncode, (study_directory / "results/report.html").exists()) == (2, False)
    assert "trained.csv changed during the run" in result.stderr


def test_run_reports_exceeded_file_size_limit(study_directory):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, 70_000))

    write_study(study_directory, {}, DATASETS, title="Another title")
    arguments = build_command("rocdist", "run", "study.yaml")
    result = subprocess.run(
        arguments, cwd=study_directory, preexec_fn=limit_file_size, capture_output=True, check=False
    )
    assert result.returncode == 2
    assert result.stderr.startswith(b"Cannot write the results: File too large. Free disk")


def test_run_succeeds_with_unwritable_home_directory(study_directory):
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(study_directory / "study.yaml/home"))
    assert (
        "Report:" in run_module("rocdist", "run", "study.yaml", cwd=study_directory, env=env).stdout
    )


def test_concurrent_run_is_rejected_and_sigterm_stops_all_processes(study_directory):
    write_study(study_directory, {}, DATASETS, seed=2, resamples=1_000_000)
    log = study_directory / "results/.rocdist/logs/snakemake.log"
    log.write_text("")
    first_run = subprocess.Popen(build_command("rocdist", "run", "study.yaml"), cwd=study_directory)
    while "rule score:" not in log.read_text():
        assert first_run.poll() is None
        time.sleep(0.05)
    try:
        second_run = run_module("rocdist", "run", "study.yaml", cwd=study_directory, check=False)
        log_text = log.read_text()
    finally:
        descendants = psutil.Process(first_run.pid).children(recursive=True)
        first_run.terminate()
        first_run.wait()
    _, alive = psutil.wait_procs(descendants, timeout=2)
    alive = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    for process in alive:
        process.kill()
    assert (first_run.returncode, alive) == (143, [])
    assert "another run is writing" in second_run.stderr
    assert "rule score:" in log_text
    assert "another run" not in log_text


def test_dry_run_succeeds_without_previous_run(completed_run, tmp_path):
    result = run_module("rocdist", "run", completed_run[0] / "study.yaml", "--", "-n", cwd=tmp_path)
    assert "rule estimate:" in result.stdout
    assert "The report was not rewritten" in result.stdout


def test_removing_splits_deletes_split_tables(study_directory):
    tables = study_directory / "results/datasets/trained"
    assert (tables / "spread.csv").exists()
    write_study(study_directory, {}, DATASETS | {"trained": CLASSIFIER_CONFIG | {"splits": 0}})
    run_module("rocdist", "run", "study.yaml", "--", "--until", "check", cwd=study_directory)
    assert not [*tables.glob("spread.csv"), *tables.glob("*_splits.csv")]
    assert (tables / "summary.csv").exists()


def test_removed_dataset_is_omitted_from_report(study_directory):
    assert "trained" in (study_directory / "results/report.html").read_text(encoding="utf-8")
    write_study(study_directory, {}, {SPECIAL_NAME: DATASETS[SPECIAL_NAME]})
    run_module("rocdist", "run", "study.yaml", cwd=study_directory)
    assert "trained" not in (study_directory / "results/report.html").read_text(encoding="utf-8")


def test_killed_single_core_run_resumes_with_identical_output(completed_run, tmp_path):
    config = completed_run[0] / "study.yaml"
    options = "-s", ROOT / "Snakefile", "--cores", 1, "--configfile", config
    first_run = subprocess.Popen(
        build_command("snakemake", *options), cwd=tmp_path, start_new_session=True
    )
    while not (tables := list(tmp_path.rglob("tests.csv")) + list(tmp_path.rglob("summary.csv"))):
        assert first_run.poll() is None
        time.sleep(0.01)
    os.killpg(first_run.pid, signal.SIGKILL)
    first_run.wait()
    assert not (tmp_path / "results/report.html").exists(), tables
    prepared_mtimes = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("prepared.parquet")}

    run_module("snakemake", *options, cwd=tmp_path)
    assert prepared_mtimes == {path: path.stat().st_mtime_ns for path in prepared_mtimes}
    for pattern in "*.csv", "*.png", "*.pdf":
        assert read_files(tmp_path / "results", pattern) == read_files(
            completed_run[0] / "results", pattern
        )


def test_run_does_not_overwrite_output_that_is_also_input(study_directory):
    scores = "results/datasets/trained/scores.csv"
    original_bytes = (study_directory / scores).read_bytes()
    dataset_config = {
        "path": scores,
        "outcome": {"column": "outcome", "positive": 1},
        "scores": ["LR"],
    }
    write_study(study_directory, {}, {"trained": dataset_config})
    result = run_module("rocdist", "run", "study.yaml", cwd=study_directory, check=False)
    assert (result.returncode, (study_directory / scores).read_bytes()) == (2, original_bytes)
    assert "is one of this study's inputs" in result.stderr


@pytest.mark.parametrize(
    ("row_count", "marker_count", "expected_threads"), [(300, 500, [1, 3]), (60_000, 2, [4, 4])]
)
def test_estimate_and_test_threads_depend_on_table_shape(
    tmp_path, row_count, marker_count, expected_threads
):
    table = make_patients(row_count)
    scores = {f"m{k}": table.weak + k for k in range(marker_count)}
    table = pd.concat([table.status, pd.DataFrame(scores)], axis=1)
    write_study(tmp_path, {"trial": table}, {"trial": {"scores": [*scores]}})
    options = "-s", ROOT / "Snakefile", "--configfile", "study.yaml", "--cores", 4
    run_module("snakemake", *options, "--until", "score", cwd=tmp_path)
    dry_run_output = run_module("snakemake", *options, "-n", cwd=tmp_path).stdout
    jobs = dict(re.findall(r"^rule (estimate|test):\n((?: .*\n)+)", dry_run_output, re.MULTILINE))
    thread_counts = [
        re.search(r"threads: (\d+)|$", jobs[rule])[1] or 1 for rule in ("estimate", "test")
    ]
    assert list(map(int, thread_counts)) == expected_threads
