"""Span files: each holds one OTLP request, and gets its final name only once it is whole."""

import os
import time
from contextlib import suppress
from pathlib import Path

from whichlayer._export._parcel import Losses, Parcel

_HOME = ".whichlayer"
_FOLDER = "spans"
SUFFIX = ".otlp"


def home() -> Path:
    """The folder of the store and the span files. It may not exist yet."""
    return Path(os.environ.get("WHICHLAYER_HOME") or _HOME).expanduser().absolute()


def make_home(home: Path) -> None:
    """Create the folder, and keep it out of git, since traces hold what users asked."""
    home.mkdir(parents=True, exist_ok=True)
    ignore = home / ".gitignore"
    # A folder under another name may hold more than ours.
    if home.name == _HOME and not ignore.exists():
        ignore.write_text("*\n")


def make_folder(folder: Path, home: Path, mode: int = 0o777) -> None:
    """Create a folder below the home, which may be the only one there that can be written."""
    with suppress(OSError):
        make_home(home)
    folder.mkdir(mode, parents=True, exist_ok=True)


def spool_files(home: Path) -> list[Path]:
    """The finished span files, oldest first."""
    return sorted((home / _FOLDER).glob(f"*{SUFFIX}"))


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
        self._home = home
        self._folder = home / _FOLDER
        self._losses = losses

    def put(self, parcel: Parcel, *, durable: bool) -> None:
        try:
            make_folder(self._folder, self._home)
            write_whole(self._folder, parcel.request)
        except OSError as error:
            self._losses.add(parcel.spans, str(error))

    def wait(self, deadline: float) -> bool:
        return True

    def close(self) -> None:
        pass
