"""Propagation of a job's error to ``rocdist run``, through a file in the output directory.

A file is used because the job may run on another host.
"""

import errno
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rocdist.errors import StudyError
from rocdist.runner.paths import FAILURE_FILE

USER_ERROR_EXIT_CODE = 2

# Environment variable with the failure file's path. It is unset if `snakemake` is run directly.
FAILURE_FILE_VARIABLE = "ROCDIST_FAILURE"

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_RESERVED_BYTES = 16_384


class JobFailure(NamedTuple):
    exit_code: int
    message: str


@contextmanager
def report_failures(operation: str) -> Iterator[None]:
    """Write any exception raised in the context to the failure file, for `read_first_failure`.

    A `StudyError` exits with `USER_ERROR_EXIT_CODE` and no traceback. Any other exception is
    recorded as a failure of `operation`, and re-raised.
    """
    try:
        with _translate_disk_full_errors():
            yield
    except StudyError as error:
        _record_failure(JobFailure(USER_ERROR_EXIT_CODE, str(error)))
        print(error, file=sys.stderr)
        raise SystemExit(USER_ERROR_EXIT_CODE) from None
    except Exception as error:
        _record_failure(JobFailure(1, f"{operation} failed: {type(error).__name__}: {error}"))
        raise


def reset_failure_file(output_directory: Path) -> Path:
    """Clear the failure file in `output_directory`, and return its absolute path.

    `_RESERVED_BYTES` are preallocated, so that a failure can be recorded when the disk is full.
    """
    with _translate_disk_full_errors():
        (output_directory / FAILURE_FILE).write_bytes(b" " * _RESERVED_BYTES)
    return (output_directory / FAILURE_FILE).absolute()


def read_first_failure(output_directory: Path) -> JobFailure | None:
    """Return the first job failure recorded in `output_directory`, or None.

    Snakemake itself may have failed on a full disk, so before returning None a test write checks
    for that and raises `StudyError`.
    """
    if text := (output_directory / FAILURE_FILE).read_text(encoding="utf-8").strip():
        return JobFailure(*json.JSONDecoder().raw_decode(text)[0])
    with _translate_disk_full_errors():
        (output_directory / FAILURE_FILE).write_bytes(b" " * 4 * _RESERVED_BYTES)
    return None


def _record_failure(failure: JobFailure) -> None:
    if FAILURE_FILE_VARIABLE in os.environ:
        with Path(os.environ[FAILURE_FILE_VARIABLE]).open("r+b") as file:
            if file.read(1) == b" ":
                file.seek(0)
                file.write(json.dumps(failure).encode())


@contextmanager
def _translate_disk_full_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FULL_ERRNOS:
            raise
        raise StudyError(
            f"Cannot write the results: {os.strerror(error.errno)}. Free disk space for the "
            "output directory, then rerun the same command to resume."
        ) from None
