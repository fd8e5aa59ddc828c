"""A Dask scheduler and worker processes that know of no address but 127.0.0.1."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import orjson

# Dask serves HTTP even with no dashboard. Where that has no host, it looks its own up by way of
# a public address.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass(frozen=True)
class Loopback:
    address: str
    scheduler: "subprocess.Popen[bytes]"
    workers: "list[subprocess.Popen[bytes]]"


@contextmanager
def loopback_cluster(folder: Path, workers: int) -> Iterator[Loopback]:
    """The processes log to dask.log in the folder."""
    from distributed import Client

    found = folder / "scheduler.json"
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("wb"))

        def start(kind: str, *more: str) -> "subprocess.Popen[bytes]":
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *_LOOPBACK, *more]
            command += ["--scheduler-file", str(found)]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=log))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        own = "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)
        started = [start("worker", *own) for _ in range(workers)]
        while not (found.exists() and (text := found.read_bytes().strip()).endswith(b"\n}")):
            if scheduler.poll() is not None:
                raise RuntimeError((folder / "dask.log").read_text())
            time.sleep(0.05)
        address = orjson.loads(text)["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, 120)
        yield Loopback(address, scheduler, started)
