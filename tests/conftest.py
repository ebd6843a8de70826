import json
from pathlib import Path

import pyreadr
import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def asah():
    """The aSAH data, with `poor` as a boolean and `wfns` as an integer."""
    table = pyreadr.read_r(ROOT / "workflow/resources/aSAH.RData")["aSAH"]
    return table.assign(poor=table.outcome == "Poor", wfns=table.wfns.astype(int))


@pytest.fixture(scope="session")
def proc():
    """Reference values from pROC for the aSAH data."""
    return json.loads((ROOT / "tests/data/proc_asah.json").read_text())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Assign each test file, and all of tests/report, to one worker to reuse slow fixtures."""
    for item in items:
        group_path = item.path.parent if item.path.parent.name == "report" else item.path
        item.add_marker(pytest.mark.xdist_group(str(group_path.relative_to(ROOT))))
