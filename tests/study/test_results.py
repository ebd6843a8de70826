import csv

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from rocdist.study.results import read_table, write_table

EDGE_CASE_STRINGS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    " =A1",
    "\t=A1",
    "'quoted",
    "007",
    "NA",
    "1e3",
    "",
]


def test_write_table_escapes_formula_prefixes(tmp_path):
    write_table(pd.DataFrame({"marker": EDGE_CASE_STRINGS, "=head": 1}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]


def test_write_table_does_not_escape_negative_numbers(tmp_path):
    write_table(pd.DataFrame({"printed": ["-0.5%"], "auc": [-0.5]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "printed,auc\n-0.5%,-0.5\n"


def test_floats_round_trip_exactly(tmp_path):
    numbers = np.random.default_rng(0).lognormal(0, 9, 2000)
    write_table(pd.DataFrame({"auc": numbers, "threshold": -numbers}), tmp_path / "t.csv")
    np.testing.assert_array_equal(read_table(tmp_path / "t.csv").T, [numbers, -numbers])


def test_large_table_round_trips(tmp_path):
    numbers = np.append(np.random.default_rng(0).lognormal(0, 9, 59_997), [np.nan, np.inf, 1])
    names = np.resize([*EDGE_CASE_STRINGS, 'a "b", c'], numbers.size)
    table = pd.DataFrame({"marker": names, "=auc": numbers, "n": 3}, np.arange(numbers.size)[::-1])
    write_table(table, tmp_path / "t.csv")
    loaded = read_table(tmp_path / "t.csv")
    assert (list(loaded), loaded["marker"].tolist()) == (list(table), names.tolist())
    np.testing.assert_array_equal(loaded["=auc"], numbers)
    assert "'=1+1" in (tmp_path / "t.csv").read_text()[:100]


def test_mixed_numeric_and_ordinal_thresholds_round_trip(tmp_path):
    thresholds = [0.22, -1e-7, 2**62 + 1, -np.inf, "high", "++", "1+", "nan", "True"]
    write_table(pd.DataFrame({"threshold": thresholds}), tmp_path / "cutoffs.csv")
    assert read_table(tmp_path / "cutoffs.csv").threshold.tolist() == thresholds


@given(
    st.lists(st.sampled_from(EDGE_CASE_STRINGS) | st.text("=+-@'\", \nab1."), min_size=1),
    st.floats(),
)
def test_arbitrary_strings_and_floats_round_trip(tmp_path_factory, names, number):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(pd.DataFrame({"marker": names, "=auc": number, "n": 3}), path)
    table = read_table(path)
    assert table["marker"].tolist() == names
    np.testing.assert_array_equal(table["=auc"], number)
