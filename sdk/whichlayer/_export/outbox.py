"""The files of spans that wait for one account of a collector. All its processes share them."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from whichlayer._export.accounts import Account
from whichlayer._export.encoded import EncodedSpans, Losses
from whichlayer._export.encoding import count_spans
from whichlayer._export.files import make_folder, span_files, spans_in, write_whole
from whichlayer._export.permissions import owner_only

_RECOUNT_SECONDS = 2.0
# A small file takes a whole block of the disk.
_BLOCK = 4096


class Outbox:
    def __init__(self, account: Account, max_bytes: int) -> None:
        self.account = account
        self.folder = account.folder
        self._max_bytes = max_bytes
        self._bytes = 0
        self._recount_at = 0.0

    def put(self, batch: EncodedSpans) -> None:
        """Raises OSError where there is no room, or no right to write."""
        size = max(len(batch.request), _BLOCK)
        if (now := time.monotonic()) >= self._recount_at:
            self._bytes = sum(map(_size, self.files()))
            # However many files there are, counting them takes a small share of the time.
            self._recount_at = now + max(_RECOUNT_SECONDS, 100 * (time.monotonic() - now))
        if self._bytes + size > self._max_bytes:
            raise OSError(f"{self.folder} is at its limit, WHICHLAYER_OUTBOX_MB")
        make_folder(self.folder, self.account.home)
        write_whole(self.folder, batch.request, f"-{batch.spans}")
        self._bytes += size

    def files(self) -> list[Path]:
        """Oldest first."""
        return span_files(self.folder)

    def spans(self) -> int:
        return sum(map(spans_in, self.files()))

    def read(self, file: Path, losses: Losses) -> EncodedSpans | None:
        """None if the file is gone or damaged."""
        try:
            request = file.read_bytes()
        except FileNotFoundError:
            return None
        spans = count_spans(request) or 0
        if missing := max(spans_in(file) - spans, 0):
            losses.add(missing, f"{file} is damaged")
        if not spans:
            self.remove(file)
        return EncodedSpans(request, spans) if spans else None

    def remove(self, file: Path) -> None:
        self._bytes -= _size(file)
        file.unlink(missing_ok=True)

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether it is this process's turn to send, so that no two send the same file."""
        if sys.platform == "win32":
            yield True
            return
        import fcntl

        with open(self.folder / "lock", "ab", opener=owner_only) as file:
            ours = True
            try:
                # Unlike flock's, this lock is not inherited by a forked child.
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                # Any other error is a file system without locks.
                ours = not isinstance(error, BlockingIOError | PermissionError)
            yield ours


def _size(file: Path) -> int:
    with suppress(OSError):
        return max(file.stat().st_size, _BLOCK)
    return 0
