"""How scoring grows, compares with Ragas and DeepEval, and gains from cores and from a cluster.

    python benchmarks/scoring.py growth --source answers --trials 10000
    python benchmarks/scoring.py cores --source answers --trials 20000
    python benchmarks/scoring.py rivals --python path/to/their/bin/python --samples 500
    python benchmarks/scoring.py cluster --postgres postgresql://... --traces 20000 --workers 2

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
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from whichlayer_collector._store import Store
from whichlayer_evaluators._evaluation.finishing import finish_run
from whichlayer_evaluators._runs import find_run
from workload import contender, traffic
from workload.judge import instant_judge
from workload.loopback import loopback_cluster

CASES = 500


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    """That of the command and the processes that it started, as is `mib`."""
    mib: float
    command_mib: float

    def __str__(self) -> str:
        memory = f"{self.mib:.0f} MiB ({self.command_mib:.0f} in the command itself)"
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of CPU, {memory}"


def prepare(folder: Path, url: str, source: str, trials: int) -> list[str]:
    """Make the cases, and the answers or traces. Returns the options that name them."""
    cases = min(CASES, trials)
    traffic.write_cases(folder / "cases.jsonl", cases)
    if source == "traces":
        traffic.fill(url, trials, cases)
        return ["--traces", "store", "--cases", "cases.jsonl"]
    with (folder / "answers.jsonl").open("w") as file:
        for number, sample in enumerate(traffic.samples(trials, cases)):
            documents = [{"id": id, "text": text} for id, text in sample.passages.items()]
            row = {"id": f"c{sample.case}", "trial": number // cases, "answer": sample.reworded}
            print(json.dumps(row | {"documents": documents}), file=file)
    return ["--answers", "answers.jsonl", "--cases", "cases.jsonl"]


def score(folder: Path, url: str, trials: int, name: str, *options: str) -> Cost:
    """The whole command, from start to report. It must score every trial."""
    command = [sys.executable, "-P", "-m", "whichlayer_app", "score", "--name", name, *options]
    env = os.environ | {"WHICHLAYER_DB": url, "WHICHLAYER_HOME": str(folder)}
    peaks: dict[int, float] = {}
    before, started = os.times(), time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            _note_peaks(process.pid, peaks)
            time.sleep(0.1)
    wall, after = time.perf_counter() - started, os.times()
    if process.returncode:
        sys.exit(f"the command exited with {process.returncode}")
    with Store.open(url) as store:
        recall = find_run(store, name).summary.checks["recall"]
    if (scored := recall.passed + recall.failed) != trials:
        sys.exit(f"only {scored} of {trials} trials were scored")
    cpu = sum(after[2:4]) - sum(before[2:4])
    return Cost(wall, cpu, sum(peaks.values()), peaks[process.pid])


def _note_peaks(pid: int, peaks: dict[int, float]) -> None:
    """The most that a process and each of its children has had resident, in MiB."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                _note_peaks(int(child), peaks)


def _cpu_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _are_equal(url: str, one: str, other: str) -> bool:
    with Store.open(url) as store:
        first, second = find_run(store, one), find_run(store, other)
        pairs = zip(first.trials(), second.trials(), strict=True)
        equal = first.summary == second.summary and all(a == b for a, b in pairs)
    print("the results are equal" if equal else "THE RESULTS DIFFER")
    return equal


def growth(folder: Path, source: str, trials: int, processes: int) -> bool:
    """Both sizes get the same processes, since each takes memory of its own."""
    costs = []
    for count in trials, 10 * trials:
        url = f"sqlite:///{(file := folder / f'{count}.db')}"
        options = *prepare(folder, url, source, count), "--processes", str(processes)
        costs.append(cost := score(folder, url, count, "growth", *options))
        disk = file.stat().st_size / count
        print(f"{count:>9,} {source}: {cost}, {disk:,.0f} bytes each on disk", flush=True)
    cpu, memory = costs[1].cpu / costs[0].cpu, costs[1].mib / costs[0].mib
    print(f"CPU {cpu:.1f} times (at most 12), memory {memory:.2f} times (at most 1.5)")
    return cpu <= 12 and memory <= 1.5


