"""Locking, validation and cleanup of the output directory.

Snakemake deletes a job's outputs before it runs the job, so no output path may hold a user file.
"""

import shutil
from contextlib import AbstractContextManager
from os.path import lexists
from pathlib import Path

from filelock import FileLock, Timeout

from rocdist.errors import StudyError
from rocdist.io.files import compute_sha256
from rocdist.runner import manifests, paths
from rocdist.runner.fingerprints import compute_checksum
from rocdist.runner.plan import JobPlan
from rocdist.study import output_paths


def acquire_lock(output_directory: Path, lock_name: str) -> AbstractContextManager[object]:
    """Acquire the file lock `lock_name` in `output_directory`, or raise `StudyError` if held.

    Unlike Snakemake's lock, it is released when the process is killed with SIGKILL.
    """
    try:
        return FileLock(output_directory / lock_name, blocking=False).acquire()
    except Timeout:
        raise StudyError(
            f"{output_directory.absolute()}: another run is writing to this directory. Wait until "
            "it finishes, or specify another output directory with --out."
        ) from None


def validate_output_paths(output_directory: Path, plan: JobPlan) -> None:
    """Raise `StudyError` if `plan` would overwrite an input or a file not written by rocdist."""
    known_outputs = manifests.read_output_checksums(output_directory)
    input_paths = _resolve_input_paths(plan)
    message_suffix = (
        "and the run would replace it. Move it, or choose another output directory with --out."
    )
    for name in plan.outputs:
        path = (output_directory / name).absolute()
        if path.resolve() in input_paths:
            raise StudyError(f"{path} is one of this study's inputs, {message_suffix}")
        if (
            lexists(path)
            and name not in known_outputs
            and not name.startswith(paths.STATE_DIRECTORY)
        ):
            raise StudyError(f"{path} was not written by rocdist, {message_suffix}")


def clean_outputs(output_directory: Path, plan: JobPlan) -> None:
    """Back up modified outputs in `output_directory`, and delete data set outputs not in `plan`.

    An obsolete table, such as spread.csv after `splits` is removed, would appear to be current.
    """
    outputs, input_paths = set(plan.outputs), _resolve_input_paths(plan)
    dataset_prefixes = tuple(
        f"{output_paths.get_dataset_directory(name)}/" for name in plan.study.datasets
    )
    for name, checksum in manifests.read_output_checksums(output_directory).items():
        path = output_directory / name
        is_obsolete = (
            name.startswith(dataset_prefixes)
            and name not in outputs
            and path.resolve() not in input_paths
        )
        if name.startswith(paths.STATE_DIRECTORY) or not (is_obsolete or name in outputs):
            continue
        if checksum and path.is_file() and compute_checksum(path) != checksum:
            backup = _back_up_file(path, output_directory / paths.BACKUP_DIRECTORY / name)
            print(f"{name} was edited. Your version is saved as {backup.absolute()}", flush=True)
        if is_obsolete:
            path.unlink(missing_ok=True)


def _back_up_file(path: Path, first_backup: Path) -> Path:
    """Copy `path` to `first_backup`, and return the path of the backup.

    If `first_backup` exists with different content, a version number is appended to its stem.
    """
    backup, version = first_backup, 1
    while backup.exists() and compute_sha256(backup) != compute_sha256(path):
        version += 1
        backup = first_backup.with_stem(f"{first_backup.stem}.{version}")
    backup.parent.mkdir(parents=True, exist_ok=True)
    if not backup.exists():
        shutil.copy2(path, backup)
    return backup


def _resolve_input_paths(plan: JobPlan) -> set[Path]:
    sources = (path for job in plan.jobs.values() for path in job.sources)
    return {path.resolve() for path in [*sources, plan.study.source]}
