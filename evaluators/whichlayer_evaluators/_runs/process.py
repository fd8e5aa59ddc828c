"""The process that is making a run, and whether it is still there.

A killed process says nothing. So a live one renews its record every few seconds, and one that has
not done so for a while counts as gone. On its own machine that is known at once.
"""

import hashlib
import os
import socket
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from whichlayer_collector._store import RunRecord

# A writer may wait this long for the store's lock.
_SECONDS_UNTIL_GONE = 30


class RunProcess(BaseModel):
    model_config = ConfigDict(frozen=True)

    claim: str
    """Tells this attempt at the run from any other."""
    machine: str
    pid: int
    seen_at: float
    stopping: bool = False
    """Whether somebody has asked it to stop."""

    @classmethod
    def here(cls, claim: str) -> Self:
        return cls(claim=claim, machine=_machine(), pid=os.getpid(), seen_at=time.time())


def live_process(record: "RunRecord") -> RunProcess | None:
    if record.finished_at is not None or record.process is None:
        return None
    process = RunProcess.model_validate(record.process)
    if time.time() - process.seen_at > _SECONDS_UNTIL_GONE:
        return None
    return None if process.machine == _machine() and _has_ended(process.pid) else process


def _has_ended(pid: int) -> bool:
    # On Windows, signal 0 is Ctrl-C.
    if os.name != "posix":
        return False
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@cache
def _machine() -> str:
    """Alike for processes that see one another's ids. Containers may share only a host name."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts += (
            Path("/proc/sys/kernel/random/boot_id").read_text(),
            str(Path("/proc/self/ns/pid").readlink()),
        )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
