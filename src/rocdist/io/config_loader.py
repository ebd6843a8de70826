"""Loading YAML files into validated models, with a single error message for invalid input."""

import logging
import shlex
from collections.abc import Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rocdist.config.model import StudyConfig
from rocdist.data.names import quote_value, suggest_name
from rocdist.errors import StudyError
from rocdist.io.files import detect_encoding
from rocdist.io.paper_config import find_inapplicable_keys
lazy from rocdist.io.formats.frames import convert_frame

MAX_BYTES = 2_000_000


_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".rds", ".rda", ".rdata")
_PATH_KEYS = ("path", "test_file", "claims")
_IMPLICIT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")
_MAPPING_DESCRIPTION = "keys and values (`key: value`, with a space after the colon)"
_EXPECTED_BY_ERROR_TYPE = {
    "model_type": _MAPPING_DESCRIPTION,
    "dict_type": _MAPPING_DESCRIPTION,
    "list_type": "a list such as [a, b]",
    "tuple_type": "a list such as [a, b]",
    "string_type": "text (put it in quotes)",
    "path_type": "a path (put it in quotes)",
    "int_parsing": "an integer",
    "float_parsing": "a number such as 0.25",
    "bool_parsing": "true or false",
}


class _TextLoader(yaml.SafeLoader):
    """A YAML loader that keeps scalars such as `yes` as strings and rejects duplicate keys."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _IMPLICIT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        """Compose a node, and raise a YAML error if its size with aliases expanded is too large.

        The size must be below `MAX_BYTES`, because nested aliases can expand exponentially.
        """
        node = super().compose_node(parent, index)
        if id(node) not in self._sizes:
            if isinstance(node, yaml.ScalarNode):
                size = len(node.value)
            else:
                parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
                size = sum(self._sizes.get(id(part), MAX_BYTES) for part in parts)
            if size >= MAX_BYTES:
                problem = f"with its aliases expanded, this node exceeds {MAX_BYTES:,} bytes"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
            self._sizes[id(node)] = size + 1
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name = str(key.value).strip()
            if name in lines:
                problem = (
                    f"key {quote_value(name)} is already on line {lines[name]}. Remove one of the "
                    "two"
                )
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[name] = key.start_mark.line + 1
        return node


def load_study(
    files: str | Path | Sequence[Path], overrides: Mapping[str, Any] | None = None
) -> StudyConfig:
    """Load a study from one config file, or from several that are merged in order.

    ``overrides``, such as ``{"seed": 2}``, are merged last. A relative path in a file is resolved
    against that file's directory. One in ``overrides`` is resolved against the first file's
    directory, or the working directory if ``files`` is empty.
    """
    paths = [Path(files)] if isinstance(files, str | Path) else files
    source = paths[0] if paths else Path("config")
    content: dict[str, Any] = {}
    for path in paths:
        part = _read_config_file(path)
        content = _merge_mappings(
            content, part if path == source else _resolve_paths(part, path.parent)
        )
    content = _merge_mappings(content, overrides or {})
    if "source" in content:
        raise StudyError(
            f'{source.name}: unknown key "source". Specify data files under `datasets`.'
        )
    content["source"] = source.absolute()
    study_without_paper = validate_content(content | {"paper": None}, StudyConfig, source)
    if skipped_keys := find_inapplicable_keys(study_without_paper, content.get("paper")):
        logging.getLogger(__name__).warning(
            "%s: skipping %s, as the paper's data sets or markers were replaced.",
            source.name,
            " and ".join(f"`{key}`" for key in skipped_keys),
        )
    return validate_content(content | dict.fromkeys(skipped_keys), StudyConfig, source)


def load_study_with_frames(
    config: str | PathLike[str] | Mapping[str, Any], frames: Mapping[str, Any]
) -> StudyConfig:
    """Load `config`, a path or a mapping. `frames` maps data set names to in-memory data."""
    files = [] if isinstance(config, Mapping) else [Path(config)]
    content = _read_config_file(*files) if files else _to_builtin(config)
    datasets = content.get("datasets")
    names = list(datasets) if isinstance(datasets, dict) else []
    if not isinstance(frames, Mapping):
        example = f"data={{{quote_value(names[0] if names else 'name')}: frame}}"
        raise StudyError(
            f"`data` must map data set names to DataFrames, as in {example}. The type of "
            f"`data` is {type(frames).__name__}."
        )
    replacements = {}
    for name, frame in frames.items():
        if name not in names:
            raise StudyError(
                f"`data` has the key {quote_value(name)}, which is not a data set of the config. "
                + suggest_name(str(name), names)
            )
        cleared_file_keys = dict.fromkeys(["path", "url", "sha256", "member"])
        replacements[name] = cleared_file_keys | {"frame": convert_frame(f"data[{name!r}]", frame)}
    return load_study(
        files, _merge_mappings(content, {"datasets": replacements}) if frames else content
    )


def _to_builtin(value: Any) -> Any:
    """Recursively convert `value` to built-in types, with booleans as "true" or "false"."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _to_builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_builtin(item) for item in value]
    return str(value).lower() if isinstance(value, bool) else value


