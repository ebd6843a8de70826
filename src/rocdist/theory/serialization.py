"""Conversion of results to built-in Python types and to DataFrames."""

from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, ClassVar

import numpy as np
lazy import pandas as pd


class Serializable:
    """Base class for results. `to_dict` exports the dataclass fields and `_exported_attributes`."""

    _exported_attributes: ClassVar[tuple[str, ...]] = ()

    def to_dict(self) -> dict[str, Any]:
        """Convert the result's attributes to built-in types.

        An array or a tuple becomes a list, a nested result becomes a dictionary, and any other
        object, such as a distribution, becomes its description.

        Returns
        -------
        dict
            The attributes by name.

        Examples
        --------
        >>> from rocdist import theory
        >>> theory.Polygon([0, 1], [0, 1]).to_dict()
        {'x': [0.0, 1.0], 'y': [0.0, 1.0], 'area': 0.5}
        """
        field_names: list[str] = (
            [field.name for field in fields(self)] if is_dataclass(self) else []
        )
        names = *field_names, *self._exported_attributes
        return {name: _to_builtin(getattr(self, name)) for name in names}


class ArrayResult(Serializable):
    """Base class for results whose attributes `_frame_columns` are arrays of equal length."""

    _frame_columns: ClassVar[tuple[str, ...]]

    def to_frame(self) -> pd.DataFrame:
        """Convert the result's arrays to a table.

        Returns
        -------
        pandas.DataFrame
            One row for each point, and one column for each array.

        Examples
        --------
        >>> from rocdist import theory
        >>> theory.Polygon([0, 1], [0, 1]).to_frame()
             x    y
        0  0.0  0.0
        1  1.0  1.0
        """
        return pd.DataFrame({name: getattr(self, name) for name in self._frame_columns})


def build_frame(*results: Serializable) -> pd.DataFrame:
    """Return a DataFrame with one row for each of `results`."""
    return pd.DataFrame([result.to_dict() for result in results])


def _to_builtin(value: Any) -> Any:
    match value:
        case Serializable():
            return value.to_dict()
        case Enum():
            return value.value
        case np.ndarray() | np.generic():
            return value.tolist()
        case tuple() if hasattr(value, "_asdict"):
            return {name: _to_builtin(item) for name, item in value._asdict().items()}
        case tuple() | list():
            return [_to_builtin(item) for item in value]
        case str() | int() | float() | None:
            return value
    return str(value)
