"""Job manifests, which record a job's fingerprint and the checksum of each output.

Only the manifest determines whether an output is fresh (up to date). Timestamps and Snakemake's
metadata and settings are ignored, so that a profile, deleted metadata, an interrupted run or a
manual edit cannot leave a stale table in use.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from rocdist.errors import StudyError
from rocdist.runner import paths
from rocdist.runner.fingerprints import compute_checksum
from rocdist.runner.plan import Job, JobPlan


class JobManifest(NamedTuple):
    """A job's fingerprint, and the SHA-256 checksum of each output by path.

    `fingerprint` and the values of `checksums` are empty strings while the job is running.
    """

    fingerprint: str
    checksums: dict[str, str]


def is_fresh(output_directory: Path, job: Job) -> bool:
    """Return whether `job`'s manifest matches its fingerprint and its outputs' checksums."""
    manifest = _read_manifest(_get_manifest_path(output_directory, job))
    return manifest.fingerprint == job.fingerprint and manifest == _compute_manifest(
        output_directory, job
    )


def read_output_checksums(output_directory: Path) -> dict[str, str]:
    """Return the checksums in the job manifests of `output_directory`, by output path.

    The checksum is "" if the job did not finish or no checksum was recorded.
    """
    checksums = {}
    with suppress(FileNotFoundError):  # Format version 1 has one list of paths and no manifests.
        checksums = dict.fromkeys(
            json.loads((output_directory / paths.LEGACY_MANIFEST).read_bytes()), ""
        )
    for path in filter(Path.is_file, (output_directory / paths.MANIFEST_DIRECTORY).rglob("*.json")):
        checksums |= _read_manifest(path).checksums
    return checksums


@contextmanager
def track_job(output_directory: Path, plan: JobPlan, job: Job) -> Iterator[None]:
    """Record `job`'s manifest, or raise `StudyError` if an input does not match its fingerprint.

    The freshness of the job's dependencies in `plan` is verified on entering the context, and the
    checksums of its source files on exit.
    """
    for name in job.dependencies:
        if not is_fresh(output_directory, plan.jobs[name]):
            raise StudyError(
                f"The outputs of job {name} are out of date, or were modified during the run. "
                "Rerun the whole study."
            )
    with record_outputs(output_directory, job):
        yield
        if changed_paths := [
            path for path, checksum in job.sources.items() if compute_checksum(path) != checksum
        ]:
            raise StudyError(
                f"{changed_paths[0].name} changed during the run, so the results may not match its "
                "content. Rerun the same command."
            )


@contextmanager
def record_outputs(output_directory: Path, job: Job) -> Iterator[None]:
    """Write the manifest of `job` on exiting the context, or delete its outputs on an exception."""
    manifest_path = _get_manifest_path(output_directory, job)
    _write_manifest(manifest_path, JobManifest("", dict.fromkeys(job.outputs, "")))
    try:
        yield
    except BaseException:
        for path in [*(output_directory / name for name in job.outputs), manifest_path]:
            path.unlink(missing_ok=True)
        raise
    _write_manifest(manifest_path, _compute_manifest(output_directory, job))


def _compute_manifest(output_directory: Path, job: Job) -> JobManifest:
    return JobManifest(
        job.fingerprint, {name: compute_checksum(output_directory / name) for name in job.outputs}
    )


def _get_manifest_path(output_directory: Path, job: Job) -> Path:
    return output_directory / paths.MANIFEST_DIRECTORY / f"{job.name}.json"


def _read_manifest(path: Path) -> JobManifest:
    try:
        return JobManifest(**json.loads(path.read_bytes()))
    except FileNotFoundError, json.JSONDecodeError:
        return JobManifest("", {})


def _write_manifest(path: Path, manifest: JobManifest) -> None:
    paths.write_atomically(path, json.dumps(manifest._asdict(), indent=1))