def _read_config_file(path: Path) -> dict[str, Any]:
    if path.suffix.lower() in _DATA_SUFFIXES:
        raise StudyError(
            f"{path.name} is a data file, not a config. Create a config for it with: "
            f"rocdist init {shlex.quote(str(path))} --outcome COLUMN --positive VALUE"
        )
    content = _parse_yaml_file(path)
    if not isinstance(content, dict):
        validate_content(
            content, StudyConfig, path
        )  # Raises an error that quotes the non-mapping value.
    return dict(content)


def _resolve_paths(value: Any, directory: Path, key: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _resolve_paths(item, directory, key) for key, item in value.items()}
    is_relative = key in _PATH_KEYS and isinstance(value, str) and not value.startswith("~")
    return directory.absolute() / value if is_relative else value


def load_yaml[Loaded: BaseModel](path: str | Path, model_type: type[Loaded]) -> Loaded:
    """Load the YAML file `path` as `model_type`, with the rules and messages of a study config."""
    return validate_content(_parse_yaml_file(Path(path)), model_type, Path(path))


def _parse_yaml_file(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise StudyError(f"{path}: cannot read this file: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise StudyError(
            f"{path.name}: the file exceeds the limit of {MAX_BYTES:,} bytes. Specify a YAML "
            "config, not a data file."
        )
    try:
        # Text copied from a web page can contain no-break spaces, which are not YAML whitespace.
        return yaml.load(raw.decode(detect_encoding(raw)).replace("\xa0", " "), _TextLoader)
    except yaml.MarkedYAMLError as error:
        raise StudyError(f"{path.name}: {_describe_syntax_error(error)}") from None
    except yaml.YAMLError, ValueError, RecursionError:
        raise StudyError(
            f"{path.name}: the file is not YAML text. Specify a YAML config, not a data file."
        ) from None


def _describe_syntax_error(error: yaml.MarkedYAMLError) -> str:
    line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
    if type(error) is yaml.MarkedYAMLError:
        return f"{line}{error.problem}."
    if "'\\t'" in str(error.problem):
        return f"{line}YAML allows no tab here. Use spaces."
    start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    context = f" ({error.context}{start})" if error.context else ""
    return (
        f"{line}{error.problem}{context}. Check the indentation and the brackets, and put "
        "text that contains any of : # % \\ [ ] { } in single quotes."
    )


def _merge_mappings(base: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        is_nested = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        merged[key] = _merge_mappings(base[key], value) if is_nested else value
    return merged


def validate_content[Loaded: BaseModel](
    content: Any, model_type: type[Loaded], path: Path
) -> Loaded:
    """Validate ``content`` as ``model_type``, using ``path`` for relative paths and messages."""
    try:
        return model_type.model_validate(content, context={"directory": path.absolute().parent})
    except ValidationError as error:
        details = error.errors()[0]
    keys = details["loc"][:-2] if details["loc"][-1:] == ("[key]",) else details["loc"]
    segments = (f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)
    parts = (path.name, "".join(segments).removeprefix("."), _describe_validation_error(details))
    raise StudyError(": ".join(part for part in parts if part))


def _describe_validation_error(details: ErrorDetails) -> str:
    error_type, value = details["type"], details["input"]
    if error_type == "value_error":
        return str(details["ctx"]["error"])
    if error_type == "missing":
        return "this key is missing or empty. Specify a value."
    value_text = "nothing" if value in (None, "", [], {}) else quote_value(value)
    if error_type in _EXPECTED_BY_ERROR_TYPE:
        return f"found {value_text}, but expected {_EXPECTED_BY_ERROR_TYPE[error_type]}."
    return f"found {value_text}, but {details['msg'][0].lower()}{details['msg'][1:]}."
