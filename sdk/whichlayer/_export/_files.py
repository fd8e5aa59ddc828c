"""Span files: each holds one OTLP request, and gets its final name only once it is whole."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_FOLDER = "spans"
_SUFFIX = ".otlp"


def home() -> Path:
    """The folder of the store and the span files. It may not exist yet."""
    return Path(os.environ.get("WHICHLAYER_HOME") or ".whichlayer").expanduser().absolute()


def spool_files(home: Path) -> list[Path]:
    """The finished span files, oldest first."""
    return sorted((home / _FOLDER).glob(f"*{_SUFFIX}"))


def read_spool_file(path: Path) -> Iterator[bytes]:
    """The serialised requests in a span file."""
    yield path.read_bytes()


@dataclass(frozen=True, slots=True)
class SpanFiles:
    home: Path

    def __call__(self, request: bytes) -> None:
        folder = self.home / _FOLDER
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{time.time_ns()}-{os.urandom(6).hex()}.partial"
        try:
            partial.write_bytes(request)
            partial.replace(partial.with_suffix(_SUFFIX))
        finally:
            partial.unlink(missing_ok=True)
