"""The real `whichlayer serve`, in a process of its own."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Collector:
    url: str
    process: subprocess.Popen
    log: Path
    """Its standard error."""


@contextmanager
def collector(env=None, port=0, arguments=()):
    """Serves the store of the current folder, unless `env` names another."""
    command = [sys.executable, "-m", "whichlayer_app", "serve", "--port", str(port), *arguments]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "stderr")
        with log.open("wb") as stderr:
            process = subprocess.Popen(command, env={**os.environ, **(env or {})}, stderr=stderr)
        try:
            yield Collector(_wait_for_url(process, log), process, log)
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _wait_for_url(process, log):
    deadline = time.monotonic() + 90
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"(http://[\d.]+:\d+)\s", log.read_text()):
            return found[1]
        time.sleep(0.05)
    raise RuntimeError(f"the collector did not start:\n{log.read_text()}")
