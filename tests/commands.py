"""Helpers that run `rocdist` and `snakemake` in subprocesses and parse their output."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def build_command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run_module(module, *arguments, cwd, env=None, check=True):
    result = subprocess.run(
        build_command(module, *arguments),
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        check=False,
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def list_pending_jobs(*arguments, cwd, env=None):
    """Return the jobs of a dry run as "rule" or "rule dataset", excluding `all` and `check`."""
    dry_run_output = run_module(
        "snakemake", "-n", "-s", ROOT / "Snakefile", *arguments, cwd=cwd, env=env
    ).stdout
    jobs = re.findall(r"^(?:local)?rule (\w+):\n((?: .*\n)+)", dry_run_output, re.MULTILINE)
    return {
        " ".join([rule, *re.findall(r"wildcards: dataset=([^,\n]+)", details)])
        for rule, details in jobs
    } - {"all", "check"}


def read_files(directory, pattern):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob(pattern)}
