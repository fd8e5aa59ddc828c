"""How scoring grows with the traces, compares with Ragas and DeepEval, and gains from a cluster.

    python benchmarks/scoring.py growth --traces 10000
    python benchmarks/scoring.py rivals --python path/to/their/bin/python --samples 500
    python benchmarks/scoring.py cluster --postgres postgresql://... --traces 5000 --workers 2

For `rivals`, make an environment with: pip install ragas deepeval 'langchain-community<0.4.2'.
`cluster` makes a database on the server, and drops it. Needs Linux. Exits with 1 if a target is
missed.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from whichlayer_collector._store import Store
from whichlayer_evaluators._runs import find_run
from workload import contender, traffic
from workload.judge import instant_judge
from workload.loopback import loopback_cluster

CASES = 500
# Linux counts a parent's memory toward its child's peak in getrusage, but not in VmHWM.
MEASURED = """
import atexit, pathlib
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: pathlib.Path("status").write_text(status.read_text()))
from whichlayer_app._cli import main
main()
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mib: float


def score(folder: Path, url: str, traces: int, name: str, *more: str) -> Cost:
    """The whole command, from start to report. It must score every trace."""
    traffic.write_cases(folder / "cases.jsonl", min(CASES, traces))
    command = [sys.executable, "-c", MEASURED, "score", "--traces", "store"]
    command += ["--cases", "cases.jsonl", "--name", name, *more]
    env = os.environ | {"WHICHLAYER_DB": url, "WHICHLAYER_HOME": str(folder)}
    before, started = os.times(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - started, os.times()
    with Store.open(url) as store:
        recall = find_run(store, name).summary.checks["recall"]
    if (scored := recall.passed + recall.failed) != traces:
        sys.exit(f"only {scored} of {traces} traces were scored")
    kib = int((folder / "status").read_text().split("VmHWM:")[1].split()[0])
    return Cost(wall, sum(after[2:4]) - sum(before[2:4]), kib / 1024)


def growth(folder: Path, traces: int) -> bool:
    costs = []
    for count in traces, 10 * traces:
        file = folder / f"{count}.db"
        traffic.fill(f"sqlite:///{file}", count, min(CASES, count))
        costs.append(cost := score(folder, f"sqlite:///{file}", count, "growth"))
        disk = file.stat().st_size / count
        print(
            f"{count:>9,} traces: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s,"
            f" {cost.mib:.0f} MiB, {disk:,.0f} bytes a scored trace on disk",
            flush=True,
        )
    cpu, memory = costs[1].cpu / costs[0].cpu, costs[1].mib / costs[0].mib
    print(f"CPU {cpu:.1f} times (at most 12), memory {memory:.2f} times (at most 2)")
    return cpu <= 12 and memory <= 2


def rivals(folder: Path, python: Path, samples: int) -> bool:
    """Our time depends on the wording, so both kinds of answer must meet the target."""
    count = samples + contender.WARM_UP
    made = list(traffic.samples(count, count))
    kinds = {"reworded": [replace(s, answer=s.reworded) for s in made], "quoted": made}
    reached = []
    for kind, rows in kinds.items():
        print(f"Answers {kind}:", flush=True)
        reached.append(_race(folder / kind, python, rows))
    return all(reached)


def _race(folder: Path, python: Path, rows: list[traffic.Sample]) -> bool:
    """The judge is in this process, so its CPU counts against nobody."""
    folder.mkdir()
    file, samples = folder / "samples.json", len(rows) - contender.WARM_UP
    file.write_text(json.dumps([asdict(row) for row in rows]))
    # No key, proxy or login of the user's reaches them.
    env = {"PATH": os.defpath, "HOME": str(folder)}
    cpu = {}
    for tool in contender.TOOLS:
        interpreter = sys.executable if "whichlayer" in tool else str(python.absolute())
        with instant_judge() as judge:
            command = [interpreter, "-P", contender.__file__, tool, str(file), judge.url]
            done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, check=True)
        result = json.loads(done.stdout.splitlines()[-1])
        cpu[tool] = result["cpu"]
        print(
            f"  {tool} {result['version']}: a sample takes {1000 * cpu[tool] / samples:.2f} ms"
            f" of CPU ({cpu[tool] / cpu['whichlayer']:.1f} times ours),"
            f" {1000 * result['wall'] / samples:.2f} ms and {judge.calls / len(rows):.0f} judge"
            f" calls; means {', '.join(f'{mean:.2f}' for mean in result['means'])}",
            flush=True,
        )
    return bool(min(cpu["ragas"], cpu["deepeval"]) >= 10 * cpu["whichlayer"])


def cluster(folder: Path, postgres: str, traces: int, workers: int) -> bool:
    with scratch_database(postgres) as url:
        traffic.fill(url, traces, min(CASES, traces))
        alone = score(folder, url, traces, "alone")
        with loopback_cluster(folder, workers) as dask:
            spread = score(folder, url, traces, "spread", "--cluster", dask.address)
        with Store.open(url) as store:
            one, other = find_run(store, "alone"), find_run(store, "spread")
            pairs = zip(one.trials(), other.trials(), strict=True)
            equal = one.summary == other.summary and all(a == b for a, b in pairs)
    for name, cost in ("one process", alone), (f"{workers} workers", spread):
        print(f"{name}: {cost.wall:.1f} s, and {cost.cpu:.1f} s of CPU in the command itself")
    print(f"speed-up {alone.wall / spread.wall:.2f} on {os.cpu_count()} cores")
    print(f"the command's own CPU limits it to {alone.cpu / spread.cpu:.1f} with any number")
    print("the results are equal" if equal else "THE RESULTS DIFFER")
    return equal


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    import psycopg
    from sqlalchemy import make_url

    name = f"whichlayer_benchmark_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("growth", help="score some traces, then ten times as many")
    part.add_argument("--traces", type=int, default=10_000, help="the smaller number")
    part.set_defaults(measure=growth)
    part = parts.add_parser("rivals", help="faithfulness, recall and precision, by three tools")
    part.add_argument("--python", type=Path, required=True, help="has Ragas and DeepEval")
    part.add_argument("--samples", type=int, default=500)
    part.set_defaults(measure=rivals)
    part = parts.add_parser("cluster", help="one process, then Dask workers on 127.0.0.1")
    part.add_argument("--postgres", required=True, help="a server's URL")
    part.add_argument("--traces", type=int, default=5000)
    part.add_argument("--workers", type=int, default=2)
    part.set_defaults(measure=cluster)
    given = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if given.pop("measure")(Path(folder), **given) else 1)


if __name__ == "__main__":
    main()
