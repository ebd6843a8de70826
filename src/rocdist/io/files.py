"""File access: decompression, encoding detection, checksums, size limits and bundled file paths."""

import bz2
import gzip
import hashlib
import lzma
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import chardet

from rocdist.errors import StudyError

_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]
"""The directory of the Snakefile, in a wheel or in a checkout."""
ARCHIVED_DATA = SHIPPED_ROOT / "workflow" / "resources"

LIMITS = {
    "rows": 50_000_000,
    "columns": 100_000,
    "cells in the columns to analyse": 500_000_000,
    "bytes when unpacked": 8_000_000_000,
    "bytes in one line": 16_000_000,
    # A sheet is parsed in full, which takes several times its size in memory.
    "bytes of workbook when unpacked": 1_000_000_000,
}

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
# Code page detection is unreliable on short text: unrestricted, chardet reads "Größe" as Big5.
_CANDIDATE_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
)


@contextmanager
def open_decompressed(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for binary reading, decompressing gzip, bzip2, xz or zstd."""
    with path.open("rb") as file:
        prefix = file.peek(8)
        decompress = next(
            (
                opener
                for signature, opener in _DECOMPRESSORS.items()
                if prefix.startswith(signature)
            ),
            None,
        )
        yield decompress(file) if decompress else file


def detect_encoding(raw: bytes) -> str:
    """Detect the encoding of `raw`: a Unicode encoding or cp1252."""
    result = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_CANDIDATE_ENCODINGS)
    return result["encoding"] or "utf-8"


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def validate_size_limit(origin: str, count: int, unit: str) -> None:
    """Raise `StudyError` if `count` exceeds `LIMITS[unit]` for the file `origin`."""
    if count > LIMITS[unit]:
        raise StudyError(
            f"{origin} exceeds the limit of {LIMITS[unit]:,} {unit}. "
            "Save only the required rows and columns in a smaller file."
        )
