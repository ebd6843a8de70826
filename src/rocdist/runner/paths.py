"""Paths of internal files, relative to the output directory. Braces mark Snakemake wildcards."""

import os
from pathlib import Path
from uuid import uuid4

STATE_DIRECTORY = ".rocdist"

LOCK_FILE = f"{STATE_DIRECTORY}/lock"
LAUNCH_LOCK_FILE = f"{STATE_DIRECTORY}/launch.lock"
PLAN_DIRECTORY = f"{STATE_DIRECTORY}/plans"
LATEST_PLAN_FILE = f"{STATE_DIRECTORY}/latest"
MANIFEST_DIRECTORY = f"{STATE_DIRECTORY}/receipts"
LEGACY_MANIFEST = f"{STATE_DIRECTORY}/written.json"
BACKUP_DIRECTORY = f"{STATE_DIRECTORY}/edited"
CACHE_DIRECTORY = f"{STATE_DIRECTORY}/cache"
FAILURE_FILE = f"{STATE_DIRECTORY}/failure.json"
LOG_DIRECTORY = f"{STATE_DIRECTORY}/logs"
SNAKEMAKE_LOG = f"{LOG_DIRECTORY}/snakemake.log"
SUMMARY_TEXT = f"{STATE_DIRECTORY}/brief.txt"

VALIDATION_FLAG = f"{STATE_DIRECTORY}/checked"
DOWNLOADED_FILE = f"{STATE_DIRECTORY}/downloads/{{dataset}}/{{source}}/{{filename}}"
PREPARED_DATA = f"{STATE_DIRECTORY}/work/{{dataset}}/prepared.parquet"
SCORED_DATA = f"{STATE_DIRECTORY}/work/{{dataset}}/scored.parquet"
SPLIT_BATCH = f"{STATE_DIRECTORY}/work/{{dataset}}/splits-{{first}}-{{last}}.parquet"


def get_cache_environment(output_directory: Path) -> dict[str, str]:
    """Return environment variables that move the cache directory into `output_directory`.

    The result is empty if the user's cache directory is writable. Snakemake requires a cache
    directory, and numba and matplotlib are slow without one.
    """
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    existing_ancestor = next(
        path for path in [cache_directory, *cache_directory.parents] if os.path.lexists(path)
    )
    if existing_ancestor.is_dir() and os.access(existing_ancestor, os.W_OK):
        return {}
    return dict.fromkeys(
        ["XDG_CACHE_HOME", "MPLCONFIGDIR"], str(output_directory.absolute() / CACHE_DIRECTORY)
    )


def write_atomically(path: Path, text: str) -> None:
    """Write `text` to `path` by renaming a temporary file, so that `path` is never incomplete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid4().hex}")
    temporary_path.write_text(text, encoding="utf-8")
    temporary_path.replace(path)
