"""Pydantic field types and validators shared by config files and claims files."""

import math
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from rocdist.data.names import find_duplicate_name, quote_value, suggest_name

_INVALID_NAME_CHARACTER = re.compile(r'[<>:"/\\|?*{}\x00-\x1f\x7f]')
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MAX_DIRECTORY_NAME_BYTES = 120

_LITERALS = {"true": True, "yes": True, "false": False, "no": False, "none": None, "null": None}
_INFINITY_LITERALS = ("inf", ".inf", "infinity")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_FLOAT = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)


class Section(BaseModel):
    """Base model of a YAML mapping. An empty key takes its default; an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        known_keys = [field.alias or key for key, field in cls.model_fields.items()]
        for key in content:
            if key not in known_keys:
                public_keys = (name for name in known_keys if name not in ("source", "frame"))
                raise ValueError(
                    f"unknown key {quote_value(key)}. {suggest_name(str(key), public_keys)}"
                )
        return {key: value for key, value in content.items() if value is not None}


def define_optional_field(description: str, **constraints: Any) -> Any:
    """Return a field with the default None and the pydantic `constraints`."""
    return Field(default=None, description=description, **constraints)


def as_list(value: Any) -> list[Any]:
    """Convert a list or tuple to a list, and wrap any other `value` in a single-element list."""
    return list(value) if isinstance(value, list | tuple) else [value]


def build_shorthand_validator(key: str, input_type: Any) -> BeforeValidator:
    """Return a validator that expands a scalar to `{key: scalar}`.

    `input_type` is the type that the JSON schema accepts.
    """
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str | int | float | Path) else value,
        json_schema_input_type=input_type,
    )


def validate_unique_names(names: Iterable[str], description: str) -> None:
    """Raise `ValueError` if `names` has a duplicate after normalization.

    The error message is the quoted duplicate, followed by `description`.
    """
    if (name := find_duplicate_name(names)) is not None:
        raise ValueError(f"{quote_value(name)} {description}")


def validate_choice(key: str, name: str, choices: Iterable[str], description: str) -> None:
    """Raise `ValueError` if `name`, the value of `key`, is not in `choices`."""
    choices = list(choices)
    if name not in choices:
        raise ValueError(
            f"`{key}` is set to {quote_value(name)}, which is not {description}. "
            f"{suggest_name(name, choices)}"
        )


def _parse_proportion(value: Any) -> Any:
    if isinstance(value, str):
        if parts := re.fullmatch(r"(\d+) */ *([1-9]\d*)", value):
            return int(parts[1]) / int(parts[2])
        if parts := re.fullmatch(r"(\d+(\.\d+)?) *%", value):
            return f"{parts[1]}e-2"
    return value


def _resolve_config_path(path: Path, info: ValidationInfo) -> Path:
    if path.parts[:1] in (("http:",), ("https:",)):
        raise ValueError(
            f"expected a file path, not a URL ({path.parts[0]}//...). For remote data, use `url` "
            "and `sha256`."
        )
    if re.search("[\x00-\x1f]", str(path)):
        raise ValueError(
            f"{quote_value(path)} contains a control character. Put a path with backslashes in "
            "single quotes."
        )
    directory = info.context["directory"] if info.context else Path.cwd()
    # os.path returns an unknown ~name unchanged, whereas Path.expanduser raises.
    return Path(directory, os.path.expanduser(path)).resolve()  # noqa: PTH111


def describe_invalid_directory_name(name: str) -> str | None:
    """Return why `name` is not a valid directory name on all systems and in Snakemake, or None."""
    if match := _INVALID_NAME_CHARACTER.search(name):
        return f"contains {quote_value(match[0])}"
    if name.startswith(".") or name.endswith("."):
        return "starts or ends with a dot"
    if _WINDOWS_DEVICES.fullmatch(name):
        return "is reserved on Windows"
    if len(name.encode()) > _MAX_DIRECTORY_NAME_BYTES:
        return f"is longer than {_MAX_DIRECTORY_NAME_BYTES} bytes"
    return None


def _validate_missing_codes(value: Any) -> Any:
    """Validate `value` as a mapping if it is a dict, and otherwise as a list of codes.

    The type is selected here because a pydantic union would report its first member's error.
    """
    expected: Any = dict[Text, Texts] if isinstance(value, dict) else Texts
    return TypeAdapter(expected, config={"coerce_numbers_to_str": True}).validate_python(value)


def _validate_directory_name(name: str) -> str:
    if reason := describe_invalid_directory_name(name):
        raise ValueError(
            f"{quote_value(name)} is not a valid directory name: it {reason}. "
            "Rename the data set, and set `label` to the display name."
        )
    return name


# An editor's YAML parser reads `1` and `yes` as a number and a boolean; the loader keeps strings.
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    WithJsonSchema({"type": ["string", "number", "boolean"]}),
]
Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=Text | list[Text])]
MissingCodes = Annotated[dict[Text, Texts] | Texts, BeforeValidator(_validate_missing_codes)]
_OpenUnitInterval = Annotated[float, Field(gt=0, lt=1)]
Proportion = Annotated[
    _OpenUnitInterval,
    BeforeValidator(_parse_proportion, json_schema_input_type=_OpenUnitInterval | str),
]
LocalPath = Annotated[Path, AfterValidator(_resolve_config_path)]
DirectoryName = Annotated[Text, AfterValidator(_validate_directory_name)]


def parse_scalar(value: Any) -> Any:
    """Parse a string as a number, boolean or None. Return any other `value` unchanged."""
    if not isinstance(value, str):
        return value
    if value.lower() in _INFINITY_LITERALS:
        return math.inf
    if _FLOAT.fullmatch(value):
        return int(value) if _INTEGER.fullmatch(value) else float(value)
    return _LITERALS.get(value.lower(), value)
