import asyncio
import signal
import sqlite3
import sys
import threading
import time
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import pytest

import whichlayer
from whichlayer_evaluators import Case, InputError, evaluate, evaluate_async
from whichlayer_evaluators._agents.runner import Runner
from whichlayer_evaluators._settings import load

CASES = [Case(id=name, question=name) for name in "abc"]


def runner(agent, **options):
    defaults = {"concurrency": 3, "timeout": 60, "values": {}, "setup": None, "allow_writes": False}
    return Runner(agent, **defaults | options)


def traces(agent, cases=CASES, **options):
    with runner(agent, **options) as running:
        made = {one.case.id: one.trace for one in running.attempts((case, 0) for case in cases)}
    return [made[case.id] for case in cases]


def answers(agent, cases=CASES, **options):
    return [trace.error or trace.answer for trace in traces(agent, cases, **options)]


def plain(question):
    return f"{question}!"


async def coroutine(question):
    return await asyncio.to_thread(plain, question)


def stream(question):
    yield from (question, "!")


async def async_stream(question):
    yield question
    yield "!"


async def returns_a_stream(question):
    return stream(question)


@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize("agent", [plain, coroutine, stream, async_stream, returns_a_stream])
def test_every_kind_of_agent_is_followed_to_its_answer(agent, concurrency):
    assert answers(agent, concurrency=concurrency) == ["a!", "b!", "c!"]


def test_an_empty_stream_is_no_answer():
    assert "without yielding" in answers(lambda question: iter(()))[0]


def test_a_tool_that_writes_gives_its_stub_and_does_not_run():
    refunded = []

    @whichlayer.tool(read_only=False, stub="refunded")
    def refund(question):
        refunded.append(question)

    assert answers(lambda question: refund(question)) == ["refunded"] * 3
    assert refunded == []


def test_trials_run_side_by_side():
    together = threading.Barrier(3, timeout=30)
    assert sorted(answers(lambda question: str(together.wait()))) == ["0", "1", "2"]


def test_the_agent_gets_what_it_names_and_no_trial_sees_anothers_changes(caplog):
    def agent(seen, question, history, shop):
        seen.append(question)
        return f"{seen} {[turn['content'] for turn in history]} {shop}"

    turns = [{"role": "user", "content": "hi"}]
    cases = [
        Case(id="a", question="a", inputs={"shop": 1, "other": 0}, history=turns),
        Case(id="b", question="b", inputs={"shop": 2}),
    ]
    assert answers(agent, cases, values={"seen": []}) == ["['a'] ['hi'] 1", "['b'] [] 2"]
    evaluate(agent, cases, values={"seen": []})
    (warning,) = caplog.messages
    assert "other" in warning


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        (lambda: "", {}, "takes no arguments"),
        (lambda question, db: "", {}, "nothing supplies"),
        (plain, {"values": {"model": "x"}}, "does not take"),
        (Path, {}, "Make an instance"),
        (plain, {"setup": dict}, "not a context manager"),
        (plain, {"setup": lambda: 1 / 0}, "setup raised ZeroDivisionError"),
    ],
)
def test_an_agent_that_cannot_be_called_is_refused(agent, options, message):
    with pytest.raises(InputError, match=message):
        answers(agent, **options)


def test_a_setups_connection_works_at_concurrency_one_and_else_the_error_says_so():
    @contextmanager
    def setup():
        with closing(sqlite3.connect(":memory:")) as db:
            yield {"db": db}

    def agent(question, db):
        return db.execute("SELECT upper(?)", [question]).fetchone()[0]

    assert answers(agent, setup=setup, concurrency=1) == ["A", "B", "C"]
    assert "check_same_thread" in answers(agent, setup=setup)[0]


def test_an_async_setup_shares_the_agents_loop_and_is_left_once():
    left = []

    @asynccontextmanager
    async def setup():
        yield {"loop": asyncio.get_running_loop()}
        left.append(True)

    async def agent(question, loop):
        return str(loop is asyncio.get_running_loop())

    assert answers(agent, setup=setup) == ["True"] * 3
    assert left == [True]


@pytest.mark.parametrize(("is_async", "concurrency"), [(False, 1), (False, 2), (True, 2)])
def test_an_agent_that_swallows_everything_is_stopped_and_lets_go_of_its_lock(
    is_async, concurrency
):
    lock, unwound, over = threading.Lock(), threading.Event(), []

    def agent(question):
        try:
            while not over:
                try:
                    with lock:
                        while not over:
                            len(question)
                except BaseException:
                    continue
        finally:
            unwound.set()

    async def async_agent(question):
        agent(question)

    with runner(async_agent if is_async else agent, timeout=0.2, concurrency=concurrency) as one:
        (attempt,) = one.attempts([(CASES[0], 0)])
        stopped = unwound.wait(10)
        over.append(True)
    assert "timed out" in attempt.trace.error
    assert stopped
    assert not lock.locked()


def test_ctrl_c_while_a_trial_is_being_saved_loses_none_that_had_ended():
    saved = []
    with runner(plain) as running, pytest.raises(KeyboardInterrupt):
        for attempt in running.attempts((case, n) for n in (0, 1) for case in CASES):
            if not saved:
                while running._workers._busy:
                    time.sleep(0.01)
                signal.raise_signal(signal.SIGINT)
            saved.append((attempt.case.id, attempt.trial))
    assert sorted(saved) == [("a", 0), ("b", 0), ("c", 0)]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_evaluate_makes_each_trial_even_inside_a_running_loop():
    async def notebook():
        return evaluate(coroutine, CASES, trials=2)

    made = [(trial.answer, trial.trial) for trial in asyncio.run(notebook()).trials()]
    assert made == [(f"{name}!", number) for name in "abc" for number in (0, 1)]


def test_evaluate_async_runs_the_agent_on_the_callers_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def agent(question):
            return str(asyncio.get_running_loop() is loop)

        return await evaluate_async(agent, CASES)

    assert [trial.answer for trial in asyncio.run(main()).trials()] == ["True"] * 3


def test_a_file_named_like_a_standard_module_is_loaded_and_hides_nothing(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("signal.py").write_text("class Bot:\n    name = 'mine'")
    assert load("signal.py:Bot.name", Path()) == "mine"
    assert sys.modules["signal"] is signal


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("sound_bot.py", "does not name a function"),
        ("absent.py:answer", "no Python file"),
        ("absent.module:answer", "no module 'absent.module'"),
        ("sound_bot.py:anwser", "Did you mean 'answer'"),
        ("broken_bot.py:answer", r"SyntaxError.*line 1"),
        ("script_bot.py:answer", "__main__"),
    ],
)
def test_a_target_that_cannot_be_loaded_says_why(reference, message, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("sound_bot.py").write_text("def answer(question): ...")
    Path("broken_bot.py").write_text("def answer(")
    Path("script_bot.py").write_text("raise SystemExit(1)")
    with pytest.raises(InputError, match=message):
        load(reference, Path())
