"""Judges' replies, kept so that no question is paid for twice."""

import hashlib
import json
import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from whichlayer._export import write_private

_log = logging.getLogger("whichlayer")


class CachedReply(BaseModel):
    text: str
    adjustments: tuple[str, ...] = ()


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Cache:
    """One file a reply, renamed into place, so that processes share it without a lock."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "judge-cache"
        self._asking: set[str] = set()
        self._changed = threading.Condition()
        self._warned = False

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        """Threads with one question go one by one, so the first pays and all get its reply."""
        with self._changed:
            self._changed.wait_for(lambda: key not in self._asking)
            self._asking.add(key)
        try:
            yield
        finally:
            with self._changed:
                self._asking.remove(key)
                self._changed.notify_all()

    def get(self, key: str) -> CachedReply | None:
        try:
            return CachedReply.model_validate_json(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, entry: CachedReply) -> None:
        path = self._path(key)
        draft = path.with_suffix(f".{secrets.token_hex(8)}.part")
        try:
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            path.parent.mkdir(0o700, exist_ok=True)
            # Replies quote users' data, and the store may be elsewhere and have left no such file.
            if not (ignore := self._folder / ".gitignore").exists():
                write_private(ignore, b"*\n")
            write_private(draft, entry.model_dump_json().encode())
            draft.replace(path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            if not self._warned:
                self._warned = True
                _log.warning("warning: judges' replies are not being cached: %s", error)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key[2:]}.json"
