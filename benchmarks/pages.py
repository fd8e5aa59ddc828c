"""Each page on the demo's data and on a large store, in turns; and ingest beside a page's run.

    python benchmarks/pages.py [--spans N] [--trials N] [--postgres URL]

Exits with 1 if a page takes over 3 times as long on the large store, on its first visit or on later
ones, or if ingest falls below half its rate. With --postgres it makes two databases on that server,
and drops them.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx

from enlarged import enlarge, move_to_postgres
from scoring import scratch_database
from search import SPANS_A_TRACE, batch
from whichlayer_app._demo import CASES
from whichlayer_collector._store import Store
from whichlayer_evaluators import load_cases
from whichlayer_evaluators._runs import all_runs, find_run

COMMAND = [sys.executable, "-m", "whichlayer_app"]
STARTS = 5
TURNS = 3
MOST = 3
TRACES_A_BATCH = 50
LARGE_RUNS = ("demo-before", "demo-after", "stopped", "ungraded")
Times = dict[str, list[tuple[float, float]]]
"""For each page, the milliseconds of each visit to the demo's store and to the large one."""
TRAFFIC = """
import csv, whichlayer as wl
from whichlayer_app._demo import CASES, support
wl.init()
for number, case in enumerate(csv.DictReader(CASES.open(encoding="utf-8"))):
    with wl.step("request"):
        wl.tag(session=f"chat-{number // 4}")
        support(case["question"], scrub_ids=True)
        if number % 4 == 0:
            wl.feedback(number % 8 == 0, comment="About my payout.")
"""


def environment(home: Path, database: str | None = None) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("WHICHLAYER_", "OTEL_"))}
    return kept | {"WHICHLAYER_HOME": str(home)} | ({"WHICHLAYER_DB": database} if database else {})


def make_demo(home: Path) -> None:
    """The demo twice, two more runs, and the demo's questions as live conversations."""
    run = [*COMMAND, "run", "whichlayer_app._demo:support", "--cases"]
    marked = [{"question": c.question, "full_marks": "It helps"} for c in load_cases(CASES)]
    (home / "marked.json").write_text(json.dumps(marked))
    for command in (
        [*COMMAND, "demo"],
        [*COMMAND, "demo"],
        [*run, "demo.csv", "--name", "stopped"],
        [*run, "marked.json", "--name", "ungraded"],
        [sys.executable, "-c", TRAFFIC],
        [*COMMAND, "monitor", "--once"],
    ):
        subprocess.run(command, cwd=home, env=environment(home), check=True, capture_output=True)


def unfinish(home: Path) -> None:
    """As a run is left that was stopped at its last trial. A small one keeps no totals."""
    with closing(sqlite3.connect(home / "store.db")) as database, database:
        database.execute(
            "UPDATE runs SET finished_at = NULL,"
            " totals = iif(json_extract(totals, '$.trials') > 100, totals, NULL)"
            " WHERE name = 'stopped'"
        )


@contextmanager
def served(home: Path, database: str | None) -> Iterator[httpx.Client]:
    log = home / "log"
    with log.open("wb") as stderr:
        command = [*COMMAND, "serve", "--port", "0"]
        process = subprocess.Popen(
            command, cwd=home, env=environment(home, database), stderr=stderr
        )
    try:
        while not (url := re.search(r"(http://\S+)\s", log.read_text())):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        with httpx.Client(
            base_url=url[1], trust_env=False, timeout=300, follow_redirects=True
        ) as client:
            client.post("/review/name", data={"name": "benchmark"}).raise_for_status()
            yield client
    finally:
        process.terminate()
        process.wait()
        if said := log.read_text().partition("\n")[2]:
            print(said, file=sys.stderr)


def warm_up(client: httpx.Client, home: Path) -> None:
    """Loads the server's code and templates, with the first demo's runs, which are never timed."""
    with Store.open(f"sqlite:///{home}/store.db") as store:
        *_, run, base = all_runs(store)
        trial = next(run.trials())
    for address in (
        f"/runs/{run.id}?text=fee&cause=rewrite",
        f"/runs/{run.id}/trial?case={trial.case}",
        f"/compare?base={base.id}&new={run.id}",
        f"/review/queue?run={run.id}",
        f"/review/agreement?run={run.id}",
        f"/traces/{trial.trace_id}",
        f"/review/case?trace={trial.trace_id}",
        "/traces?text=qqq",
        "/monitor?last=1h",
    ):
        client.get(address).raise_for_status()


