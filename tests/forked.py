"""The real command in a process of its own, without the seconds that its imports take."""

import os
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from signal import SIGKILL
from subprocess import CompletedProcess

from docs.forks import forks
from docs.terminal import until

at_the_end = ExitStack()


@cache
def shared_forks():
    return at_the_end.enter_context(forks())


def whichlayer(*arguments):
    line = [str(Path(sys.executable).with_name("whichlayer")), *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        streams = Path(folder, "out"), Path(folder, "err")
        for each in streams:
            each.touch()
        pid, codes = shared_forks().start(line, dict(os.environ), *streams), [None]

        def has_ended():
            codes[0] = shared_forks().poll(pid)
            return codes[0] is not None

        try:
            until(has_ended, " ".join(line))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(pid, SIGKILL)
        return CompletedProcess(line, codes[0], *(each.read_text("utf-8") for each in streams))
