"""The interface between a study's job plan and the rules of the Snakefile."""

import os
import re
import shlex
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local
from snakemake.sourcecache import LocalSourceFile

from rocdist.data.names import suggest_name
from rocdist.errors import StudyError
from rocdist.runner import failures, manifests, paths, request, server
from rocdist.runner.fingerprints import compute_checksum, hash_values
from rocdist.runner.output_directory import acquire_lock, clean_outputs, validate_output_paths
from rocdist.runner.plan import Job, format_job_name, get_output_patterns
from rocdist.runner.producers import find_rule_output
from rocdist.study import bundled

DEFAULT_OUTPUT_DIRECTORY = "results"

# A job on a cluster parses the Snakefile again, and Snakemake does not forward --directory to it.
_OUTPUT_DIRECTORY_VARIABLE = "ROCDIST_OUT"
# Snakemake has no escape for wildcards and path variables in a path from an input function.
_PLACEHOLDER_PATTERN = re.compile("[{}<>]")


def _locate_default_config(snakefile_directory: Any) -> Path:
    """Return the default config in `snakefile_directory`, or the bundled one if that is a URL."""
    if isinstance(snakefile_directory, LocalSourceFile):
        return Path(snakefile_directory.get_path_or_uri(secret_free=True), bundled.DEFAULT_CONFIG)
    return bundled.PAPER_CONFIG


