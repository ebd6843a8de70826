"""Formatting of Markdown tables, durations and the machine description for the benchmarks."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path


def format_table_row(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def format_table_header(*titles):
    return format_table_row(*titles) + "\n" + "|---" * len(titles) + "|"


def format_duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def describe_machine(*packages):
    cpuinfo = Path("/proc/cpuinfo")
    model_match = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    processor = model_match[1] if model_match else platform.machine()
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", *packages))
    return (
        f"{processor}, {os.cpu_count()} cores, {platform.system()}; "
        f"Python {platform.python_version()}, {versions}"
    )