def addresses(home: Path) -> dict[str, str]:
    with Store.open(f"sqlite:///{home}/store.db") as store:
        base, run, stopped, ungraded = (find_run(store, name) for name in LARGE_RUNS)
        disliked = store.queue.newest("thumbs_down", 1)[0].trace_id
        failed = next(trial for trial in run.trials() if trial.cause)
    return {
        "runs": "/",
        "a run": f"/runs/{run.id}",
        "a run, by cause": f"/runs/{run.id}?cause={failed.cause}",
        "a run, by text": f"/runs/{run.id}?text=payout",
        "an unfinished run": f"/runs/{stopped.id}",
        "a trial": f"/runs/{run.id}/trial?case={failed.case}",
        "compare": f"/compare?base={base.id}&new={run.id}",
        "monitor": "/monitor",
        "monitor, 30 days": "/monitor?last=30d",
        "traces": "/traces",
        "traces, a common word": "/traces?text=the",
        "traces, a rare word": "/traces?text=bitcoin",
        "traces, a word in none": "/traces?text=zebra",
        "traces, two letters in none": "/traces?text=zq",
        "traces, by layer": "/traces?layer=rewrite",
        "traces, a layer in none": "/traces?layer=context",
        "traces, thumbs down": "/traces?thumb=down",
        "a trace": f"/traces/{failed.trace_id}",
        "a conversation": f"/traces/{disliked}/conversation",
        "review": "/review",
        "review, an item": f"/review/queue?run={run.id}",
        "review, agreement": f"/review/agreement?run={run.id}",
        "review, ungraded": f"/review/queue?run={ungraded.id}&only=ungraded",
        "review, thumbs down": "/review/queue?traces=thumbs_down&check=correctness",
        "review, a new case": f"/review/case?trace={disliked}",
        "review, cases": "/review/cases",
        "golden set": "/golden",
        "golden set, by text": "/golden?q=payout",
    }


def milliseconds(client: httpx.Client, address: str) -> float:
    began = time.perf_counter()
    client.get(address).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def report(first: Times, later: Times) -> list[str]:
    missed = []
    print(
        f"{'median, ms':<28}{'first: demo':>14}{'large':>8}{'':>7}{'later: demo':>14}{'large':>8}"
    )
    for label in first:
        medians = [
            [statistics.median(times) for times in zip(*visits[label], strict=True)]
            for visits in (first, later)
        ]
        cells = (f"{demo:14.1f}{big:8.1f}{big / demo:6.1f}x" for demo, big in medians)
        print(f"{label:<28}{''.join(cells)}", flush=True)
        if any(big > MOST * demo for demo, big in medians):
            missed.append(label)
    return missed


def ingest(client: httpx.Client, firsts: Iterator[int]) -> list[float]:
    """The seconds that each batch took to be acknowledged, over a few seconds of sending."""
    taken: list[float] = []
    while sum(taken) < 3:
        first = next(firsts)
        body = batch(range(first, first + TRACES_A_BATCH)).SerializeToString()
        headers = {"Content-Type": "application/x-protobuf"}
        began = time.perf_counter()
        client.post("/v1/traces", content=body, headers=headers).raise_for_status()
        taken.append(time.perf_counter() - began)
    return taken


def wait_for(client: httpx.Client, launch: str, pattern: str) -> None:
    deadline = time.monotonic() + 120
    while not re.search(pattern, text := client.get(launch).text):
        if time.monotonic() > deadline or "data-ended" in text:
            sys.exit(f"the run did not go as expected:\n{text}")
        time.sleep(0.3)


def time_ingest(client: httpx.Client) -> list[str]:
    firsts = itertools.count(0, TRACES_A_BATCH)
    [fingerprint] = re.findall(r'name="fingerprint" value="(\w+)"', client.get("/golden").text)
    taken: dict[str, list[float]] = {"alone": [], "beside a run": []}
    for _ in range(2):
        taken["alone"] += ingest(client, firsts)
        started = client.post("/golden/runs", data={"target": "demo", "fingerprint": fingerprint})
        launch = started.raise_for_status().url.path
        wait_for(client, launch, r"[1-9][\d,]* passed")
        taken["beside a run"] += ingest(client, firsts)
        if "data-ended" in client.get(launch).text:
            sys.exit("the run ended before the sending did. Raise --trials.")
        client.post(f"{launch}/stop").raise_for_status()
        wait_for(client, launch, "data-ended")
    rates = [TRACES_A_BATCH * SPANS_A_TRACE / statistics.mean(each) for each in taken.values()]
    for (label, seconds), rate in zip(taken.items(), rates, strict=True):
        print(f"ingest {label}: {rate:,.0f} spans a second, slowest reply {max(seconds):.2f} s")
    print(f"ingest keeps {rates[1] / rates[0]:.0%} of its rate")
    return ["ingest"] if rates[1] < rates[0] / 2 else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--postgres", help="a server's URL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        demo, big = Path(folder, "demo"), Path(folder, "large")
        demo.mkdir()
        make_demo(demo)
        enlarge(shutil.copytree(demo, big), options.spans, options.trials, LARGE_RUNS)
        urls: dict[Path, str | None] = dict.fromkeys([demo, big])
        for home in urls:
            unfinish(home)
            if options.postgres:
                urls[home] = url = stack.enter_context(scratch_database(options.postgres))
                move_to_postgres(home, url)
        first: Times = defaultdict(list)
        later: Times = defaultdict(list)
        for _ in range(STARTS):
            with served(demo, urls[demo]) as small, served(big, urls[big]) as large:
                warm_up(small, demo)
                warm_up(large, demo)
                for label, address in addresses(demo).items():
                    for visits in first, *[later] * TURNS:
                        times = milliseconds(small, address), milliseconds(large, address)
                        visits[label].append(times)
        with served(big, urls[big]) as large:
            print("The large store:", large.get("/api/stats").text)
            missed = report(first, later) + time_ingest(large)
    if missed:
        sys.exit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
