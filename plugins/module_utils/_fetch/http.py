"""Downloads that resume, and are kept only when their checksum is right."""

from __future__ import annotations

import base64
import hashlib
import http.client
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from .._errors import FleetError
from .._files import make_folder, sha256_of
from .._values import size

TIMEOUT_SECONDS = 60
#: Attempts in a row that bring no new byte.
ATTEMPTS = 4
Progress = Callable[[str], None]


class Refused(FleetError):
    """The server answered with an error that another attempt will not change."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(f"{public(url)} answered HTTP {status}.")
        self.status = status


def public(url: str) -> str:
    """The address without its password and query, either of which may be a secret."""
    parts = urlsplit(url)
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


class _Redirects(urllib.request.HTTPRedirectHandler):
    """Send credentials on within one server, and never to the storage that it redirects to."""

    def redirect_request(self, req: urllib.request.Request, *details: Any, **more: Any) -> Any:
        onward = super().redirect_request(req, *details, **more)
        credentials = req.unredirected_hdrs.get("Authorization")
        if onward and credentials and urlsplit(onward.full_url)[:2] == urlsplit(req.full_url)[:2]:
            onward.add_unredirected_header("Authorization", credentials)
        return onward


def get(url: str, token: str = "", start: int = 0, method: str = "GET") -> http.client.HTTPResponse:
    parts = urlsplit(url)
    user, _, server = parts.netloc.rpartition("@")
    address = urlunsplit((parts.scheme, server, quote(parts.path, safe="/%:@+=,~"), parts.query, ""))
    request = urllib.request.Request(address, headers={"User-Agent": "gfxfleet.rocm"}, method=method)
    if start:
        request.add_header("Range", f"bytes={start}-")
    if token or user:
        basic = base64.b64encode(unquote(user).encode()).decode()
        request.add_unredirected_header("Authorization", f"Bearer {token}" if token else f"Basic {basic}")
    try:
        response: http.client.HTTPResponse = urllib.request.build_opener(_Redirects).open(
            request, None, TIMEOUT_SECONDS
        )
    except urllib.error.HTTPError as error:
        error.close()
        if error.code < 500 and error.code not in (408, 429):
            raise Refused(url, error.code) from None
        raise ConnectionError(f"HTTP {error.code}") from None
    except urllib.error.URLError as error:
        raise ConnectionError(str(error.reason)) from None
    return response


def unreachable(url: str, error: Exception) -> FleetError:
    return FleetError(
        f"{public(url)} could not be fetched: {error}. Behind a proxy set gfxfleet_proxy, and gfxfleet_ca_file for its "
        "certificate. For a host without internet set gfxfleet_fetch_on to controller."
    )


def length(url: str, token: str = "") -> int:
    """The file's size, or 0 when the server does not say."""
    with suppress(Refused, OSError, http.client.HTTPException), get(url, token, method="HEAD") as response:
        return int(response.headers.get("Content-Length") or 0)
    # A signed address often refuses HEAD.
    try:
        with get(url, token) as response:
            return int(response.headers.get("Content-Length") or 0)
    except (OSError, http.client.HTTPException) as error:
        raise unreachable(url, error) from error


def checksum(path: Path, like: str) -> str:
    """SHA-256, or for a 40-digit `like` git's blob id, which is all that Hugging Face publishes of a small file."""
    if len(like) == 40:
        return hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest()
    return sha256_of(path)


def partial_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


def download(url: str, path: Path, expected: str, token: str = "", progress: Progress = lambda text: None) -> None:
    """The caller holds a lock on `path`."""
    if path.exists() and checksum(path, expected) == expected:
        return
    partial = partial_of(path)
    make_folder(path.parent)
    for resumed in (partial.exists(), False):
        _fill(url, partial, token, progress)
        progress(f"checking {path.name}")
        if (found := checksum(partial, expected)) == expected:
            partial.chmod(0o644)
            partial.replace(path)
            return
        partial.unlink()
        if not resumed:  # Otherwise the bytes of an earlier run may be at fault.
            raise FleetError(
                f"The checksum of {public(url)} is {found}, and {expected} was expected. The download is discarded. "
                "Correct sha256, or the address."
            )


def _fill(url: str, partial: Path, token: str, progress: Progress) -> None:
    partial.touch()
    failures = furthest = 0
    while True:
        try:
            return _continue(url, partial, token, progress)
        except Refused as refusal:
            if refusal.status == 416:  # Nothing is left to fetch.
                return None
            raise
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "filename", None):
                raise
            failures = 1 if partial.stat().st_size > furthest else failures + 1
            furthest = max(furthest, partial.stat().st_size)
            if failures == ATTEMPTS:
                raise unreachable(url, error) from error
            time.sleep(failures)


def _continue(url: str, partial: Path, token: str, progress: Progress) -> None:
    have = partial.stat().st_size
    with get(url, token, have) as response, partial.open("ab", buffering=0) as stream:
        if response.status != 206:
            have = stream.truncate(0)
        total = have + int(response.headers.get("Content-Length") or 0)
        while block := response.read(1 << 20):
            try:
                while block:
                    written = stream.write(block)
                    have, block = have + written, block[written:]
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(partial.parent)) from error
            progress(f"{public(url).rpartition('/')[2]}: {size(have)} of {size(max(have, total))}")
    if have < total:
        raise ConnectionError(f"the connection closed after {have} of {total} bytes")
