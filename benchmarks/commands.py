"""Time the command-line interface: each file format, whole studies, and a no-op run.

Studies are compared with R (pROC) and with the first release, which must be in the git history.
Pass part names to run only those:

    python benchmarks/commands.py formats idle
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadr
import yaml
from tables import describe_machine, format_duration, format_table_header, format_table_row

ROOT = Path(__file__).absolute().parents[1]
RELEASE_COMMIT = "c5bf9e9"  # Version 0.1.0
PYTHON = sys.executable, "-m"

WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "tsv.gz": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "rds": lambda table, path: pyreadr.write_rds(str(path), table),
}


def write_study(rows, markers, suffix="csv"):
    """Write a study with 20% cases and AUCs from 0.6 to 0.8, and return its config file name."""
    rng = np.random.default_rng(1)
    is_case = rng.random(rows) < 0.2
    shifts = {f"m{k}": shift for k, shift in enumerate(np.linspace(0.35, 1.2, markers))}
    scores = {name: rng.normal(size=rows) + shift * is_case for name, shift in shifts.items()}
    name = f"{rows}x{markers}.{suffix}"
    WRITERS[suffix](pd.DataFrame({"status": np.where(is_case, "ill", "well"), **scores}), name)
    dataset = {
        "path": name,
        "outcome": {"column": "status", "positive": "ill"},
        "scores": [*scores],
    }
    Path(f"{name}.yaml").write_text(yaml.safe_dump({"datasets": {"trial": dataset}}))
    return f"{name}.yaml"


def measure_command(*command, **environment):
    """Return the wall time of `command` in seconds, and the peak memory of its largest process."""
    # A child inherits its parent's peak RSS, so a small intermediate process measures it.
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    kilobytes = subprocess.check_output(
        [sys.executable, "-S", "-c", script, *command], env=os.environ | environment
    )
    return time.perf_counter() - start, f"{int(kilobytes) / 1000:,.0f} MB"


def install_tree(name):
    """Create a source tree with bytecode and empty JIT caches; return its environment variables."""
    tree = Path(name).absolute()
    if name == "released":
        subprocess.run(
            ["git", "-C", ROOT, "archive", "-o", f"{tree}.tar", RELEASE_COMMIT], check=True
        )
        shutil.unpack_archive(f"{tree}.tar", tree)
    else:
        shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "__pycache__", "results"))
    compileall.compile_dir(tree / "src", quiet=1)
    return {"PYTHONPATH": str(tree / "src"), "XDG_CACHE_HOME": str(tree / "cache")}


def measure_study(environment, *config):
    with tempfile.TemporaryDirectory(dir=".") as output_directory:
        return measure_command(
            *PYTHON, "rocdist", "run", *config, "--out", output_directory, **environment
        )


def benchmark_formats():
    sizes = [10**3, 10**5, 10**6]
    print(format_table_header("`rocdist check`, 5 markers", *(f"{rows:,} rows" for rows in sizes)))
    for suffix in WRITERS:
        runs = [
            measure_command(*PYTHON, "rocdist", "check", write_study(rows, 5, suffix))
            for rows in sizes
        ]
        print(
            format_table_row(
                suffix, *(f"{format_duration(seconds)}, {peak}" for seconds, peak in runs)
            )
        )


def benchmark_studies():
    trees = install_tree("now"), install_tree("released")
    small_config = [ROOT / "config/examples/markers.yaml"]
    print(
        format_table_header(
            "`rocdist run`, every test on", "Time", "Largest job", "Baseline", "Ratio"
        )
    )

    def print_row(title, current, baseline, name="0.1.0"):
        cells = format_duration(current[0]), current[1], f"{name}: {format_duration(baseline[0])}"
        print(format_table_row(title, *cells, f"{baseline[0] / current[0]:.1f}x"), flush=True)

    print_row(
        "160 rows, 3 markers, first run after an install",
        *(measure_study(tree, *small_config) for tree in trees),
    )
    current, released = map(
        min, zip(*([measure_study(t, *small_config) for t in trees] for _ in range(3)), strict=True)
    )
    print_row("160 rows, 3 markers", current, released)
    script = Path(__file__).with_name("study.R"), small_config[0].with_suffix(".csv")
    print_row("160 rows, 3 markers", current, measure_command("Rscript", *script), "pROC")
    # A small study does not JIT-compile the kernels for large or tied samples.
    for tree in trees:
        measure_study(tree, write_study(60_000, 2))
    for rows, markers in (10**6, 5), (300, 500):
        config = write_study(rows, markers)
        print_row(
            f"{rows:,} rows, {markers} markers", *(measure_study(tree, config) for tree in trees)
        )
    print_row("The paper", *map(measure_study, trees))


def benchmark_idle():
    from rocdist.study.bundled import SNAKEFILE

    Path("Empty").write_text("rule all:\n    input: 'Empty'\n")
    commands = {
        "`snakemake` on one rule": ("snakemake", "--snakefile", "Empty"),
        "`snakemake` on the paper's study": ("snakemake", "--snakefile", SNAKEFILE),
        "`rocdist run`": ("rocdist", "run", "--"),
    }
    print(format_table_header("No-op run", "Best of six", "Ratio"))
    min_seconds = {
        name: min(
            measure_command(*PYTHON, *command, "--cores", "all", "--quiet", "all")[0]
            for _ in range(6)
        )
        for name, command in commands.items()
    }
    startup_seconds = next(iter(min_seconds.values()))
    for name, seconds in min_seconds.items():
        print(format_table_row(name, format_duration(seconds), f"{seconds / startup_seconds:.2f}"))


if __name__ == "__main__":
    parts = {"formats": benchmark_formats, "studies": benchmark_studies, "idle": benchmark_idle}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    selected = parser.parse_args().parts or parts
    print(describe_machine("pandas", "snakemake"))
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in selected:
            print()
            parts[name]()
