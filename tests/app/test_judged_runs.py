import asyncio
import csv
import io
import json
import re
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from typer.testing import CliRunner

import whichlayer as wl
from judge_server import JudgeServer, fails
from whichlayer_app._cli import run_reports
from whichlayer_app._cli import running as _running
from whichlayer_app._cli import score as score_command
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError, evaluate, evaluate_async

A = {"reasoning": "It agrees.", "grade": "A"}
CASES = [{"id": f"q{n}", "question": f"Fee {n}?", "expected_answer": "$15"} for n in range(4)]
RUN = "run", "agent.py:ask", "--cases", "cases.json"
SCORE = "score", "--answers", "answers.json"
PRICES = "[prices.m]\ninput = 0\noutput = 1000\n"
AGENT = """
def ask(question):
    with open("asked", "a") as file:
        file.write("x")
    return "It is $15."
"""


def agent(question):
    wl.usage(model="own", input_tokens=7, output_tokens=3, cost=0.5)
    return "It is $15."


@pytest.fixture
def server(_empty_folder, monkeypatch):
    for command in run_reports, _running, score_command:
        monkeypatch.setattr(command, "reserved_output", lambda: nullcontext(sys.stdout))
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("agent.py").write_text(AGENT)
    Path("cases.json").write_text(json.dumps(CASES))
    Path("answers.json").write_text(json.dumps([case | {"answer": "It is $15."} for case in CASES]))
    with JudgeServer(A) as made:
        monkeypatch.setenv("OPENAI_BASE_URL", made.url)
        yield made
    sys.modules.pop("agent", None)


def settle(text):
    Path("whichlayer.toml").write_text(text)


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def report():
    return json.loads(printed("report", "latest", "--format", "json"))


def statuses():
    return [trial["checks"]["correctness"]["status"] for trial in report()["trials"]]


def chatter_on_the_second(request):
    return "Sure, happy to help" if "Fee 1?" in request["messages"][1]["content"] else A


def test_one_bad_reply_is_one_error_and_the_other_cases_go_on(server):
    server.script = [chatter_on_the_second]
    trials = list(evaluate(agent, CASES, judge="m").trials())
    assert [trial.bucket for trial in trials] == ["correct", "ungraded", "correct", "correct"]
    broken = trials[1].checks["correctness"]
    assert "unparseable" in broken.reason and broken.raw_reply == "Sure, happy to help"
    for form in "text", "json", "csv", "md":
        assert not re.search(r"\bnan\b", printed("report", "latest", "--format", form), re.I)


@pytest.mark.parametrize(
    ("ids", "label", "status"),
    [
        ("312", "unsupported", "fail"),
        ("12", "unsupported", "error"),
        ("1234", "unsupported", "error"),
        ("122", "unsupported", "error"),
        ("123", "maybe", "error"),
    ],
)
def test_verdicts_must_line_up_with_the_claims(server, ids, label, status):
    verdicts = [{"id": f"c{n}", "reasoning": "", "quotes": [], "verdict": label} for n in ids]
    server.script = [{"claims": verdicts}]

    @wl.retriever
    def search(query):
        return [{"id": "fees", "text": "The fee is $15."}]

    def three_claims(question):
        search(question)
        return "The fee is $15. Payouts come on Friday. Refunds take nine days."

    (trial,) = evaluate(three_claims, [{"question": "Fee?"}], judge="m").trials()
    assert trial.checks["faithfulness"].status == status


@pytest.mark.parametrize(
    ("reply", "status"), [({}, "error"), (A | {"grade": "C", "pass": True, "score": 1}, "fail")]
)
def test_only_the_grade_decides(server, reply, status):
    server.script = [reply]
    printed(*SCORE, "--judge", "m")
    assert statuses() == [status] * 4


def test_with_no_judge_set_none_is_called(server):
    assert evaluate(agent, CASES).summary.rates["pass_rate"].passed == 4
    assert not server.requests


def test_a_running_loop_gets_the_same_results_and_is_not_patched(server):
    settle("[judging]\ncache = false")

    def results(run):
        return [trial.checks for trial in run.trials()]

    async def in_a_loop():
        before = dict(vars(type(asyncio.get_running_loop()))), asyncio.run
        runs = evaluate(agent, CASES, judge="m"), await evaluate_async(agent, CASES, judge="m")
        assert before == (dict(vars(type(asyncio.get_running_loop()))), asyncio.run)
        return [results(run) for run in runs]

    assert asyncio.run(in_a_loop()) == [results(evaluate(agent, CASES, judge="m"))] * 2
    assert len(server.requests) == 12


def test_every_report_keeps_the_judges_cost_apart_and_no_file_holds_the_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    settle(PRICES)
    run = evaluate(agent, CASES, judge="m")
    for form in "text", "md":
        words = " ".join(printed("report", "latest", "--format", form).replace("\\", "").split())
        assert "$2.00 in all" in words and "4 calls; 400 tokens in, 80 out; $0.0800" in words
    assert "$0.0200" in printed("explain", "latest", "q0")
    row = next(csv.DictReader(io.StringIO(printed("report", "latest", "--format", "csv"))))
    assert (row["cost"], row["judge_cost"]) == ("0.5", "0.02")
    assert run.to_pandas().judge_input_tokens.sum() == 400
    whole = report()
    assert (whole["usage"]["cost"]["total"], whole["judge_usage"][0]["cost"]) == (2, 0.08)
    assert whole["judge_urls"] == {"m": server.url}
    assert server.headers[0]["authorization"] == "Bearer sk-test-0123456789"
    # In another process, since closing a database's file would drop this one's locks.
    assert subprocess.run(["grep", "-rq", "sk-test", ".whichlayer"]).returncode == 1


