import contextvars
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import pytest
from opentelemetry.trace import get_current_span

import whichlayer as wl
from replaying import CASES, corrected, recorded, replayed
from traces import tool, trace
from whichlayer._providers import trial_provider
from whichlayer_evaluators import InputError
from whichlayer_evaluators._agents.replay import Correction, Replayer, ReplayRequest
from whichlayer_evaluators._agents.runner import unsafe_tools
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._settings import Settings

ANSWER = "The fee is 2%."


@pytest.fixture(params=[False, None], ids=["declared to write", "undeclared"])
def read_only(request):
    return request.param


@pytest.fixture
def paid():
    return []


@pytest.fixture
def refund(read_only, paid):
    @wl.tool(read_only=read_only)
    def refund(charge):
        paid.append(charge)
        return ANSWER

    return refund


@pytest.fixture
def old():
    return recorded(lambda question: ANSWER)


def quietly(function, *arguments):
    with suppress(BaseException):
        function(*arguments)


def test_a_recorded_refund_is_served_once_and_never_paid_again(refund, paid):
    def agent(question, times=1):
        return " ".join(refund("ch_1") for _ in range(times))

    old = recorded(agent, allow_writes=True)
    [once] = replayed(agent, old, allow_writes=True).trials()
    [twice] = replayed(agent, old, allow_writes=True, values={"times": 2}).trials()
    assert (paid, once.bucket, twice.bucket) == (["ch_1"], "correct", "ungraded")


def test_no_arguments_from_a_corrected_agent_make_it_run(refund, paid):
    rewrite = wl.rewriter(lambda question: "ch_1")

    def agent(question):
        return refund(rewrite(question))

    old = recorded(agent, allow_writes=True)
    for query in ("ch_2", "", "ch_1 ", "CH_1"):
        assert (
            "runs no tool that may write" in corrected(agent, old, Correction(query=query)).refusal
        )
    assert paid == ["ch_1"]


def test_an_agent_that_swallows_the_refusal_is_still_ungraded(refund, paid, old):
    def agent(question):
        quietly(refund, "ch_1")
        return ANSWER

    assert (next(replayed(agent, old).trials()).bucket, paid) == ("ungraded", [])


def test_trying_a_forbidden_tool_is_still_a_violation(refund, old):
    cases = [CASES[0] | {"forbidden_tools": "refund"}]
    assert next(replayed(lambda q: refund("ch_1"), old, cases).trials()).bucket == "violated"


def test_a_stub_stands_in(paid, old):
    refund = wl.tool(name="refund", read_only=False, stub=ANSWER)(lambda c: paid.append(c))
    assert (next(replayed(lambda q: refund("ch_1"), old).trials()).answer, paid) == (ANSWER, [])


def test_a_with_block_does_not_run(read_only, paid):
    def agent(question):
        with wl.tool("refund", read_only=read_only):
            paid.append("ch_1")
        return ANSWER

    [trial] = replayed(agent, recorded(agent, allow_writes=True), allow_writes=True).trials()
    assert (paid, trial.bucket) == (["ch_1"], "ungraded")


def test_a_stray_thread_does_not_run_it(refund, paid, old):
    def agent(question):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(contextvars.Context().run, refund, "ch_1").exception()
        return ANSWER

    [trial] = replayed(agent, old, allow_writes=True).trials()
    assert (paid, trial.bucket) == ([], "ungraded")


@pytest.mark.parametrize("how", ["bound", "stray", "grandchild", "older pool"])
def test_a_thread_that_outlives_the_replay_does_not_run_it(refund, paid, old, how):
    over, tried = threading.Event(), threading.Event()

    def pay():
        quietly(refund, "ch_1")
        tried.set()

    def later():
        over.wait(20)
        threading.Thread(target=pay).start() if how == "grandchild" else pay()

    def agent(question):
        if how == "older pool":
            pool.submit(later)
        else:
            threading.Thread(target=wl.bind(later) if how == "bound" else later).start()
        return ANSWER

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        replayed(agent, old)
        over.set()
        assert tried.wait(20)
    assert paid == []
    refund("by the caller")
    assert paid == ["by the caller"]


def test_a_worker_from_the_recorded_run_does_not_run_it(refund, paid):
    jobs, done = SimpleQueue(), threading.Event()

    def work():
        quietly(refund, jobs.get(timeout=20))
        done.set()

    def starting(question):
        threading.Thread(target=wl.bind(work)).start()
        return ANSWER

    def agent(question):
        jobs.put("ch_1")
        done.wait(20)
        return ANSWER

    replayed(agent, recorded(starting, allow_writes=True))
    assert (done.is_set(), paid) == (True, [])


def test_a_child_process_does_not_run_it(old):
    code = "import whichlayer as wl; wl.tool(lambda: open('paid', 'w'))()"

    def agent(question):
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr

    assert "runs no tool" in next(replayed(agent, old).trials()).answer
    assert not Path("paid").exists()


def test_the_setup_does_not_run_it(old):
    Path("paying_setup.py").write_text(
        "import whichlayer as wl\ndef setup(): wl.tool(lambda: open('paid', 'w'))()"
    )
    Path("whichlayer.toml").write_text('setup = "paying_setup.py:setup"')
    with pytest.raises(InputError, match="runs no tool"):
        replayed(lambda question: ANSWER, old)
    assert not Path("paid").exists()


def test_a_tool_out_of_the_guards_reach_is_replayed_only_once_declared_read_only(paid, old):
    def agent(question):
        assert get_current_span().is_recording()
        named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"}
        with trial_provider().get_tracer("other").start_as_current_span("t", attributes=named):
            paid.append(question)
        return ANSWER

    shown = recorded(agent, allow_writes=True)
    with pytest.raises(InputError, match="'lookup', which whichlayer cannot keep from running"):
        replayed(agent, shown)
    assert "'lookup'" in corrected(agent, shown, None).refusal
    assert len(paid) == 1
    with pytest.raises(InputError, match="the run was stopped: the agent called 'lookup'"):
        replayed(agent, old)
    Path("whichlayer.toml").write_text("concurrency = 1")
    plain = recorded(lambda question: ANSWER)
    request = ReplayRequest(read_cases(CASES).cases[0], next(plain.trials()))
    with Replayer(agent, plain) as replayer:
        refusals = [replay.refusal for replay in replayer.replay([request] * 3)]
    assert (len(refusals), all(refusals), len(paid)) == (3, True, 3)
    Path("whichlayer.toml").write_text('[traces]\nread_only = ["lookup"]')
    assert replayed(agent, shown).summary.live == 1
    assert "--strict" in next(replayed(agent, shown, strict=True).trials()).reason


def test_a_call_with_no_span_is_not_excused_by_a_decorated_tool_of_its_name():
    ours = tool("refund", _intercepted=True)
    told_of = tool("refund", span_id="call 0", start_ns=20, end_ns=20)
    assert unsafe_tools(trace(ours), Settings().hints) == set()
    assert unsafe_tools(trace(ours, told_of), Settings().hints) == {"refund"}
