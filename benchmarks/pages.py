"""Each page on the demo's data and on a large store, in turns; and ingest beside a page's run.

    python benchmarks/pages.py [--spans N] [--trials N]

Exits with 1 if a page takes over 3 times as long on the large store, on its first visit or on later
ones, or if ingest falls below half its rate.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from enlarged import enlarge
from search import SPANS_A_TRACE, batch
from whichlayer_collector._store import Store
from whichlayer_evaluators._runs import find_run

COMMAND = [sys.executable, "-m", "whichlayer_app"]
TURNS = 9
MOST = 3
TRACES_A_BATCH = 50


def environment(home: Path) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("WHICHLAYER_", "OTEL_"))}
    return kept | {"WHICHLAYER_HOME": str(home)}


@contextmanager
def served(home: Path) -> Iterator[httpx.Client]:
    log = home / "log"
    with log.open("wb") as stderr:
        command = [*COMMAND, "serve", "--port", "0"]
        process = subprocess.Popen(command, cwd=home, env=environment(home), stderr=stderr)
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


def addresses(home: Path) -> dict[str, str]:
    with Store.open(f"sqlite:///{home}/store.db") as store:
        base, run = (find_run(store, name) for name in ("demo-before", "demo-after"))
        failed = next(trial for trial in run.trials() if trial.cause)
    return {
        "runs": "/",
        "a run": f"/runs/{run.id}",
        "a run, by cause": f"/runs/{run.id}?cause={failed.cause}",
        "a run, by text": f"/runs/{run.id}?text=payout",
        "a trial": f"/runs/{run.id}/trial?case={failed.case}",
        "compare": f"/compare?base={base.id}&new={run.id}",
        "traces": "/traces",
        "traces, a common word": "/traces?text=the",
        "traces, a rare word": "/traces?text=bitcoin",
        "traces, a word in none": "/traces?text=zebra",
        "traces, two letters in none": "/traces?text=zq",
        "a trace": f"/traces/{failed.trace_id}",
        "review": "/review",
        "review, an item": f"/review/queue?run={run.id}",
        "review, agreement": f"/review/agreement?run={run.id}",
        "golden set": "/golden",
        "golden set, by text": "/golden?q=payout",
    }


def milliseconds(client: httpx.Client, address: str) -> float:
    began = time.perf_counter()
    client.get(address).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def time_pages(small: httpx.Client, large: httpx.Client, pages: dict[str, str]) -> list[str]:
    missed = []
    print(f"{'ms':<28}{'median: demo':>14}{'large':>8}{'':>7}{'first: demo':>14}{'large':>8}")
    for label, address in pages.items():
        try:
            first, *later = [
                (milliseconds(small, address), milliseconds(large, address))
                for _ in range(1 + TURNS)
            ]
        except httpx.HTTPStatusError as error:
            print(f"{label:<28}answered {error.response.status_code}", flush=True)
            missed.append(label)
            continue
        usual = [statistics.median(times) for times in zip(*later, strict=True)]
        cells = (f"{demo:14.1f}{big:8.1f}{big / demo:6.1f}x" for demo, big in (usual, first))
        print(f"{label:<28}{''.join(cells)}", flush=True)
        if usual[1] > MOST * usual[0]:
            missed.append(label)
        elif first[1] > MOST * max(first[0], usual[0]):
            missed.append(f"{label} (first visit)")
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
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        demo, big = Path(folder, "demo"), Path(folder, "large")
        made = [*COMMAND, "demo"]
        subprocess.run(made, cwd=folder, env=environment(demo), check=True, capture_output=True)
        enlarge(shutil.copytree(demo, big), options.spans, options.trials)
        with served(demo) as small, served(big) as large:
            print("The large store:", large.get("/api/stats").text)
            missed = time_pages(small, large, addresses(demo)) + time_ingest(large)
    if missed:
        sys.exit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