def test_trials_are_judged_side_by_side_up_to_the_limit(server):
    settle("[judging]\nconcurrency = 2")
    pair = threading.Barrier(2, timeout=30)
    server.script = [lambda _: (pair.wait(), A)[1]]
    printed(*SCORE, "--judge", "m")
    assert statuses() == ["pass"] * 4 and server.most_at_once == 2


def test_while_a_judge_is_slow_other_trials_are_saved_and_senders_can_write(server):
    others_saved, release = threading.Event(), threading.Event()
    server.script = [lambda r: release.wait(60) and A if "Fee 0?" in str(r) else A]

    def send(number):
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        spans.add(trace_id=bytes([number]) * 16, span_id=bytes([number]) * 8, name="s")
        store.add_requests([request])
        return len(store.spans(f"{number:02x}" * 16))

    with Store.open() as store, ThreadPoolExecutor(9) as threads:
        running = threads.submit(evaluate, agent, CASES, judge="m")
        try:
            for _ in range(600):
                if (run := store.runs.find("latest")) and len(store.runs.done(run.id)) == 3:
                    others_saved.set()
                if others_saved.wait(0.05):
                    break
            assert others_saved.is_set()
            (file,) = Path(".whichlayer").glob("*.db")
            with closing(sqlite3.connect(file, timeout=0)) as connection:
                connection.execute("BEGIN IMMEDIATE")
            assert list(threads.map(send, range(1, 9))) == [1] * 8
        finally:
            release.set()
        assert running.result().summary.rates["pass_rate"].passed == 4


def test_a_refused_key_stops_the_run_at_once_and_it_can_be_resumed(server):
    settle("[judging]\nconcurrency = 1")
    server.script = [A, fails(401)]
    with pytest.raises(InputError, match=r"refused access.*1 of 4 trials are saved.*--resume"):
        printed(*RUN, "--judge", "m")
    assert len(server.requests) == 2 and not report()["finished"]
    server.script = [A]
    printed("run", "--resume")
    assert statuses() == ["pass"] * 4 and len(server.requests) == 5


def test_the_cap_stops_a_run_which_a_higher_one_finishes(server):
    settle(f'[[judges]]\nmodel = "m"\nmax_tokens = 20\n{PRICES}')
    with pytest.raises(InputError, match=r"spent \$0.0400.*cap of \$0.05.*2 of 4 trials"):
        printed(*RUN, "--max-cost", "0.05")
    printed("run", "--resume", "--max-cost", "1")
    assert report()["judge_usage"][0]["cost"] == pytest.approx(0.08)


def test_a_dry_run_calls_nothing_and_counts_the_calls_of_the_real_one(server):
    settle(f'[[judges]]\nmodel = "m"\nrepeats = 3\n[[judges]]\nmodel = "n"\n{PRICES}')
    expected = printed(*SCORE, "--dry-run")
    assert re.search(r"m: 12 calls.*\$3.60\n.*n: 4 calls.*cost unknown", expected)
    assert "Agent: 8 calls" in printed(*RUN, "--dry-run", "--trials", "2")
    assert not server.requests and not Path("asked").exists()
    with Store.open() as store:
        assert not store.runs.all()
    printed(*RUN, "--name", "first")
    assert len(server.requests) == 16
    assert "m: 0 calls, 12 from the cache" in printed("score", "--run", "first", "--dry-run")
    assert re.search(r"m: 12 calls.*like those of run 'first'", printed(*RUN, "--dry-run"), re.S)


def test_only_errors_asks_again_only_where_there_was_an_error(server):
    settle("[judging]\ncache = false")
    server.script = [chatter_on_the_second]
    printed(*RUN, "--judge", "m")
    server.script, server.requests = [A | {"grade": "C"}], []
    again = "score", "--run", "latest", "--only-errors"
    assert "m: 1 call;" in printed(*again, "--dry-run")
    printed(*again)
    assert statuses() == ["pass", "fail", "pass", "pass"]
    assert len(server.requests) == report()["judge_usage"][0]["calls"] == 1
    assert Path("asked").read_text() == "xxxx"
    with pytest.raises(InputError, match="would grade only a part"):
        printed(*again, "--judge", "other")


def test_a_run_reaches_llama_cpp_and_records_its_tokens(server, llama_url):
    settle(f'[[judges]]\nmodel = "smol"\nbase_url = "{llama_url}"\nmax_tokens = 24\ntimeout = 600')
    first = evaluate(agent, CASES[:1]).summary
    assert first.checks["correctness"].decided_by == ("judge smol",)
    assert first.judges[0].output_tokens > 0 and not server.requests
