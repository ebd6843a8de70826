from dataclasses import replace
from math import inf, nan

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocdist.errors import StudyError
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.numerals import read_numbers


def parse_cells(cells, separator=",", decimal=None, missing=()):
    rows = np.arange(len(cells)) + 2
    column = Column("x", "t.csv", rows, pa.chunked_array([cells]), separator=separator)
    return read_numbers(replace(column, decimal=decimal, missing=[*missing] or None))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1e-3", "+2", ".5", "5.", " 7 ", "-Inf", "1E+2"], ",", [1e-3, 2, 0.5, 5, 7, -inf, 100]),
        (["", "NA", "n/a", "NaN", "#N/A", ".", "NULL", "1"], ",", [nan] * 7 + [1]),
        (["1.250", "950"], ",", [1.25, 950]),
        (["1.250", "2.125"], "\t", [1.25, 2.125]),
        (["1,250", "2.5", "1,000.5"], ",", [1250, 2.5, 1000.5]),
        (["1,250", "1,000,000"], ",", [1250, 1e6]),
        (["1,250", "2,5"], ";", [1.25, 2.5]),
        (["1.250", "2,5", "1.250,5", "1,5E-3"], ";", [1250, 2.5, 1250.5, 0.0015]),
        (["1.250", "0.125"], ";", [1.25, 0.125]),
        (["2.5", "1,25"], ";", [2.5, 1.25]),
        (["1\u202f250,5", "1'250,5", "12 000"], ";", [1250.5, 1250.5, 12000]),
        (["\u22122.5", "\uff11\uff12"], ",", [-2.5, 12]),
        (["12%", "7.5 %", ""], ",", [0.12, 0.075, nan]),
        (["$1,200.50", "-$3"], ",", [1200.5, -3]),
        (["TRUE", "false", ""], ",", [1, 0, nan]),
    ],
)
def test_number_notations_are_parsed(cells, separator, expected):
    np.testing.assert_array_equal(parse_cells(cells, separator), expected)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["950", "1,250"], ","),
        (["950", "1,250"], ";"),
        (["950", "1.250"], ";"),
        (["950", "1.250"], "\t"),
        (["2.5", "1,250"], ","),
        (["2,5", "1.250"], ";"),
        (["2.5", "1,250", "2,5"], ";"),
    ],
)
def test_ambiguous_decimal_mark_is_rejected(cells, separator):
    with pytest.raises(StudyError, match=r"in row 3, which is ambiguous.*`decimal"):
        parse_cells(cells, separator)


def test_decimal_key_resolves_ambiguous_mark():
    assert parse_cells(["950", "1,250"], decimal=".").tolist() == [950, 1250]
    assert parse_cells(["950", "1,250"], decimal=",").tolist() == [950, 1.25]
    assert parse_cells(["950", "1.250"], decimal=",").tolist() == [950, 1250]


@pytest.mark.parametrize(
    "cell", ["<0.2", "ND", "-", "none", "1.2.2024", "10²", "0x10", "1_000", "12%", "3 4", "5 mg"]
)
def test_non_numeric_text_is_rejected(cell):
    with pytest.raises(StudyError, match=f'"{cell}" in row 3, where a number is expected'):
        parse_cells(["1", cell])


def test_configured_missing_codes_become_nan():
    values = parse_cells(["nd", "-999.0", "-99", "1"], missing=["ND", "-999"])
    np.testing.assert_array_equal(values, [nan, nan, -99, 1])


@pytest.mark.parametrize("large", [2**53, 2**63 - 2, 2**64 - 2, -(2**63)])
def test_large_integers_stay_exact(large):
    assert parse_cells([str(large), "", str(large + 1)]).dropna().tolist() == [large, large + 1]


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_floats_round_trip_exactly(values):
    assert parse_cells([repr(value) for value in values]).tolist() == values
    commas = [repr(value).replace(".", ",") for value in values]
    assert parse_cells(commas, ";", decimal=",").tolist() == values


@given(st.lists(st.text("0123456789.,-+e %$'", max_size=7), min_size=1, max_size=3))
def test_arbitrary_text_is_parsed_or_rejected_with_row_number(cells):
    try:
        assert len(parse_cells(cells, ";")) == len(cells)
    except StudyError as error:
        assert "in row" in str(error)  # noqa: PT017
