"""The bytes of a file or a URL."""

import gzip
import io
import os
import time
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from whichlayer_evaluators._model import InputError

MOST_BYTES = 500_000_000
_TOKEN = "WHICHLAYER_CASES_TOKEN"
_SILENCE_SECONDS = 30
_DOWNLOAD_SECONDS = 300


@dataclass(frozen=True, slots=True)
class TableSource:
    name: str
    """For messages. That of a URL has no password or query, where keys are kept."""
    suffix: str
    data: bytes


def is_url(source: str | Path) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def as_typed(file: str | Path) -> str:
    """From the current folder where it lies below it, so that it holds in another checkout too."""
    path, here = Path(file), Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def fetch(source: str | Path) -> TableSource:
    file = _download(str(source)) if is_url(source) else _read(Path(source).expanduser())
    return _unpacked(file) if file.data.startswith(b"\x1f\x8b") else file


def _unpacked(file: TableSource) -> TableSource:
    try:
        with gzip.open(io.BytesIO(file.data)) as packed:
            data = packed.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file.name}: this gzip file is damaged: {error}.") from None
    _check_size(len(data), file.name)
    return TableSource(file.name, PurePosixPath(file.name.lower().removesuffix(".gz")).suffix, data)


def _read(path: Path) -> TableSource:
    data = bytearray()
    try:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                data += chunk
                _check_size(len(data), str(path))
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    return TableSource(str(path), path.suffix.lower(), bytes(data))


def _download(url: str) -> TableSource:
    import httpx

    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"The URL cannot be read: {error}.") from None
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    token = os.environ.get(_TOKEN, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{_TOKEN} holds a character that no token has. Set it again.")
    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    data = bytearray()
    try:
        # httpx drops the Authorization header when a redirect leaves the origin.
        with httpx.stream(
            "GET",
            url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            follow_redirects=True,
            timeout=_SILENCE_SECONDS,
        ) as response:
            if not response.is_success:
                remedy = "Check the URL."
                if response.status_code in (401, 403):
                    remedy = f"Check {_TOKEN}." if token else f"Set {_TOKEN} to a bearer token."
                raise InputError(f"{name}: the server answered {response.status_code}. {remedy}")
            for chunk in response.iter_bytes():
                data += chunk
                _check_size(len(data), name)
                if time.monotonic() > deadline:
                    raise InputError(
                        f"{name}: not downloaded in {_DOWNLOAD_SECONDS} seconds. Use a saved copy."
                    )
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise InputError(
            f"{name}: cannot be downloaded ({error or type(error).__name__}). "
            "Check the URL, or use a saved copy."
        ) from None
    return TableSource(name, PurePosixPath(parts.path).suffix.lower(), bytes(data))


def _check_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name}: larger than {MOST_BYTES // 10**6} MB. Split it into parts.")
