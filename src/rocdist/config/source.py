"""The config keys that specify a data file's location and read options."""

import codecs
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, InstanceOf, PlainSerializer, model_validator
from pydantic.json_schema import SkipJsonSchema

from rocdist.data.fields import LocalPath, Section, Text, define_optional_field
from rocdist.data.names import quote_value

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _validate_url(url: str) -> str:
    if urlsplit(url).scheme not in ("http", "https"):
        raise ValueError(
            f"{quote_value(url)} is not an http or https URL. For a local file, use `path`."
        )
    return url


def _normalize_checksum(checksum: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{64}", checksum):
        raise ValueError(
            f"{quote_value(checksum)} is not a SHA-256 checksum. Specify 64 hexadecimal digits."
        )
    return checksum.lower()


def _parse_separator(value: str) -> str:
    separator = _SEPARATORS.get(value.lower(), value)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise ValueError(
            f'{quote_value(value)} is not a valid separator. Specify one character such as ";", '
            "or tab."
        )
    return separator


def _normalize_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"{quote_value(encoding)} is not a known encoding. Specify one such as utf-8 or cp1252."
        ) from None
    return codecs.lookup(encoding).name


_Url = Annotated[str, AfterValidator(_validate_url)]
_Checksum = Annotated[str, AfterValidator(_normalize_checksum)]
_Separator = Annotated[str, AfterValidator(_parse_separator)]
_Encoding = Annotated[str, AfterValidator(_normalize_encoding)]


@dataclass(frozen=True, eq=False)
class InMemoryTable:
    """A DataFrame that was passed to `run_study`."""

    name: str
    table: Any
    """A `pyarrow.Table`."""
    sha256: str


# A config file cannot specify this value. Fingerprints and the report show its checksum.
_Frame = Annotated[InstanceOf[InMemoryTable], PlainSerializer(lambda frame: frame.sha256)]


class Source(Section):
    """A local or remote data file."""

    path: LocalPath | None = define_optional_field("The file's path, relative to the config file.")
    url: _Url | None = define_optional_field("An http or https URL, instead of `path`.")
    sha256: _Checksum | None = define_optional_field(
        "The SHA-256 checksum of the file at `url`, or of `member`. Required with `url`."
    )
    member: str | None = define_optional_field("The file's path in a zip or tar archive at `url`.")
    sheet: Text | None = define_optional_field(
        "A workbook's sheet. By default, the one that has the columns."
    )
    object: Text | None = define_optional_field(
        "The data frame in an RData file. By default, the one with the columns."
    )
    separator: _Separator | None = define_optional_field(
        "One character, `tab` or `space`. By default it is detected from the header."
    )
    decimal: Literal[".", ","] | None = define_optional_field(
        "The decimal mark. Required only if a column is ambiguous, as with `1,250`."
    )
    encoding: _Encoding | None = define_optional_field(
        "The text encoding, such as `cp1251`. By default it is detected."
    )
    frame: SkipJsonSchema[_Frame | None] = None

    @property
    def origin(self) -> str:
        """The name of the data source in messages and in the report."""
        if self.frame:
            return self.frame.name
        return self.path.name if self.path else self.filename

    @property
    def filename(self) -> str:
        """A portable file name for a local copy, with the original suffix."""
        origin = self.path or self.member or unquote(urlsplit(self.url or "").path)
        name = re.sub(r"[^A-Za-z0-9._-]", "_", PurePosixPath(origin).name)
        return name[-100:].strip(".-") or "data"

    @model_validator(mode="after")
    def _validate_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.url, self.frame)) != 1:
            raise ValueError("specify the data as either `path` or `url`.")
        if self.url and not self.sha256:
            raise ValueError("`url` requires `sha256`, the checksum that pins the file's content.")
        if self.path and (self.sha256 or self.member):
            raise ValueError(
                "`sha256` and `member` require `url`. Remove them, or replace `path` with `url`."
            )
        return self