def cores(folder: Path, source: str, trials: int) -> bool:
    url = f"sqlite:///{folder / 'store.db'}"
    options = prepare(folder, url, source, trials)
    alone = score(folder, url, trials, "alone", *options, "--processes", "1")
    spread = score(folder, url, trials, "spread", *options)
    print(f"one process: {alone}\nby default: {spread}")
    print(f"speed-up {alone.wall / spread.wall:.2f} on {os.cpu_count()} cores")
    return _are_equal(url, "alone", "spread") and spread.wall < alone.wall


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
    walls = {}
    for tool in contender.TOOLS:
        interpreter = sys.executable if "whichlayer" in tool else str(python.absolute())
        with instant_judge() as judge:
            command = [interpreter, "-P", contender.__file__, tool, str(file), judge.url]
            done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, check=True)
        result = json.loads(done.stdout.splitlines()[-1])
        walls[tool] = result["wall"]
        print(
            f"  {tool} {result['version']}: a sample takes {1000 * walls[tool] / samples:.2f} ms,"
            f" {1000 * result['cpu'] / samples:.2f} ms of CPU in its main process and"
            f" {judge.calls / len(rows):.0f} judge calls;"
            f" means {', '.join(f'{mean:.2f}' for mean in result['means'])}",
            flush=True,
        )
    quicker = min(walls.pop("ragas"), walls.pop("deepeval"))
    for tool, wall in walls.items():
        print(f"  {tool}: {quicker / wall:.1f} times as fast as the quicker of them (at least 20)")
    return bool(quicker >= 20 * max(walls.values()))


def cluster(folder: Path, postgres: str, traces: int, workers: int) -> bool:
    """PostgreSQL's CPU, and what the workers took to start, are left out of the whole."""
    with scratch_database(postgres) as url:
        options = prepare(folder, url, "traces", traces)
        alone = score(folder, url, traces, "alone", *options, "--processes", "1")
        with loopback_cluster(folder, workers) as dask:
            pids = [process.pid for process in (dask.scheduler, *dask.workers)]
            before = sum(map(_cpu_of, pids))
            spread = score(folder, url, traces, "spread", *options, "--cluster", dask.address)
            whole = spread.cpu + sum(map(_cpu_of, pids)) - before
        equal = _are_equal(url, "alone", "spread")
        with Store.open(url) as store:
            # The first pass also loads libraries.
            finish_run(find_run(store, "alone"))
            began = time.process_time()
            finish_run(find_run(store, "spread"))
            totalling = time.process_time() - began
    print(f"one process: {alone}\n{workers} workers: {spread.wall:.1f} s, {whole:.1f} s of CPU")
    print(f"speed-up {alone.wall / spread.wall:.2f} on {os.cpu_count()} cores")
    print(f"the command takes {spread.cpu:.1f} s, {spread.cpu / whole:.1%} of it (at most 10%)")
    print(f"totalling, which one worker does, takes {totalling:.1f} s, {totalling / whole:.1%}")
    return equal and spread.cpu <= whole / 10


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
    part = parts.add_parser("growth", help="score some trials, then ten times as many")
    part.add_argument("--source", choices=["answers", "traces"], default="answers")
    part.add_argument("--trials", type=int, default=10_000, help="the smaller number")
    part.add_argument("--processes", type=int, default=2)
    part.set_defaults(measure=growth)
    part = parts.add_parser("cores", help="one process, then as many as score chooses")
    part.add_argument("--source", choices=["answers", "traces"], default="answers")
    part.add_argument("--trials", type=int, default=20_000)
    part.set_defaults(measure=cores)
    part = parts.add_parser("rivals", help="faithfulness, recall and precision, by three tools")
    part.add_argument("--python", type=Path, required=True, help="has Ragas and DeepEval")
    part.add_argument("--samples", type=int, default=500)
    part.set_defaults(measure=rivals)
    part = parts.add_parser("cluster", help="one process, then Dask workers on 127.0.0.1")
    part.add_argument("--postgres", required=True, help="a server's URL")
    part.add_argument("--traces", type=int, default=20_000)
    part.add_argument("--workers", type=int, default=2)
    part.set_defaults(measure=cluster)
    given = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if given.pop("measure")(Path(folder), **given) else 1)


if __name__ == "__main__":
    main()
