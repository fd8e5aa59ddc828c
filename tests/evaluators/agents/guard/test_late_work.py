"""What a trial set going never writes, however late. The host program's own work does."""

import asyncio
import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import Empty, Queue

import pytest
from langchain_core.tools import tool

from guarded import shop, with_processes
from guarded.shop import ledger
from whichlayer_evaluators import evaluate

CASES = [{"id": "a", "question": "Refund?", "must_include": "Soon"}]
FORK = multiprocessing.get_context("fork")

# From Python 3.12, forking beside other threads is warned of.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def evaluated(start):
    def agent(question):
        start()
        return "Soon."

    Path("whichlayer.toml").write_text('[stubs]\nsend_refund = "queued"')
    [trial] = evaluate(agent, CASES, concurrency=2).trials()
    assert trial.error is None


class Late:
    """A refund that waits for the evaluation to end."""

    def __init__(self, refund=with_processes.send_refund):
        self._refund, self._over, self._outcome = refund, threading.Event(), Future()

    def __call__(self, *_):
        self._over.wait(20)
        self._outcome.set_result(self._refund("A1"))

    def outcome(self):
        self._over.set()
        return self._outcome.result(20)


def in_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    return thread


@pytest.mark.parametrize("framework", [False, True])
@pytest.mark.parametrize(
    "start",
    [
        in_a_thread,
        lambda late: threading.Timer(0, late).start(),
        lambda late: in_a_thread(lambda: in_a_thread(late)),
        lambda late: ThreadPoolExecutor(1).submit(late),
    ],
)
def test_a_thread_that_a_trial_started_gets_the_stub(start, framework):
    late = Late(tool(shop.send_refund).invoke) if framework else Late()
    evaluated(lambda: start(late))
    assert (late.outcome(), ledger()) == ("queued", [])
    assert with_processes.refund("A2") == "sent"


@pytest.fixture(params=["executor", "ThreadPool", "event loop", "queue"])
def pool(request):
    """Gives what hands a function to the host's pool. Most start their worker on first use."""
    with ExitStack() as stack:
        made = []

        def once(make):
            return made[0] if made else made.append(make()) or made[0]

        def new_loop():
            loop = asyncio.new_event_loop()
            stack.callback(loop.close)
            stack.callback(in_a_thread(loop.run_forever).join)
            stack.callback(loop.call_soon_threadsafe, loop.stop)
            return loop

        if request.param == "executor":
            yield stack.enter_context(ThreadPoolExecutor(1)).submit
        elif request.param == "ThreadPool":
            yield lambda job: once(lambda: stack.enter_context(ThreadPool(1))).apply_async(job)
        elif request.param == "event loop":
            yield lambda job: once(new_loop).call_soon_threadsafe(job)
        else:
            jobs = Queue()
            stack.callback(in_a_thread(lambda: [job() for job in iter(jobs.get, None)]).join)
            stack.callback(jobs.put, None)
            yield jobs.put


def test_a_pool_tells_a_trials_late_job_from_the_hosts(pool):
    refund = tool(shop.send_refund).invoke
    late, hosts = Late(refund), Late(refund)
    evaluated(lambda: pool(late))
    pool(hosts)
    assert (late.outcome(), hosts.outcome(), ledger()) == ("queued", "sent", ["REFUND"])


def test_a_callback_that_a_trial_put_on_the_hosts_future_gets_the_stub():
    future, outcomes = Future(), []
    evaluated(lambda: future.add_done_callback(lambda _: outcomes.append(with_processes.refund(1))))
    future.set_result(None)
    assert (outcomes, ledger()) == (["queued"], [])


def test_a_job_that_an_async_trial_left_on_the_loops_executor_gets_the_stub():
    late = Late()

    async def agent(question):
        await asyncio.to_thread(int)
        asyncio.get_running_loop().run_in_executor(None, late)
        return "Soon."

    Path("whichlayer.toml").write_text('[stubs]\nsend_refund = "queued"')
    evaluate(agent, CASES)
    assert (late.outcome(), ledger()) == ("queued", [])


def test_a_connection_that_a_trial_gave_back_does_not_stop_the_hosts_thread():
    connections = Queue()

    def borrow():
        with suppress(Empty):
            connections.get_nowait()
        connections.put(object())

    evaluated(borrow)
    in_a_thread(lambda: (connections.get(), with_processes.refund("A1"))).join()
    assert ledger() == ["REFUND"]


def refund_once_over():
    while not Path("over").exists():
        time.sleep(0.01)
    return with_processes.refund("A1")


@pytest.mark.parametrize("is_older", [True, False])
def test_a_process_pool_tells_a_trials_late_job_from_the_hosts(is_older):
    jobs = []
    # A fork, since this module cannot be imported by its name.
    with ProcessPoolExecutor(1, FORK) as pool:
        if is_older:
            pool.submit(int).result()
        try:
            evaluated(lambda: jobs.append(pool.submit(refund_once_over)))
        finally:
            Path("over").touch()
        assert (jobs[0].result(20), ledger()) == ("queued", [])
        assert pool.submit(with_processes.refund, "A2").result(20) == "sent"


@pytest.mark.parametrize("how", ["subprocess", "spawn"])
def test_a_process_that_late_work_starts_does_not_write(how):
    def start(order):
        if how == "subprocess":
            code = "from guarded.with_processes import refund; refund('A1')"
            done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
            return "send_refund is declared to write" in done.stderr
        child = multiprocessing.get_context(how).Process(target=with_processes.refund, args=[order])
        child.start(), child.join()
        return child.exitcode == 0

    late = Late(start)
    evaluated(lambda: in_a_thread(late))
    assert (late.outcome(), ledger()) == (True, [])


def test_late_work_does_not_write_in_a_later_run_that_allows_writes():
    late = Late()
    evaluated(lambda: in_a_thread(late))
    [trial] = evaluate(lambda question: late.outcome(), CASES, allow_writes=True).trials()
    assert (trial.answer, ledger()) == ("queued", [])
