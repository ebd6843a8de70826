"""The paths of the Snakefile, ``workflow/`` and ``config/``, in a wheel or in a checkout."""

from contextlib import suppress
from pathlib import Path

from rocdist.io.files import SHIPPED_ROOT

SNAKEFILE = SHIPPED_ROOT / "Snakefile"
DEFAULT_CONFIG = Path("config", "config.yaml")  # Relative to the Snakefile's directory
PAPER_CONFIG = SHIPPED_ROOT / DEFAULT_CONFIG
DEFAULT_PROFILE = SHIPPED_ROOT / "profiles" / "default"
SLURM_PROFILE = SHIPPED_ROOT / "workflow" / "profiles" / "slurm"


def find_default_config(working_directory: Path) -> Path:
    """Return the config path of the checkout containing `working_directory`, or `PAPER_CONFIG`."""
    for directory in working_directory, *working_directory.parents:
        # Other Snakemake workflows have the same two paths, so the Snakefile's content decides.
        with suppress(OSError):
            if b"from rocdist.runner" in (directory / SNAKEFILE.name).read_bytes():
                return directory / DEFAULT_CONFIG
    return PAPER_CONFIG
