"""Downloading a data file by URL and verifying its checksum."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError

from rocdist.config.source import Source
from rocdist.data.names import quote_value, suggest_name
from rocdist.errors import StudyError
from rocdist.io.files import ARCHIVED_DATA, compute_sha256, validate_size_limit

TIMEOUT_SECONDS = 60
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
RETRY = urllib3.Retry(
    total=None,
    connect=1,
    read=2,
    redirect=10,
    status=4,
    other=0,
    status_forcelist=_TRANSIENT_STATUSES,
    backoff_factor=1,
    retry_after_max=TIMEOUT_SECONDS,
    raise_on_status=False,
)
_CHUNK_BYTES = 1 << 16


def fetch_source(source: Source, target: Path, *, download: bool) -> None:
    """Write the file of ``source`` to ``target`` atomically, after verifying its checksum.

    Unless ``download`` is true, an archived copy with the same checksum is used if there is one.
    The checksum may be that of the data file or of the archive that contains it.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".download-") as temporary_directory:
        downloaded = Path(temporary_directory, "received")
        if not download and (archived := _find_archived_copy(source)):
            shutil.copyfile(archived, downloaded)
        else:
            _download_file(source, downloaded)
            downloaded = _verify_download(source, downloaded)
        downloaded.replace(target)


def _find_archived_copy(source: Source) -> Path | None:
    files = (path for path in sorted(ARCHIVED_DATA.glob("*")) if path.is_file())
    return next((path for path in files if compute_sha256(path) == source.sha256), None)


def _download_file(source: Source, path: Path) -> None:
    url = str(source.url)
    try:
        with (
            _create_pool(url) as pool,
            pool.request(
                "GET",
                url,
                headers={"User-Agent": "rocdist"},
                retries=RETRY,
                timeout=TIMEOUT_SECONDS,
                preload_content=False,
            ) as response,
        ):
            if response.status >= 300:
                is_transient = response.status in _TRANSIENT_STATUSES
                remedy = "Try again later." if is_transient else "Check `url`."
                raise StudyError(
                    f"{url} returned HTTP {response.status} {response.reason}. {remedy}"
                )
            _write_body(source, response, path, decode_content=False)
        # Some servers declare a .tar.gz file's own compression as its Content-Encoding.
        if "Content-Encoding" in response.headers and compute_sha256(path) != source.sha256:
            with path.replace(path.with_name("encoded")).open("rb") as body:
                headers = {"Content-Encoding": response.headers["Content-Encoding"]}
                encoded = urllib3.HTTPResponse(body, headers, preload_content=False)
                _write_body(source, encoded, path, decode_content=True)
    except ProtocolError:
        raise StudyError(
            f"the connection to {url} closed before the download was complete. Try again."
        ) from None
    except HTTPError as error:
        reason = error.reason if isinstance(error, MaxRetryError) else error
        raise StudyError(f"cannot fetch {url}: {reason}. Check `url` and the network.") from None
    if not path.stat().st_size:
        raise StudyError(f"{url} returned an empty response. Try again later, or check `url`.")


def _create_pool(url: str) -> urllib3.PoolManager:
    """Create a pool for `url` with the system's proxy settings, which urllib3 does not read."""
    url_parts = urlsplit(url)
    proxy_url = getproxies().get(url_parts.scheme)
    if not proxy_url or proxy_bypass(url_parts.netloc):
        return urllib3.PoolManager()
    proxy = urllib3.util.parse_url(proxy_url if "://" in proxy_url else f"http://{proxy_url}")
    headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
    return urllib3.ProxyManager(proxy.url, proxy_headers=headers)


def _write_body(
    source: Source, response: urllib3.BaseHTTPResponse, path: Path, *, decode_content: bool
) -> None:
    url, size = str(source.url), response.length_remaining
    validate_size_limit(url, size or 0, "bytes when unpacked")
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with path.open("wb") as file, Progress(*columns, disable=decode_content) as bar:
        task = bar.add_task(source.filename, total=size)
        for chunk in response.stream(_CHUNK_BYTES, decode_content=decode_content):
            bar.advance(task, file.write(chunk))
            validate_size_limit(url, file.tell(), "bytes when unpacked")


def _verify_download(source: Source, downloaded: Path) -> Path:
    """Extract any `source.member` from `downloaded`, verify the checksum, and return its path."""
    data, checksums = downloaded, {str(source.url): compute_sha256(downloaded)}
    if source.member:
        data = downloaded.with_name("member")
        try:
            _extract_member(downloaded, source.member, data)
        except tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError:
            raise StudyError(
                f"{source.url} is not a valid zip or tar archive. Check `url`, or remove `member`."
            ) from None
        checksums[source.member] = compute_sha256(data)
    if source.sha256 not in checksums.values():
        actual = " and ".join(f"{name} has {checksum}" for name, checksum in checksums.items())
        raise StudyError(
            f"checksum mismatch: `sha256` is {source.sha256}, but {actual}. "
            "Try again, and change `sha256` only if you trust the new content."
        )
    return data


def _extract_member(archive: Path, name: str, target: Path) -> None:
    member_names = []
    with closing(_iter_members(archive)) as members:
        for entry, size, open_member in members:
            validate_size_limit(f"{quote_value(entry)} in the archive", size, "bytes when unpacked")
            if Path(entry) == Path(name):
                with open_member() as member, target.open("wb") as file:
                    return shutil.copyfileobj(member, file)
            member_names.append(entry)
    raise StudyError(
        f"`member` is invalid: the archive has no member {quote_value(name)}. "
        f"{suggest_name(name, member_names)}"
    )


def _iter_members(archive: Path) -> Generator[tuple[str, int, Callable[[], Any]]]:
    """Yield the name, the size and an opener function of each file in `archive`."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for info in filter(tarfile.TarInfo.isfile, tar):
                yield info.name, info.size, partial(tar.extractfile, info)
    else:
        with zipfile.ZipFile(archive) as zipped:
            for item in zipped.infolist():
                yield item.filename, item.file_size, partial(zipped.open, item)
