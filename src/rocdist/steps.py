"""The entry point of the workflow's rules: ``python -m rocdist.steps PLAN JOB CORES``.

A job runs in the output directory. It loads its inputs, calls one stage and saves the outputs.
"""

import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from rocdist.errors import prefix_errors
from rocdist.runner import failures, manifests, paths, server
from rocdist.runner.plan import JobPlan
from rocdist.stages import JobContext, NewOutputs, run_stage
from rocdist.study.outputs import Outputs, save_outputs
lazy from rocdist.curves.estimate import auc
lazy from rocdist.io.download import fetch_source
lazy from rocdist.study.prepare import prepare_dataset


def run_job(plan_file: str, job_name: str, core_count: str) -> None:
    os.environ["NUMBA_NUM_THREADS"] = core_count
    # The fork server imports numba before the variable is set.
    if numba := sys.modules.get("numba"):
        vars(numba.config)["NUMBA_NUM_THREADS"] = int(core_count)
    with failures.report_failures(f"Step {job_name.replace('/', ' ')}"):
        plan = JobPlan.model_validate_json(Path(plan_file).read_bytes())
        os.chdir(Path(plan_file).parents[len(Path(paths.PLAN_DIRECTORY).parts)])
        job, output_directory = plan.jobs[job_name], Path()
        context = JobContext(plan, job, Outputs(plan.study, output_directory), int(core_count))
        compute_outputs = {"download": _download_source, "prepare": _read_dataset}.get(
            job.step, run_stage
        )
        with manifests.track_job(output_directory, plan, job):
            save_outputs(compute_outputs(context), output_directory)


def _download_source(context: JobContext) -> NewOutputs:
    """Download the source file of `context.job` to disk, since it may not fit in memory."""
    study, name = context.study, context.dataset_name
    source = study.datasets[name].sources[context.job.wildcards["source"]]
    with prefix_errors(study.format_location("datasets", name)):
        fetch_source(source, Path(*context.job.outputs), download=context.plan.download)
    return {}


def _read_dataset(context: JobContext) -> NewOutputs:
    name = context.dataset_name
    files = {
        key: source.path
        or Path(paths.DOWNLOADED_FILE.format(dataset=name, source=key, filename=source.filename))
        for key, source in context.study.datasets[name].sources.items()
    }
    return {paths.PREPARED_DATA.format(dataset=name): prepare_dataset(context.study, name, files)}


def _preload_libraries() -> Iterator[object]:
    """Import the libraries that most studies use, one per iteration, in order of first use."""
    yield import_module("rocdist.study.prepare")
    yield import_module("rocdist.study.tabulate")
    yield import_module("numba")
    yield import_module("scipy.optimize")
    yield auc([0, 1], [0, 1])  # Numba initializes on the first call.
    yield import_module("matplotlib.figure")
    yield import_module("matplotlib.backends.backend_pdf")
    yield import_module("matplotlib.backends.backend_agg")
    yield import_module("rocdist.report.page")
    yield import_module("rocdist.report.panels")


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        server.serve_jobs(int(sys.argv[2]), run_job, _preload_libraries())
    else:
        run_job(*sys.argv[1:])
