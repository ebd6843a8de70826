import gzip
import hashlib
import io
import tarfile
import threading
import time
import zipfile
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import ClassVar

import pytest

from rocdist.config.source import Source
from rocdist.errors import StudyError
from rocdist.io.download import fetch_source
from rocdist.io.files import ARCHIVED_DATA, LIMITS

DATA = b"outcome,marker\n" + b"Poor,1\nGood,0\n" * 10_000
MEMBER = "package/data/trial.csv"


def build_archives():
    tarred, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tarred, mode="w:gz") as tar:
        info = tarfile.TarInfo(f"./{MEMBER}")
        info.size = len(DATA)
        tar.addfile(info, io.BytesIO(DATA))
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MEMBER, DATA)
    return {"/a.tar.gz": tarred.getvalue(), "/a.zip": zipped.getvalue()}


FILES = {
    "/trial.csv": DATA,
    "/truncated.csv": DATA,
    "/empty.csv": b"",
    "/encoded.csv": gzip.compress(DATA),
    "/my%20donn%C3%A9es.csv": DATA,
    **build_archives(),
}


class Handler(BaseHTTPRequestHandler):
    error_statuses: ClassVar = {}
    retry_after = "0"
    content_encoding = None

    def do_GET(self):
        if statuses := self.error_statuses.get(self.path):
            self.send_response(statuses.pop())
            self.send_header("Retry-After", self.retry_after)
            self.end_headers()
            return
        if self.path not in FILES:
            self.send_error(404)
            return
        body = FILES[self.path]
        self.send_response(200)
        if self.content_encoding:
            self.send_header("Content-Encoding", self.content_encoding)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:1000] if self.path == "/truncated.csv" else body)

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def server_url():
    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def sleep_durations(monkeypatch):
    durations = []
    monkeypatch.setattr(time, "sleep", durations.append)
    return durations


