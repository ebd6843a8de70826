"""Thread, memory (MB) and runtime (minutes) requests, which scale with a job's input size.

Memory and runtime are overestimated, because a cluster kills a job that exceeds them. Each retry
doubles them.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rocdist.config.model import StudyConfig

Resources = dict[str, Callable[..., int]]

_MAX_THREADS = 16
_SMALL_MARKER_MB = 0.02  # The size of one marker with about 2,000 rows
MAX_DRAWING_THREADS = 4


def allocate_resampling_threads(
    study: StudyConfig, get_small_marker_limit: Callable[[], int]
) -> Callable[[Any, Any], int]:
    """Return a Snakemake `threads` function that scales with the input size.

    An input below 0.25 MB uses one thread, because its resampling finishes before a second core
    becomes available. Below `_SMALL_MARKER_MB` per marker, estimation is dominated by interpreter
    time and does not scale with threads. `get_small_marker_limit` returns the thread limit in that
    case, so that the estimation job can run on one core and the hypothesis test job concurrently on
    the others.
    """

    def count_threads(wildcards: Any, input: Any) -> int:
        size_mb = _sum_file_sizes(map(Path, input))
        marker_count = len(study.datasets[wildcards.dataset].markers)
        has_small_markers = size_mb < _SMALL_MARKER_MB * marker_count
        max_threads = get_small_marker_limit() if has_small_markers else _MAX_THREADS
        return min(1 + int(4 * size_mb), max_threads)

    return count_threads


def allocate_training_threads(study: StudyConfig) -> Callable[[Any], int]:
    """Return a Snakemake `threads` function that requests one thread per training fold."""
    return lambda wildcards: min(study.datasets[wildcards.dataset].fit_count, _MAX_THREADS)


def _sum_file_sizes(paths: Iterable[Path | None]) -> float:
    """Return the total size of `paths` in MB, skipping files that are missing, as in a dry run."""
    return sum(path.stat().st_size for path in paths if path and path.is_file()) / 2**20


def _scale_resources(
    memory_per_mb: float, minutes_per_mb: float, get_source_mb: Callable[[Any], float] = lambda _: 0
) -> Resources:
    """Return Snakemake `mem_mb` and `runtime` functions that are linear in the input size.

    `memory_per_mb` and `minutes_per_mb` are the slopes per MB of input. `get_source_mb` returns the
    size of a job's source files, which are not always declared as rule inputs.
    """

    def make_resource_function(base: int, rate: float) -> Callable[..., int]:
        return lambda wildcards, input, attempt: (
            int(base + rate * max(input.size_mb, get_source_mb(wildcards))) << (attempt - 1)
        )

    return {
        "mem_mb": make_resource_function(1000, memory_per_mb),
        "runtime": make_resource_function(30, minutes_per_mb),
    }


def allocate_reading_resources(study: StudyConfig) -> Resources:
    """Return `mem_mb` and `runtime` functions that scale with the size of `study`'s data files.

    The sizes are read from the source paths, because the files are not always rule inputs.
    """

    def get_source_mb(wildcards: Any) -> float:
        sources = study.datasets[wildcards.dataset].sources.values()
        return _sum_file_sizes(source.path for source in sources)

    return _scale_resources(20, 0.1, get_source_mb)


LIGHTWEIGHT = _scale_resources(10, 0.1)
RESAMPLING = _scale_resources(15, 1)
TRAINING = _scale_resources(100, 30)
