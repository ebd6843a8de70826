import importlib
import shutil
import sys
from pathlib import Path

from commands import run_module

import rocdist

CALLEE = """
from rocdist.curves.compiled import compile_loop
@compile_loop
def inner(): return {}
"""
CALLER = """
from cached_callee import compile_loop, inner
@compile_loop
def outer(): return inner()
"""


def test_cache_is_invalidated_when_imported_callee_changes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "cached_caller.py").write_text(CALLER)

    def run_imported_caller():
        outer = importlib.import_module("cached_caller").outer
        value = outer()
        del sys.modules["cached_caller"], sys.modules["cached_callee"]
        return value, len(outer.stats.cache_hits)

    (tmp_path / "cached_callee.py").write_text(CALLEE.format(1))
    assert [run_imported_caller(), run_imported_caller()] == [(1, 0), (1, 1)]
    (tmp_path / "cached_callee.py").write_text(CALLEE.format(22))
    assert run_imported_caller() == (22, 0)


def test_auc_runs_without_writable_cache_directory(tmp_path):
    """Create regular files at both cache paths, because root bypasses directory permissions."""
    package = tmp_path / "rocdist"
    shutil.copytree(Path(rocdist.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for directory in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (directory / "__pycache__").touch()
    (tmp_path / "area.py").write_text("import rocdist; print(rocdist.auc([0, 1, 1], [2, 1, 3]))")
    unwritable_path = str(package / "__pycache__")
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], unwritable_path)
    assert run_module("area", cwd=tmp_path, env=env).stdout == "0.5\n"