def compute_checksum(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize(
    ("path", "member", "pinned_content"),
    [
        ("/trial.csv", None, DATA),
        ("/my données.csv", None, DATA),
        ("/a.tar.gz", MEMBER, DATA),
        ("/a.tar.gz", MEMBER, FILES["/a.tar.gz"]),
        ("/a.zip", MEMBER, DATA),
    ],
    ids=range(5),
)
def test_fetch_writes_verified_file_and_shows_progress(
    server_url, tmp_path, capsys, path, member, pinned_content
):
    source = Source(
        url=server_url + path, member=member, sha256=compute_checksum(pinned_content).upper()
    )
    fetch_source(source, tmp_path / source.filename, download=False)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [DATA]
    assert source.filename.endswith(".csv")
    assert source.filename in capsys.readouterr().out


@pytest.mark.parametrize(
    ("path", "member", "pinned_content", "message"),
    [
        ("/trial.csv", None, b"other", f"checksum mismatch.*has {compute_checksum(DATA)}"),
        ("/a.zip", MEMBER, b"other", f"checksum mismatch.*{MEMBER} has {compute_checksum(DATA)}"),
        ("/missing.csv", None, DATA, "returned HTTP 404"),
        ("/empty.csv", None, DATA, "returned an empty response"),
        ("/truncated.csv", None, DATA, "closed before the download was complete"),
        ("/a.tar.gz", "data/trial.csv", DATA, 'no member "data/trial.csv". Did you mean'),
        ("/trial.csv", MEMBER, DATA, "not a valid zip or tar"),
    ],
    ids=range(7),
)
def test_failed_download_raises_and_leaves_no_file(
    server_url, tmp_path, path, member, pinned_content, message
):
    source = Source(url=server_url + path, member=member, sha256=compute_checksum(pinned_content))
    with pytest.raises(StudyError, match=message):
        fetch_source(source, tmp_path / "trial.csv", download=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("path", "member"), [("/trial.csv", None), ("/a.zip", MEMBER)])
def test_fetch_rejects_file_above_size_limit(server_url, tmp_path, monkeypatch, path, member):
    monkeypatch.setitem(LIMITS, "bytes when unpacked", 10_000)
    source = Source(url=server_url + path, member=member, sha256=compute_checksum(DATA))
    with pytest.raises(StudyError, match="exceeds the limit"):
        fetch_source(source, tmp_path / "trial.csv", download=True)


def test_transient_status_is_retried_up_to_limit(server_url, tmp_path, monkeypatch):
    source = Source(url=f"{server_url}/trial.csv", sha256=compute_checksum(DATA))
    monkeypatch.setitem(Handler.error_statuses, "/trial.csv", [429, 503])
    fetch_source(source, tmp_path / "trial.csv", download=True)
    assert (tmp_path / "trial.csv").read_bytes() == DATA
    monkeypatch.setitem(Handler.error_statuses, "/trial.csv", [503] * 20)
    with pytest.raises(StudyError, match=r"returned HTTP 503 .* Try again later"):
        fetch_source(source, tmp_path / "trial.csv", download=True)


def test_status_500_is_retried_at_the_retry_after_date(
    server_url, tmp_path, monkeypatch, sleep_durations
):
    monkeypatch.setitem(Handler.error_statuses, "/trial.csv", [500])
    monkeypatch.setattr(Handler, "retry_after", formatdate(time.time() + 40, usegmt=True))
    source = Source(url=f"{server_url}/trial.csv", sha256=compute_checksum(DATA))
    fetch_source(source, tmp_path / "trial.csv", download=True)
    assert (tmp_path / "trial.csv").read_bytes() == DATA
    assert sleep_durations == [pytest.approx(40, abs=10)]


@pytest.mark.parametrize(
    ("path", "member", "pinned_content"),
    [
        ("/encoded.csv", None, DATA),
        ("/a.tar.gz", MEMBER, DATA),
        ("/a.tar.gz", MEMBER, FILES["/a.tar.gz"]),
    ],
    ids=["file", "archive member", "archive"],
)
def test_fetch_handles_gzip_content_encoding(
    server_url, tmp_path, monkeypatch, path, member, pinned_content
):
    monkeypatch.setattr(Handler, "content_encoding", "gzip")
    source = Source(url=server_url + path, member=member, sha256=compute_checksum(pinned_content))
    fetch_source(source, tmp_path / "trial.csv", download=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [DATA]


def test_size_limit_applies_to_decoded_content(server_url, tmp_path, monkeypatch):
    monkeypatch.setattr(Handler, "content_encoding", "gzip")
    monkeypatch.setitem(LIMITS, "bytes when unpacked", 10_000)
    source = Source(url=f"{server_url}/encoded.csv", sha256=compute_checksum(DATA))
    with pytest.raises(StudyError, match="exceeds the limit"):
        fetch_source(source, tmp_path / "trial.csv", download=True)


def test_http_proxy_variable_is_used(server_url, tmp_path, monkeypatch):
    url = f"{server_url}/proxied.csv"
    # Only a request to a proxy has the absolute URL as its path.
    monkeypatch.setitem(FILES, url, DATA)
    monkeypatch.setenv("http_proxy", server_url)
    monkeypatch.setenv("no_proxy", "")
    fetch_source(
        Source(url=url, sha256=compute_checksum(DATA)), tmp_path / "trial.csv", download=True
    )
    assert (tmp_path / "trial.csv").read_bytes() == DATA


def test_archived_copy_is_used_unless_download_is_forced(server_url, tmp_path):
    archived = (ARCHIVED_DATA / "aSAH.RData").read_bytes()
    source = Source(
        url=f"{server_url}/missing.tar.gz", member=MEMBER, sha256=compute_checksum(archived)
    )
    fetch_source(source, tmp_path / "copy", download=False)
    with pytest.raises(StudyError, match="404"):
        fetch_source(source, tmp_path / "copy", download=True)
    assert (tmp_path / "copy").read_bytes() == archived
