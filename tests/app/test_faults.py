"""The real collector and the real SDK, while the collector, its disk or its database fails."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from threading import Event

import httpx
import pytest

from collector.otlp_requests import request, span, trace_id
from servers import collector
from whichlayer_collector._otlp import decode_spans
from whichlayer_collector._store import Store

AGENT = """
import os, select, sys, time
import whichlayer as wl

wl.init(endpoint=sys.argv[1])

@wl.retriever
def search(query):
    return [{"id": "fees", "text": os.urandom(200).hex()}]

@wl.agent
def ask(question):
    search(question)
    return wl.trace_id()

ids = []
while not select.select([sys.stdin], [], [], 0.02)[0]:
    ids.append(ask("What is the fee?"))
deadline = time.monotonic() + 60
while not wl.flush():
    assert time.monotonic() < deadline, "not delivered"
    time.sleep(0.2)
print(*ids)
"""
PROTOBUF = {"content-type": "application/x-protobuf"}
SPANS = 20


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def trace(number):
    return request(*(span(number, n + 1, text=str(number**n)) for n in range(SPANS)))


def post(client, url, content):
    return client.post(f"{url}/v1/traces", content=content, headers=PROTOBUF).status_code


class Load:
    """The SDK in its own process, and a bare sender that notes each reply and never retries."""

    def __init__(self, url, store_url):
        self.url, self.store_url = url, store_url
        self.replies = {}

    def send(self, stop):
        with httpx.Client(timeout=60) as client:
            for number in count(1):
                try:
                    self.replies[number] = post(client, self.url, trace(number))
                except httpx.TransportError:
                    self.replies[number] = None
                if stop.wait(0.005 if self.replies[number] == 200 else 0.05):
                    return

    def until_accepted(self):
        before = list(self.replies.values()).count(200)
        until(lambda: list(self.replies.values()).count(200) >= before + 10)

    def until_both_are_stored(self):
        self.until_accepted()
        with Store.open(self.store_url) as store:
            until(lambda: store.counts()[1] > len(self.replies) + 1)

    def until_refused(self, reply):
        until(lambda: reply in list(self.replies.values()))
        until(lambda: any(Path(".whichlayer/outbox").rglob("*.otlp")))

    def stored(self):
        """Spans by trace, counted in what is really kept and not by the store's own counters."""
        with Store.open(self.store_url) as store:
            traces = [decode_spans(each) for each in store.export()]
            assert store.counts() == (sum(map(len, traces)), len(traces))
        assert all(len({one.span_id for one in spans}) == len(spans) for spans in traces)
        return {spans[0].trace_id: len(spans) for spans in traces}


@contextmanager
def nothing_lost_or_doubled(url, store_url):
    load, stop = Load(url, store_url), Event()
    command = [sys.executable, "-c", AGENT, url]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent,
        ThreadPoolExecutor(1) as pool,
    ):
        sending = pool.submit(load.send, stop)
        try:
            load.until_both_are_stored()
            yield load
            load.until_accepted()
            stop.set()
            from_the_sdk = agent.communicate(timeout=120)[0].decode().split()
        finally:
            stop.set()
            agent.kill()
    sending.result()
    assert agent.returncode == 0
    assert set(load.replies.values()) <= {200, 503, None}
    stored = load.stored()
    assert all(stored.get(trace_id(n)) == SPANS for n, said in load.replies.items() if said == 200)

    # A sender that got no reply cannot know whether its spans were stored, and sends them again.
    with httpx.Client() as client:
        for number, reply in load.replies.items():
            assert reply == 200 or post(client, url, trace(number)) == 200
    expected = dict.fromkeys(from_the_sdk, 2) | {trace_id(n): SPANS for n in load.replies}
    assert load.stored() == expected
    assert not any(Path(".whichlayer/outbox").rglob("*.otlp"))


def test_a_collector_that_is_killed_under_load_loses_nothing(store_url):
    env = {"WHICHLAYER_DB": store_url}
    with ExitStack() as running:
        first = running.enter_context(collector(env))
        with nothing_lost_or_doubled(first.url, store_url) as load:
            first.process.kill()
            first.process.wait()
            load.until_refused(None)
            running.enter_context(collector(env, port=httpx.URL(first.url).port))


@pytest.mark.skipif(sys.platform != "linux", reason="changes a running process's limits")
def test_a_collector_whose_disk_fills_refuses_spans_and_recovers_by_itself():
    store_url = "sqlite:///store.db"
    with (
        collector({"WHICHLAYER_DB": store_url}) as served,
        nothing_lost_or_doubled(served.url, store_url) as load,
    ):
        usual = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE)
        # Off a page's edge, so that a write is torn.
        room = min(Path("store.db-wal").stat().st_size, 500_000) + 50_001
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (room, usual[1]))
        load.until_refused(503)
        assert "cannot write to the store" in served.log.read_text()
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def cluster(repository):
    """Starts and stops a PostgreSQL server of this test's own."""
    script = repository / ".ci" / "postgres"
    if subprocess.run([script, "found"], capture_output=True).returncode:
        lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        lacking("PostgreSQL's server is not installed")
    # Not under tmp_path, which is closed to the user that the server runs as.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:

        def control(action):
            return subprocess.check_output([script, action, folder], text=True).strip()

        yield control
        control("stop")


def test_a_collector_outlives_a_crash_of_postgres_and_loses_nothing(cluster):
    store_url = cluster("start")
    # With this as the server's default, a commit of ours must still wait for the disk.
    store_url += "?options=-c%20synchronous_commit%3Doff"
    with (
        collector({"WHICHLAYER_DB": store_url}) as served,
        nothing_lost_or_doubled(served.url, store_url) as load,
    ):
        cluster("stop")
        load.until_refused(503)
        cluster("start")
        assert httpx.URL(store_url).password not in served.log.read_text()


def test_two_collectors_share_one_database(postgres_url):
    env = {"WHICHLAYER_DB": postgres_url.replace("postgresql://", "postgres://")}

    def send(url, order):
        with httpx.Client(timeout=60) as client:
            batches = (request(*(span(t, n) for t in order)) for n in order)
            return {post(client, url, batch) for batch in batches}

    up, down = range(1, 21), range(20, 0, -1)
    with collector(env) as one, collector(env) as two, ThreadPoolExecutor(4) as pool:
        replies = pool.map(send, [one.url, two.url] * 2, [up, down, down, up])
        assert list(replies) == [{200}] * 4
    assert Load(one.url, postgres_url).stored() == {trace_id(n): 20 for n in up}
