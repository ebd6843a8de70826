"""Lookup of the result table cell that a claim refers to."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from rocdist.analyses.base import VIEW_KEYS
from rocdist.data.names import format_truncated_list, normalize_name, quote_value, suggest_name
from rocdist.errors import StudyError

_OPTIMAL_CUTOFF_RULES = "youden", "top_left"


def filter_rows(table: pd.DataFrame, keys: Mapping[str, str], column: str) -> pd.DataFrame:
    """Return the rows that match all `keys`, or no rows if `table` lacks a required column."""
    if not {*keys, column} <= set(table):
        return pd.DataFrame(columns=[column])
    for key, expected in keys.items():
        table = table[_match_values(table[key], expected)]
    return table


def select_claim_rows(
    table: pd.DataFrame, keys: Mapping[str, str], column: str
) -> list[dict[Any, Any]]:
    """Return the row of `table` that matches `keys`, or all rows of tied optimal cut-offs.

    The caller prefixes the table name to the message of a `StudyError`.
    """
    for name in [*keys, column]:
        if name not in table:
            raise StudyError(
                f"has no column {quote_value(name)}. {suggest_name(name, table.columns)}"
            )
    rows = filter_rows(table, keys, column)
    if rows.empty and {"versus", "difference"} <= set(table):
        rows = filter_rows(_swap_marker_order(table), keys, column)
    keys_text = "{" + ", ".join(f"{key}: {value}" for key, value in keys.items()) + "}"
    if rows.empty:
        hints = " ".join(
            f"Its {key} is one of {_format_unique_values(table[key])}."
            for key, expected in keys.items()
            if not _match_values(table[key], expected).any()
        )
        raise StudyError(f"has no row {keys_text}. {hints or 'No row matches all of these keys.'}")
    if len(rows) > 1 and not _is_cutoff_tie(rows):
        key = next((name for name in rows.columns if rows[name].nunique() > 1), column)
        raise StudyError(
            f"has {len(rows)} rows {keys_text}, but a claim must identify one cell. "
            f"Add {key} to `row`, as one of {_format_unique_values(rows[key])}."
        )
    return rows.to_dict("records")


def _swap_marker_order(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with the columns `marker` and `versus` swapped and differences negated."""
    if "test" in table:
        table = table[table["test"].isin(["delong", "venkatraman"])]
    pairs = [("marker", "versus"), ("difference_low", "difference_high")]
    pairs += [(name.removesuffix("_versus"), name) for name in table.filter(like="_versus").columns]
    swapped = table.rename(columns=dict(pairs) | {second: first for first, second in pairs})
    signed_columns = swapped.columns.intersection(["statistic", "difference", *pairs[1]])
    swapped.loc[swapped["difference"].notna(), signed_columns] *= -1
    return swapped


def _is_cutoff_tie(rows: pd.DataFrame) -> bool:
    rules = rows.filter(["criterion", "rule"])
    keys = rows[rows.columns.intersection(["marker", *rules, *chain(*VIEW_KEYS.values())])]
    return (
        bool(rules.isin(_OPTIMAL_CUTOFF_RULES).to_numpy().any())
        and len(keys.drop_duplicates()) == 1
    )


def _match_values(values: pd.Series, expected: str) -> pd.Series[bool]:
    """Return a mask of the `values` equal to `expected`, compared as strings or as numbers.

    A threshold column may contain both types.
    """
    if pd.api.types.is_string_dtype(values):
        return values.map(normalize_name) == normalize_name(expected)
    if not expected:
        return values.isna()
    is_text = values.map(lambda cell: isinstance(cell, str)).astype(bool)
    number = pd.to_numeric(expected, errors="coerce")
    is_close = np.isclose(values.mask(is_text).astype(float), number, rtol=1e-9, atol=0)
    return (is_text & (values.map(str).map(normalize_name) == normalize_name(expected))) | is_close


def _format_unique_values(values: pd.Series) -> str:
    return format_truncated_list([quote_value(str(value)) for value in values.unique()])
