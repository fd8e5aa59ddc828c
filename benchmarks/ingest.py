"""Durable ingest of `whichlayer serve`, beside `mlflow server` on the same load in the same run.

    python benchmarks/ingest.py --mlflow path/to/bin/mlflow

The load is that of otlp_load.py. Install MLflow in an environment of its own.
Both servers keep SQLite files in a temporary folder. Needs Linux, for /proc. Exits with 1 if a
target is missed.
"""

import argparse
import os
import signal
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from otlp_load import Batches, make_batches, send

ROUNDS = 4
# MLflow at its leanest: no job runner, and no call to the outside.
MLFLOW_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


@dataclass
class Server:
    url: str
    process: subprocess.Popen[bytes]
    database: Path
    headers: dict[str, str] = field(default_factory=dict)
    acknowledged: int = 0

    def rate(self, batches: Batches) -> float:
        """Acknowledged spans a second, from one sender."""
        sent = send(f"{self.url}/v1/traces", batches, self.headers, most_seconds=600)
        if sent.acknowledged != sent.spans:
            sys.exit(f"{self.url} did not take every span: {sent}")
        self.acknowledged += sent.spans
        return sent.spans_a_second

    def peak_mib(self) -> float:
        """The most that was resident, summed over the server's processes."""
        kib = 0
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError, IndexError):
                if os.getpgid(int(status.parent.name)) == self.process.pid:
                    kib += int(status.read_text().split("VmHWM:")[1].split()[0])
        return kib / 1024

    def ask(self, query: str) -> int:
        with closing(sqlite3.connect(self.database, timeout=30)) as connection:
            return int(connection.execute(query).fetchone()[0])

    def disk(self) -> int:
        """Pages in use, counting those that are still in a write-ahead log."""
        return self.ask("PRAGMA page_count") * self.ask("PRAGMA page_size")

    def wait_for_summaries(self) -> None:
        """So that they count toward our disk, and take no CPU from the other server's turn."""
        while self.ask("SELECT count(*) FROM traces WHERE stale = 1"):
            time.sleep(0.2)

    def kill_and_count(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        stored = self.ask("SELECT count(*) FROM spans")
        if stored != self.acknowledged:
            sys.exit(f"{self.url} acknowledged {self.acknowledged} spans, and kept {stored}")


@contextmanager
def started(command: list[str], settings: dict[str, str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ours_or_theirs = ("WHICHLAYER_", "MLFLOW_", "OTEL_")
    env = {key: value for key, value in os.environ.items() if not key.startswith(ours_or_theirs)}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=folder,
            env=env | settings,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 180
            while not answers(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not start:\n{Path(log.name).read_text()}")
                time.sleep(0.5)
            yield Server(url, process, Path(folder, "store.db"))
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def answers(url: str) -> bool:
    try:
        httpx.get(f"{url}/health", trust_env=False)
    except httpx.TransportError:
        return False
    return True


@contextmanager
def whichlayer() -> Iterator[Server]:
    command = [sys.executable, "-m", "whichlayer_app", "serve"]
    with started(command, {"WHICHLAYER_DB": "sqlite:///store.db"}) as server:
        yield server


@contextmanager
def mlflow(executable: Path) -> Iterator[Server]:
    command = [str(executable.absolute()), "server", "--workers", "1"]
    command += ["--backend-store-uri", "sqlite:///store.db"]
    with started(command, MLFLOW_SETTINGS) as server:
        server.headers = {"x-mlflow-experiment-id": "0"}
        yield server


def report(name: str, figures: str, ratio: float, target: float, *, at_most: bool = False) -> bool:
    met = ratio <= target if at_most else ratio >= target
    wanted = f"{'at most' if at_most else 'at least'} {target:.2f}"
    print(f"{name:24}{figures:30}{ratio:6.2f}  {wanted:16}{'met' if met else 'MISSED'}", flush=True)
    return met


def compare(executable: Path, spans: int) -> list[bool]:
    """The servers take turns on the same bytes, so that a noisy moment falls on both."""
    met = []
    with whichlayer() as ours, mlflow(executable) as theirs:
        both = ours, theirs
        empty = [server.disk() for server in both]
        warm_up = make_batches(512, 512, 0)
        for server in both:
            server.rate(warm_up)
        print(f"{'':24}{'whichlayer, MLflow':31}ratio")
        for batch, count, target in (512, spans, 30), (8, spans // 8, 12):
            batches = make_batches(count, batch, batch)
            our_rates, their_rates = [], []
            for turn in range(min(ROUNDS, len(batches))):
                ours.wait_for_summaries()
                our_rates.append(ours.rate(batches[turn::ROUNDS]))
                ours.wait_for_summaries()
                their_rates.append(theirs.rate(batches[turn::ROUNDS]))
            a, b = statistics.harmonic_mean(our_rates), statistics.harmonic_mean(their_rates)
            met.append(report(f"spans/s, {batch} a batch", f"{a:.0f}, {b:.0f}", a / b, target))
        a, b = ours.peak_mib(), theirs.peak_mib()
        met.append(report("peak memory, MiB", f"{a:.0f}, {b:.0f}", a / b, 1 / 3, at_most=True))
        for server in both:
            server.kill_and_count()
        a, b = ((s.disk() - size) / s.acknowledged for s, size in zip(both, empty, strict=True))
        met.append(report("disk, bytes a span", f"{a:.0f}, {b:.0f}", a / b, 1 / 3, at_most=True))
    return met


def with_new_ids(batches: Batches) -> Batches:
    """The same text under new random trace ids, which is far quicker than making more text."""
    renamed = []
    for count, body in batches:
        request = ExportTraceServiceRequest.FromString(body)
        ids: dict[bytes, bytes] = {}
        for span in request.resource_spans[0].scope_spans[0].spans:
            span.trace_id = ids.setdefault(span.trace_id, os.urandom(16))
        renamed.append((count, request.SerializeToString()))
    return renamed


def scale(spans: int) -> bool:
    """A store with all the spans and one with a tenth take turns. The other is paused meanwhile."""
    steps = 100
    template = make_batches(-(-spans // steps // 512) * 512, 512, 1)

    def turn(server: Server, batches: Batches) -> float:
        renamed = with_new_ids(batches)
        server.process.send_signal(signal.SIGCONT)
        rate = server.rate(renamed)
        server.process.send_signal(signal.SIGSTOP)
        return rate

    with whichlayer() as large, whichlayer() as small:
        for server, count in (large, steps - 2), (small, steps // 10 - 2):
            for _ in range(count):
                turn(server, template)
        rates = [[turn(s, template[i % 4 :: 4]) for s in (large, small)] for i in range(16)]
        memory = large.peak_mib()
        for server in large, small:
            server.kill_and_count()
    late, early = map(statistics.harmonic_mean, zip(*rates, strict=True))
    sizes = f"{large.acknowledged:,} spans, and at {small.acknowledged:,}"
    print(f"At {sizes} (peak memory {memory:.0f} MiB):")
    return report("spans/s, 512 a batch", f"{late:.0f}, {early:.0f}", late / early, 0.8)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--mlflow", type=Path, help="its executable; without it, no comparison")
    parser.add_argument("--spans", type=int, default=20_480, help="for the comparison")
    parser.add_argument("--scale", type=int, default=1_000_000, help="spans in one store, or 0")
    arguments = parser.parse_args()
    if arguments.mlflow and not arguments.mlflow.is_file():
        parser.error(f"there is no file {arguments.mlflow}")
    if arguments.spans < 512 or not (arguments.mlflow or arguments.scale > 0):
        parser.error("nothing to measure: give --mlflow with at least 512 --spans, or --scale")
    met = compare(arguments.mlflow, arguments.spans) if arguments.mlflow else []
    if arguments.scale > 0:
        met.append(scale(arguments.scale))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
