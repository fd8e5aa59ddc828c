"""Span files: each holds one OTLP request, and gets its final name only once it is whole."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from whichlayer._export._parcel import Losses, Parcel

_FOLDER = "spans"
SUFFIX = ".otlp"


def home() -> Path:
    """The folder of the store and the span files. It may not exist yet."""
    return Path(os.environ.get("WHICHLAYER_HOME") or ".whichlayer").expanduser().absolute()


def spool_files(home: Path) -> list[Path]:
    """The finished span files, oldest first."""
    return sorted((home / _FOLDER).glob(f"*{SUFFIX}"))


def read_spool_file(path: Path) -> Iterator[bytes]:
    """The serialised requests in a span file."""
    yield path.read_bytes()


def write_whole(folder: Path, request: bytes, note: str = "") -> None:
    partial = folder / f"{time.time_ns()}-{os.urandom(6).hex()}{note}.partial"
    try:
        partial.write_bytes(request)
        partial.replace(partial.with_suffix(SUFFIX))
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


class SpanFiles:
    """The destination where there is no collector. A written span is a delivered one."""

    def __init__(self, home: Path, losses: Losses) -> None:
        self._folder = home / _FOLDER
        self._losses = losses

    def put(self, parcel: Parcel, *, durable: bool) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._folder, parcel.request)
        except OSError as error:
            self._losses.add(parcel.spans, str(error))

    def wait(self, deadline: float) -> bool:
        return True

    def close(self) -> None:
        pass
