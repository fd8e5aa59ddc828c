"""`score` from Python, in one process and in several."""

import doctest
import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

import whichlayer as wl
from whichlayer._tracing import state
from whichlayer_evaluators import InputError, Result, evaluate
from whichlayer_evaluators._evaluation import python_api, score
from whichlayer_evaluators._evaluation.workers import local
from whichlayer_evaluators._runs import documents_of

CASES = [
    {"id": "fee", "question": "What is the fee?", "must_include": "$15"},
    {"id": "day", "question": "Which day are payouts?", "must_include": "Friday"},
]
LIMIT = 0


def answers_file(count):
    rows = (
        {
            "id": "fee",
            "trial": number,
            "answer": f"The fee is ${15 + number % 3}.",
            "documents": [{"id": f"d{number % 7}", "text": f"The fee is $15, says page {number}."}],
        }
        for number in range(count)
    )
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return Path("answers.jsonl")


def where(trace, case):
    return Result.passed(1, str(os.getpid()))


def processes_of(run):
    return {int(trial.checks["where"].reason) for trial in run.trials()}


def test_the_examples_in_the_docstrings_hold():
    failed, tried = doctest.testmod(python_api)
    assert (failed, tried > 6) == (0, True)


def test_a_case_with_no_answer_is_warned_of_and_ungraded():
    with pytest.warns(UserWarning, match="no row answers 1 of the 2 cases"):
        run = score(answers=answers_file(2), cases=CASES)
    assert run.name == "answers-1"
    assert [trial.bucket for trial in run.trials()] == ["correct", "wrong", "ungraded"]


def test_a_run_is_scored_again_with_corrected_cases_and_another_check():
    old = evaluate(lambda question: "The fee is $16.", CASES[:1])
    new = score(run=old, cases=[CASES[0] | {"must_include": "$16"}], checks=[where])
    assert [(t.bucket, t.checks["where"].status) for t in new.trials()] == [("correct", "pass")]


def test_stored_traces_are_picked_by_tag_and_time(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "benchmarks")
    from workload import traffic

    traffic.fill("sqlite:///.whichlayer/store.db", 6, 1)
    traffic.write_cases(Path("cases.jsonl"), 1)
    assert score(traces="store", cases="cases.jsonl").summary.trials == 6
    # They start a second apart.
    since = datetime.fromtimestamp(1_700_000_004, UTC)
    assert score(traces="store", cases="cases.jsonl", since=since).summary.trials == 2
    with pytest.raises(InputError, match="none that the filters let through"):
        score(traces="store", cases="cases.jsonl", tags={"user": "7"})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "give either"),
        ({"traces": "store", "run": "latest"}, "give either"),
        ({"traces": "store"}, "no golden set"),
        ({"traces": [{}], "cases": CASES}, "path of an OTLP file"),
        ({"traces": "a.pb", "tags": {"a": "b"}}, "pick stored traces"),
        ({"traces": "store", "cases": CASES, "since": "2h"}, "Give a datetime"),
        ({"traces": "store", "cases": CASES, "processes": 0}, "1 or more"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        score(**given)


def test_two_processes_give_the_results_of_one_with_a_check_as_it_is_in_memory(monkeypatch):
    def short(trace, case):
        Path(f"{os.getpid()}.seen").touch()
        return Result.passed() if LIMIT == 20 else Result.failed(0, "too long")

    monkeypatch.setattr(sys.modules[__name__], "LIMIT", 20)
    given = {"answers": answers_file(60), "cases": CASES[:1], "checks": [short]}
    one, two = score(**given, processes=1), score(**given, processes=2)
    assert len(list(Path().glob("*.seen"))) == 2
    assert two.summary.checks["short"].passed == 60
    assert list(two.trials()) == list(one.trials())
    assert (two.summary, documents_of(two)) == (one.summary, documents_of(one))


SCRIPT = """
import os, time
from whichlayer_evaluators import Result
from whichlayer_evaluators._evaluation import score
from whichlayer_evaluators._evaluation.workers import local

local._cores, local._SECONDS_TO_MEASURE, local._SECONDS_OF_WORK_FOR_A_WORKER = lambda: 2, 0, 1e-4
print("began")
here = os.getpid()

def dies_elsewhere(trace, case):
    if os.getpid() != here:
        os._exit(9)
    return Result.passed()

cases = [{"id": "fee", "question": "What is the fee?"}]
run = score(answers="answers.jsonl", cases=cases, checks=[dies_elsewhere])
print(run.summary.checks["dies_elsewhere"].passed)
"""


def test_a_script_needs_no_main_guard_and_loses_no_trial_with_a_worker():
    answers_file(50)
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=120
    )
    assert done.stdout.split() == ["began", "50"], done.stderr
    assert "goes on in one process, as others cannot help: TerminatedWorkerError" in done.stderr


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr(local, "_Worker", lambda _: pytest.fail("a process was started"))


def test_small_work_starts_no_process(no_workers):
    run = score(answers=answers_file(30), cases=CASES[:1], checks=[where])
    assert processes_of(run) == {os.getpid()}


def test_a_check_that_cannot_be_copied_runs_here(no_workers, caplog):
    lock = threading.Lock()

    def locked(trace, case):
        with lock:
            return Result.passed()

    run = score(answers=answers_file(3), cases=CASES[:1], checks=[locked], processes=2)
    assert run.summary.checks["locked"].passed == 3
    assert "cannot pickle '_thread.lock'" in caplog.text


def test_checks_under_a_cap_on_cost_share_one_process(no_workers):
    run = score(answers=answers_file(3), cases=CASES[:1], checks=[where], processes=2, max_cost=1)
    assert processes_of(run) == {os.getpid()}


def test_a_redaction_holds_for_every_trial(no_workers, monkeypatch):
    monkeypatch.setattr(state, "setup", None)
    wl.init(redact=r"\$1\d", export=False)
    run = score(answers=answers_file(3), cases=CASES[:1], processes=2)
    assert not any("$1" in trial.answer for trial in run.trials())


def test_answers_may_be_a_data_frame_that_holds_the_cases_too():
    import pandas

    rows = [case | {"answer": "The fee is $15."} for case in CASES]
    run = score(answers=pandas.DataFrame(rows))
    assert [trial.bucket for trial in run.trials()] == ["correct", "wrong"]
    with pytest.raises(InputError, match=r"^answers, item 2, column 'seconds'"):
        score(answers=[rows[0], rows[1] | {"seconds": "soon"}])
