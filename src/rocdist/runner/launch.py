"""The Snakemake subprocess of ``rocdist run``, with signal handling and a progress bar."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from rocdist.runner import failures, manifests, paths, server
from rocdist.runner.failures import JobFailure
from rocdist.runner.output_directory import acquire_lock
from rocdist.runner.plan import JobPlan
from rocdist.runner.request import CONFIG_VARIABLE, DOWNLOAD_VARIABLE
from rocdist.study import bundled

_PROGRESS_PATTERN = re.compile(r"^(\d+) of (\d+) steps", re.MULTILINE)
_RULE_START_PATTERN = re.compile(r"^(?:local)?rule (\w+):", re.MULTILINE)
_ERROR_PATTERN = re.compile(r"^.*(?:Error|Exception|error:).*(?:\n.+){0,2}", re.MULTILINE)
# These rules print to the terminal, so the progress bar starts only after them.
_VALIDATION_RULES = {"download", "prepare", "check"}
# How long Snakemake may take to cancel its jobs and exit, before it is killed.
SHUTDOWN_TIMEOUT_SECONDS = 15


def run_snakemake(
    config_path: Path | None,
    output_directory: Path,
    options: Sequence[str],
    *,
    download: bool,
    verbose: bool,
) -> JobFailure | None:
    """Run the workflow on `config_path` with Snakemake's `options`. Return the failure, if any."""
    command = [
        *(sys.executable, "-P", "-m", "snakemake"),
        *("--snakefile", str(bundled.SNAKEFILE)),
        *("--workflow-profile", str(bundled.DEFAULT_PROFILE)),
        *("--directory", str(output_directory.absolute())),
        *options,
    ]
    log_path = output_directory / paths.SNAKEMAKE_LOG
    log_path.parent.mkdir(parents=True, exist_ok=True)
    # Both locks are acquired before the log is opened, because another run may be writing to it.
    # The Snakefile reacquires the second, so that running `snakemake` directly also locks.
    with acquire_lock(output_directory, paths.LAUNCH_LOCK_FILE):
        with acquire_lock(output_directory, paths.LOCK_FILE):
            (output_directory / paths.LATEST_PLAN_FILE).unlink(missing_ok=True)
        env = os.environ | {server.ADDRESS_VARIABLE: server.start_server()}
        env.pop("SNAKEMAKE_PROFILE", None)  # It could select another executor.
        env[CONFIG_VARIABLE] = str(config_path.absolute()) if config_path else ""
        env[DOWNLOAD_VARIABLE] = str(download)
        env[failures.FAILURE_FILE_VARIABLE] = str(failures.reset_failure_file(output_directory))
        with (
            log_path.open("wb") as log_file,
            _record_signals() as received_signals,
            subprocess.Popen(command, env=env, stderr=None if verbose else log_file) as snakemake,
        ):
            _monitor_snakemake(snakemake, log_path, received_signals)
            if received_signals:
                _stop_snakemake(snakemake, received_signals[0])
        if received_signals:
            return JobFailure(
                128 + received_signals[0], "Interrupted. Rerun the same command to resume."
            )
        if snakemake.returncode == 0:
            return None
        failure = failures.read_first_failure(output_directory) or JobFailure(
            1, _extract_first_error(log_path)
        )
    if failure.exit_code == failures.USER_ERROR_EXIT_CODE:
        return failure
    return failure._replace(message=f"{failure.message}\nThe logs are in {log_path.parent}")


def has_fresh_outputs(output_directory: Path) -> bool:
    """Return whether all outputs of the latest job plan in `output_directory` are up to date.

    A successful run may have built only some of them, for example with ``--until``.
    """
    latest_plan_file = output_directory / paths.LATEST_PLAN_FILE
    if not latest_plan_file.exists():
        return False
    plan_filename, _ = latest_plan_file.read_text(encoding="utf-8").split()
    plan = JobPlan.model_validate_json(
        (output_directory / paths.PLAN_DIRECTORY / plan_filename).read_bytes()
    )
    return all(manifests.is_fresh(output_directory, job) for job in plan.jobs.values())


def _stop_snakemake(snakemake: subprocess.Popen[bytes], signal_number: int) -> None:
    """Interrupt `snakemake` and terminate its jobs, after `signal_number` was received.

    If it has not exited after `SHUTDOWN_TIMEOUT_SECONDS`, all descendant processes are killed.

    Snakemake is not sent SIGTERM: its handler acquires the scheduler's non-reentrant locks, and
    deadlocks if the interrupted thread holds one. Only SIGINT cancels its jobs on a cluster.
    """
    descendants = psutil.Process().children(recursive=True)
    if signal_number != signal.SIGINT:  # Ctrl-C reaches the whole process group.
        snakemake.send_signal(signal.SIGINT)
    for process in descendants:
        if process.pid != snakemake.pid:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
    try:
        snakemake.wait(SHUTDOWN_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        for process in {*descendants, *psutil.Process().children(recursive=True)}:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@contextmanager
def _record_signals() -> Iterator[list[int]]:
    """Temporarily handle SIGINT, SIGTERM and SIGHUP by appending them to the yielded list."""
    received_signals: list[int] = []
    previous_handlers = {
        number: signal.signal(number, lambda number, _: received_signals.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received_signals
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _monitor_snakemake(
    snakemake: subprocess.Popen[bytes], log_path: Path, received_signals: list[int]
) -> None:
    """Poll until `snakemake` exits or `received_signals` is non-empty.

    If stderr is a terminal, show a progress bar with the job counts parsed from `log_path`.
    """
    console = Console(stderr=True)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    progress_bar = Progress(*columns, console=console, transient=True)
    task = progress_bar.add_task("", total=None)
    try:
        with log_path.open(errors="replace") as log_file:
            while snakemake.poll() is None and not received_signals:
                new_text = log_file.read() if console.is_terminal else ""
                for completed_count, total in _PROGRESS_PATTERN.findall(new_text):
                    progress_bar.update(task, completed=int(completed_count), total=int(total))
                for rule in set(_RULE_START_PATTERN.findall(new_text)) - _VALIDATION_RULES:
                    progress_bar.update(task, description=rule.replace("_", " ").ljust(18))
                    progress_bar.start()
                with suppress(subprocess.TimeoutExpired):
                    snakemake.wait(0.2)
    finally:
        if progress_bar.live.is_started:
            progress_bar.stop()


def _extract_first_error(log_path: Path) -> str:
    match = _ERROR_PATTERN.search(log_path.read_text(errors="replace"))
    if not match:
        return "Snakemake exited before the workflow was complete."
    return match[0].replace("__main__.py", "snakemake")
