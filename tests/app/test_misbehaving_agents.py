"""Agents that fail, hang or are stopped, through the real command."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from whichlayer_collector._store import Store

COMMAND = str(Path(sys.executable).with_name("whichlayer"))
RUN = "run", "agent.py:answer", "--cases", "cases.jsonl"


def prepare(code, questions):
    Path("agent.py").write_text(dedent(code))
    cases = ({"id": question, "question": question, "reference": "Paris"} for question in questions)
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))


def whichlayer(*arguments):
    done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


def saved():
    with Store.open() as store:
        (run,) = store.runs.all()
        return [trial.data for trial in store.runs.trials(run.id)]


MISBEHAVING = """
    import sys, threading, time

    {kind} answer(question):
        if question == "raises":
            raise KeyError("merchant")
        if question == "none":
            return None
        if question == "exits":
            sys.exit(3)
        if question == "leaves a thread":
            threading.Thread(target=time.sleep, args=(600,), daemon=False).start()
        while question == "spins":
            pass
        while question == "swallows":
            try:
                while True:
                    pass
            except BaseException:
                pass
        return "Paris"
"""


@pytest.mark.parametrize(("kind", "concurrency"), [("def", "1"), ("def", "4"), ("async def", "4")])
def test_a_misbehaving_agent_spoils_its_own_trial_only(kind, concurrency):
    faults = {
        "raises": "merchant",
        "none": "returned None",
        "exits": "SystemExit",
        "spins": "timed out after 1 s",
        "swallows": "timed out after 1 s",
    }
    sound = [f"after {fault}" for fault in faults]
    questions = [question for pair in zip(faults, sound, strict=True) for question in pair]
    prepare(MISBEHAVING.format(kind=kind), [*questions, "leaves a thread"])
    whichlayer(*RUN, "--timeout", "1", "--concurrency", concurrency)
    trials = {trial["case"]: trial for trial in saved()}
    for case, error in faults.items():
        assert error in trials.pop(case)["error"]
    assert {case: (t["answer"], t["error"]) for case, t in trials.items()} == dict.fromkeys(
        [*sound, "leaves a thread"], ("Paris", None)
    )


def test_an_async_agent_stuck_in_a_blocking_call_does_not_hold_up_the_others():
    code = """
        import asyncio, time

        async def answer(question):
            if question == "blocks":
                time.sleep(600)
            while question == "ignores":
                try:
                    await asyncio.sleep(600)
                except BaseException:
                    pass
            await asyncio.sleep(0.1)
            yield "Par"
            yield "is"
    """
    prepare(code, ["a", "blocks", "b", "ignores", "c"])
    whichlayer(*RUN, "--timeout", "1")
    trials = saved()
    assert [trial["answer"] for trial in trials] == ["Paris", None, "Paris", None, "Paris"]
    assert "blocking the event loop" in trials[1]["error"]


@pytest.mark.parametrize(
    ("stop", "code", "concurrency"),
    [(signal.SIGINT, 130, 1), (signal.SIGINT, 130, 2), (signal.SIGKILL, -signal.SIGKILL, 2)],
)
def test_a_stopped_run_keeps_its_trials_and_resumes_with_none_doubled(stop, code, concurrency):
    agent = """
        import os, time

        def answer(question):
            if question > "q2" and not os.path.exists("go"):
                os.write(2, b"waiting\\n")
                time.sleep(600)
            with open("calls", "a") as calls:
                calls.write(question + "\\n")
            yield "Paris"
    """
    questions = [f"q{number}" for number in range(6)]
    prepare(agent, questions)
    command = [COMMAND, *RUN, "--trials", "2", "--concurrency", str(concurrency)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for _ in range(concurrency):
                assert "waiting\n" in iter(process.stderr.readline, "")
            process.send_signal(stop)
            assert process.wait(60) == code
        finally:
            process.kill()
        assert ("--resume" in process.stderr.read()) == (stop == signal.SIGINT)
    before = saved()
    assert [(trial["case"], trial["answer"]) for trial in before] == [
        (question, "Paris") for question in questions[:3]
    ]
    Path("go").touch()
    whichlayer("run", "--resume")
    after = saved()
    assert [(t["case"], t["trial"]) for t in after] == [(q, n) for q in questions for n in (0, 1)]
    assert all(trial in after for trial in before)
    assert sorted(Path("calls").read_text().split()) == sorted(questions * 2)


def test_a_tool_declared_to_write_runs_only_when_allowed():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        from contextlib import suppress
        from pathlib import Path
        import whichlayer

        @whichlayer.tool(read_only=False)
        def refund(name):
            Path(name + ".refund").touch()

        def answer(question):
            with suppress(BaseException), ThreadPoolExecutor() as pool:
                refund(question) if question == "direct" else pool.submit(refund, question).result()
            return "Paris"
    """
    prepare(code, ["direct", "pooled"])
    whichlayer(*RUN)
    assert not list(Path().glob("*.refund"))
    assert "refund" in saved()[0]["error"]
    whichlayer(*RUN, "--allow-writes")
    assert sorted(file.stem for file in Path().glob("*.refund")) == ["direct", "pooled"]


@pytest.mark.parametrize("provider", ["", "trace.set_tracer_provider(TracerProvider())"])
def test_a_burst_of_another_instrumentations_spans_is_kept_whole(provider):
    code = f"""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider

        {provider}
        tracer = trace.get_tracer("library")

        def answer(question):
            for number in range(2500):
                tracer.start_span(f"{{question}} {{number}}").end()
            return "Paris"
    """
    prepare(code, "ab")
    whichlayer(*RUN)
    with Store.open() as store:
        found = [
            sorted(span.name for span in store.spans(trial["trace_id"]) if span.scope == "library")
            for trial in saved()
        ]
    assert found == [sorted(f"{case} {number}" for number in range(2500)) for case in "ab"]


def test_steps_in_a_shared_pool_join_their_trial_if_bound_and_are_counted_if_not():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        import whichlayer

        pool = ThreadPoolExecutor(3)

        @whichlayer.retriever(source="faq")
        def search(query):
            return [{"id": query, "text": "Paris"}]

        def answer(question):
            work = search if question == "loose" else whichlayer.bind(search)
            list(pool.map(work, [question] * 3))
            return "Paris"
    """
    prepare(code, ["a", "b", "loose"])
    assert "3 steps ran outside every trial" in whichlayer(*RUN)
    assert [trial["lookups"] for trial in saved()] == [3, 3, 0]
