"""Loading of the job plan from ``rocdist run``, Snakemake's options or a module's config."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rocdist.io.config_loader import load_study
from rocdist.runner.plan import JobPlan, build_plan

# `rocdist run` passes these through the environment, because Snakemake keeps only the last
# --config option, which may be the user's.
CONFIG_VARIABLE = "ROCDIST_CONFIG"
DOWNLOAD_VARIABLE = "ROCDIST_DOWNLOAD"


def load_command_line_plan(
    configfiles: Sequence[Path], config: Mapping[str, Any], default_config: Path
) -> JobPlan:
    """Build the plan from the ``study`` file, `configfiles` and `config`, merged in that order."""
    overrides = dict(config)
    overrides.setdefault("download", os.environ.get(DOWNLOAD_VARIABLE))
    if "study" in overrides:
        # A job on a cluster parses the Snakefile again, in another working directory.
        os.environ[CONFIG_VARIABLE] = str(_resolve_config_path(str(overrides.pop("study"))))
    config_paths = [Path(name) for name in [os.environ.get(CONFIG_VARIABLE), *configfiles] if name]
    return _load_plan(config_paths or [default_config], overrides)


def load_module_plan(config: Mapping[str, Any], default_config: Path) -> JobPlan:
    """Build the plan from the `config` of a Snakemake module.

    `config` is a complete study config, has the path of a config file under the key ``study``, or
    contains overrides for `default_config`.
    """
    overrides = dict(config)
    default = None if "datasets" in overrides else default_config
    config_path = overrides.pop("study", default)
    return _load_plan([Path(config_path)] if config_path else [], overrides)


def _load_plan(config_paths: Sequence[Path], overrides: dict[str, Any]) -> JobPlan:
    download = str(overrides.pop("download", None)).lower() in ("true", "yes", "1")
    return build_plan(load_study(config_paths, overrides), download=download)


def _resolve_config_path(name: str) -> Path:
    """Return the absolute path of the config file `name`.

    Snakemake has already changed to its --directory, so the original working directory is
    available only from $PWD.
    """
    path = Path(name)
    candidates = (
        path,
        Path(os.environ.get("PWD", ""), path),
        Path(os.environ.get(CONFIG_VARIABLE, "")),
    )
    matches = (file for file in candidates if file.name == path.name and file.is_file())
    return next(matches, path).absolute()