def _disable_default_rate_limit(workflow: Any) -> None:
    """Remove the limit of 100 jobs per second, whose timer delays Snakemake's exit by a second."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


class WorkflowRun:
    """The state of one study in a Snakemake workflow, either standalone or imported as a module.

    A standalone workflow uses the output directory as its working directory. A module must not
    change the working directory of the importing (host) workflow, so its paths start with
    "results/", after any ``prefix:``.
    """

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow = workflow
        self._is_module = not workflow.modifier.is_main_snakefile()
        self._find_rule_output = cache(lambda path: find_rule_output(workflow.rules, path))
        default_config = _locate_default_config(workflow.current_basedir)
        with failures.report_failures("Reading the config"):
            if self._is_module:
                self._load_module_plan = partial(request.load_module_plan, config, default_config)
                self._plan = self._load_module_plan()
                self._path_prefix = Path(DEFAULT_OUTPUT_DIRECTORY)
            else:
                overrides = workflow.config_settings.config
                self._plan = request.load_command_line_plan(
                    workflow.configfiles, overrides, default_config
                )
                workflow.workdir(
                    os.environ.get(_OUTPUT_DIRECTORY_VARIABLE, DEFAULT_OUTPUT_DIRECTORY)
                )
                os.environ[_OUTPUT_DIRECTORY_VARIABLE] = str(Path.cwd())
                self._path_prefix = Path()
            self._output_directory = Path(workflow.modifier.modify_path(str(self._path_prefix)))
            self.study = self._plan.study
            self.dataset_pattern = "|".join(map(re.escape, self.study.datasets))
            self.targets = self._prefix_paths(self._plan.outputs)
            self._output_patterns = get_output_patterns(self.study)
            self._is_fresh = cache(self._check_freshness)
            self._publish_plan(is_main_process=workflow.is_main_process)

    def get_outputs(self, step: str) -> list[str]:
        return self._prefix_paths(self._output_patterns[step])

    def make_input_function(self, step: str) -> Callable[[Any], list[str]]:
        """Return `step`'s input function: a trigger file, dependencies' outputs and source files.

        The trigger file, `paths.LATEST_PLAN_FILE`, is rewritten on each run, so its mtime is later
        than any output's and forces a rerun. For an up-to-date job it is marked with `ancient`, so
        that Snakemake ignores its mtime.
        """

        def get_inputs(wildcards: Any) -> list[str]:
            job = self._get_job(step, wildcards)
            dependency_outputs = (
                path for name in job.dependencies for path in self._plan.jobs[name].outputs
            )
            trigger_file, *dependency_paths = self._prefix_paths(
                [paths.LATEST_PLAN_FILE, *dependency_outputs]
            )
            sources = self._declare_sources(job)
            return [
                ancient(trigger_file) if self._is_fresh(job.name) else trigger_file,
                *dependency_paths,
                *sources,
            ]

        return get_inputs

    def make_command_function(self, step: str) -> Callable[[Any, int], str]:
        """Return a `params` function that builds the shell command for a job of `step`.

        The only config value in the command is the data set's name.
        """

        # Snakemake excludes a `params` function that takes `threads` from its rerun triggers.
        def build_command(wildcards: Any, threads: int) -> str:
            job = self._get_job(step, wildcards)
            if self._is_module:
                self._refresh_plan(job)
            arguments = self._plan_file, job.name, threads
            # The executor is known only after Snakemake has parsed the Snakefile.
            is_local = (
                self._workflow.is_main_process and not self._workflow.non_local_exec_or_dryrun
            )
            # On macOS, urllib.request's proxy lookup is unsafe in a forked process (Python docs).
            use_server = is_local and step != "download"
            return shlex.join(
                [*server.build_job_command(use_server=use_server), *map(str, arguments)]
            )

        return build_command

    def get_log_path(self, step: str) -> str:
        wildcard_names = re.findall(r"{(\w+)}", "".join(self._output_patterns[step][:1]))
        wildcards = {key: f"{{{key}}}" for key in wildcard_names}
        return str(
            self._path_prefix / paths.LOG_DIRECTORY / f"{format_job_name(step, wildcards)}.log"
        )

    def start_run(self) -> None:
        """Lock the output directory until the process exits, and delete obsolete files."""
        _disable_default_rate_limit(self._workflow)  # The scheduler does not exist earlier.
        with failures.report_failures("Preparing the output directory"):
            self._lock = acquire_lock(self._output_directory, paths.LOCK_FILE)
            clean_outputs(self._output_directory, self._plan)
            for path in set(self._plan_file.parent.glob("*.json")) - {self._plan_file}:
                path.unlink()

    def _declare_sources(self, job: Job) -> list[str]:
        """Return the data and claims files of `job` as rule inputs, and validate that they exist.

        They are declared only when the workflow is imported as a module. In a standalone workflow
        no rule can produce them, and their paths would be relative to the output directory, so that
        moving that directory would rerun every job.
        """
        inputs = []
        for path in job.sources:
            # local() exempts a path from the module's `prefix:`.
            if self._is_module and (rule_output := self._find_rule_output(path)):
                inputs.append(local(rule_output))
            elif not os.path.lexists(path):
                # Given a missing input, Snakemake silently keeps a job's existing outputs.
                siblings = [sibling.name for sibling in path.parent.glob("*.*")]
                hint = suggest_name(path.name, siblings) if siblings else "Check the directory."
                with failures.report_failures("Reading the config"):
                    raise StudyError(f"{self.study.source.name}: there is no file {path}. {hint}")
            elif self._is_module and not _PLACEHOLDER_PATTERN.search(name := os.path.relpath(path)):
                inputs.append(ancient(local(name)))  # The checksum triggers reruns, not the mtime.
        return inputs

    def _refresh_plan(self, job: Job) -> None:
        """Rebuild the job plan if a rule of the host workflow has modified a source of `job`.

        Snakemake evaluates a job's `params` again once its inputs are complete.
        """
        if any(
            (rule_output := self._find_rule_output(path))
            and compute_checksum(Path(rule_output)) != checksum
            for path, checksum in job.sources.items()
        ):
            with failures.report_failures("Reading the config"):
                self._plan = self._load_module_plan()
                self._write_plan()

    def _write_plan(self) -> None:
        """Write the job plan as JSON, with a hash of its content as the file name."""
        text = self._plan.model_dump_json()
        self._plan_file = (
            self._output_directory / paths.PLAN_DIRECTORY / f"{hash_values([text])[:16]}.json"
        )
        paths.write_atomically(self._plan_file, text)

    def _publish_plan(self, *, is_main_process: bool) -> None:
        self._write_plan()
        if is_main_process:
            validate_output_paths(self._output_directory, self._plan)
            # The timestamp changes the content: Snakemake ignores a newer input that is identical.
            paths.write_atomically(
                self._output_directory / paths.LATEST_PLAN_FILE,
                f"{self._plan_file.name} {time.time()}",
            )

    def _check_freshness(self, name: str) -> bool:
        """Return whether the outputs of the job `name` are up to date.

        If they are stale, any output mtime that lies in the future is reset to the Unix epoch.
        """
        job = self._plan.jobs[name]
        if manifests.is_fresh(self._output_directory, job):
            return True
        for path in (self._output_directory / output for output in job.outputs):
            # Clock skew can put the mtime in the future, so that no input would be newer.
            if path.is_file() and path.stat().st_mtime > time.time():
                os.utime(path, (0, 0))
        return False

    def _get_job(self, step: str, wildcards: Any) -> Job:
        name = format_job_name(step, dict(wildcards.items()))
        if name not in self._plan.jobs:
            raise ValueError(
                f"The wildcards of rule {step} select job {name}, which is not in the study's job "
                "plan."
            )
        return self._plan.jobs[name]

    def _prefix_paths(self, names: list[str]) -> list[str]:
        return [str(self._path_prefix / name) for name in names]
