"""Span files: each holds one OTLP request, and gets its final name only once it is whole."""

import os
import time
from contextlib import suppress
from pathlib import Path

from whichlayer._export.encoded import EncodedSpans, Losses
from whichlayer._export.permissions import close_to_others, write_private

_HOME = ".whichlayer"
_FOLDER = "spans"
SUFFIX = ".otlp"


def home() -> Path:
    """The folder of the store and the span files. It may not exist yet."""
    return Path(os.environ.get("WHICHLAYER_HOME") or _HOME).expanduser().absolute()


def make_home(home: Path) -> None:
    """Create the folder, and keep it out of git, since traces hold what users asked."""
    home.mkdir(0o700, parents=True, exist_ok=True)
    ignore = home / ".gitignore"
    # A folder under another name may hold more than ours.
    if home.name == _HOME:
        close_to_others(home)
        if not ignore.exists():
            write_private(ignore, b"*\n")


def make_folder(folder: Path, home: Path) -> None:
    """Create a folder below the home, which may be the only one there that can be written."""
    with suppress(OSError):
        make_home(home)
    # One by one, since `parents=True` leaves those between open to others.
    for part in reversed([folder, *folder.parents][: len(folder.relative_to(home).parts)]):
        part.mkdir(0o700, parents=True, exist_ok=True)


def span_files(folder: Path) -> list[Path]:
    """The finished ones, oldest first."""
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []
    return [folder / name for name in sorted(names) if name.endswith(SUFFIX)]


def spans_in(file: Path) -> int:
    """How many a file of the outbox holds, by its name."""
    count = file.stem.rpartition("-")[2]
    return int(count) if count.isdecimal() else 0


def spool_files(home: Path) -> list[Path]:
    """The finished span files, oldest first."""
    return span_files(home / _FOLDER)


def write_whole(folder: Path, request: bytes, note: str = "") -> None:
    partial = folder / f"{time.time_ns()}-{os.urandom(6).hex()}{note}.partial"
    try:
        write_private(partial, request)
        partial.replace(partial.with_suffix(SUFFIX))
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


class SpanFiles:
    """The destination where there is no collector. A written span is a delivered one."""

    def __init__(self, home: Path, losses: Losses) -> None:
        self._home = home
        self._folder = home / _FOLDER
        self._losses = losses

    def put(self, batch: EncodedSpans, *, durable: bool) -> None:
        try:
            make_folder(self._folder, self._home)
            write_whole(self._folder, batch.request)
        except OSError as error:
            self._losses.add(batch.spans, str(error))

    def wait(self, deadline: float) -> bool:
        return True

    def move_to_files(self) -> None:
        pass

    def close(self) -> None:
        pass
