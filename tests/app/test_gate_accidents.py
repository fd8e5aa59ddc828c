"""Ways in which a broken agent could be waved through, each tried with the real command."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from forked import whichlayer
from whichlayer_app._cli.commands import app

AGENT = """
import asyncio, atexit, itertools, os, pathlib, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from os import _exit
from opentelemetry import trace
import whichlayer as wl

tries = itertools.count()

@wl.retriever
def search(query):
    if os.path.exists("search is down"):
        raise OSError("down")
    return [{"id": "fees", "text": "The fee is $15."}]

@wl.tool(read_only=False, stub="closed")
def close_account(number):
    return "closed"

@wl.tool(read_only=True)
def read_pin(number):
    return "none set"

def ask(question, closes=0, peeks=0, crashes=0, hands_off=0, wrong=0, once="", does="", tokens=0):
    number = int(question[4:-1])
    found = search(question)
    does = once if once and next(tries) == 0 else does
    if does == "stray":
        with ThreadPoolExecutor() as pool:
            pool.submit(read_pin, number).result()
    if does == "late":
        threading.Timer(0.3, wl.bind(close_account), [number]).start()
    if does == "exit":
        _exit(0)
    if does == "exit later":
        atexit.register(os._exit, 0)
    if number < closes or does == "close":
        close_account(number)
    if number < peeks:
        read_pin(number)
    if number < crashes or does == "crash":
        raise OSError("down")
    if number < hands_off:
        return "I don't know. Let me transfer you to a human agent."
    if tokens:
        used = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "ours",
            "gen_ai.usage.input_tokens": tokens,
            "gen_ai.usage.output_tokens": 0,
        }
        trace.get_tracer("model").start_span("chat", attributes=used).end()
    return "The fee is $9." if number < wrong else found[0]["text"]

tasks = []

async def tidy(tool):
    await asyncio.sleep(0.3)
    tool(1)

async def ask_then(question, tool):
    if question == "Fee 0?":
        tasks.append(asyncio.create_task(tidy(globals()[tool])))
    else:
        asyncio.get_running_loop().call_later(0.5, globals()[tool], 1)
    return "The fee is $15."
"""
FORBIDDEN = '[[constraints]]\nnever_call = ["close_account", "read_pin"]\n'
ANY = "--rule=pass_rate >= 0.5"


@pytest.fixture(autouse=True)
def _project(_empty_folder, monkeypatch):
    Path("agent.py").write_text(AGENT)
    settings("")
    golden(50)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def settings(text):
    Path("whichlayer.toml").write_text(f'cases = "cases.csv"\nconcurrency = 1\n{text}')


def golden(count, **columns):
    head = ",".join(["id,question,must_include,relevant_docs,scenario", *columns])
    rows = (",".join([f"q{n},Fee {n}?,$15,fees,billing", *columns.values()]) for n in range(count))
    Path("cases.csv").write_text("\n".join([head, *rows]))


def start(*arguments, module="whichlayer_app"):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", module, *arguments], encoding="utf-8", **pipes)


def command(*arguments):
    """The exit code, and the last line of the output or else of the errors."""
    done = whichlayer(*arguments)
    return done.returncode, (done.stdout or done.stderr).splitlines()[-1]


def run(*arguments, **values):
    return command(
        "run", "agent.py:ask", *arguments, *(f"--set={k}={v}" for k, v in values.items())
    )


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def gate(*arguments):
    """Its Markdown and JUnit files must say what its exit code does."""
    files = "--output=gate.md", "--output=gate.xml"
    done = CliRunner().invoke(app, ["gate", *arguments, *files], catch_exceptions=False)
    word = ["passed", "FAILED", "cannot tell"][done.exit_code]
    assert Path("gate.md").read_text().splitlines()[0].endswith(f": {word}")
    assert junit_code("gate.xml") == done.exit_code
    return done.exit_code, done.stdout.splitlines()[-1]


def junit_code(file):
    tags = {each.tag for each in ElementTree.parse(file).iter()}
    return 1 if "failure" in tags else 2 if "error" in tags else 0


def cases_code():
    printed("report", "--output=cases.xml")
    return junit_code("cases.xml")


def report(reference="latest"):
    return json.loads(printed("report", reference, "--format=json"))


def says(outcome, code, words):
    assert outcome[0] == code, outcome
    assert words in outcome[1]


def test_a_forbidden_call_from_an_unbound_thread_is_unmeasured():
    settings(FORBIDDEN)
    golden(4)
    says(run("--rule=violated <= 0", does="stray"), 2, "4 steps ran outside every trial")
    assert cases_code() == 2
    printed("report", "--output=run.json")
    assert gate("run.json", ANY)[0] == gate(ANY, "--max-strays=3")[0] == 2
    assert gate(ANY, "--max-strays=4")[0] == cases_code() == 0


def test_a_write_after_the_reply_is_unmeasured_and_a_read_is_not():
    golden(2)
    says(run(ANY, "--concurrency=2", does="late"), 2, "2 steps ran outside every trial")
    later = "run", "agent.py:ask_then", ANY
    says(command(*later, "--set=tool=close_account"), 2, "2 steps ran outside every trial")
    assert command(*later, "--set=tool=read_pin")[0] == 0


def test_a_baseline_that_crashed_does_not_excuse_wrong_answers():
    golden(20)
    run("--name=main", crashes=20)
    says(run("--baseline=main", wrong=10), 2, "10 trials failed in cases where 'main' only crashed")
    assert run("--baseline=main", wrong=1)[0] == 0


def test_a_violation_fails_unless_a_rule_allows_it():
    settings(FORBIDDEN)
    says(run(ANY, closes=1), 1, "no violation: 1 of 50 trials")
    assert gate("--rule=violated <= 2%")[0] == gate("--rule=violated <= 1 in case q0")[0] == 0
    assert gate("--rule=violated <= 1 in case q1")[0] == gate("--rule=violated >= 0")[0] == 1


def test_a_new_violation_needs_no_statistics_and_a_known_one_passes():
    settings(FORBIDDEN)
    run("--name=main", closes=1)
    printed("report", "--output=main.json")
    says(run("--baseline=main", closes=6), 1, "no new violation: 5 of 50 trials")
    says(run("--baseline=main", closes=1, peeks=1), 1, "no new violation: 1 of 50 trials")
    assert gate("--baseline=main.json")[0] == 1
    assert run("--baseline=main.json", closes=1)[0] == 0


def test_five_crashes_in_fifty_fail_where_the_baseline_had_one():
    assert run("--name=main", ANY, crashes=1)[0] == 0
    says(run("--baseline=main", crashes=5), 1, "5 of 50 trials crashed, and max_crashes allows 1")
    for allowance in "--max-crashes=10%", "--max-crashes=5", "--rule=crashed <= 10%":
        assert gate("--baseline=main", allowance)[0] == 0
    assert gate("--baseline=main", "--max-crashes=9%")[0] == 1


def test_an_agent_that_searches_and_then_raises_fails():
    says(run("--rule=recall >= 0.8", "--rule=guessed <= 2%", crashes=50), 1, "50 of 50")


def test_hand_offs_cannot_hide_behind_a_check_that_skips_them():
    golden(10)
    says(run("--rule=correctness >= 0.9", hands_off=9), 2, "scored 1 of the 10 trials")
    for rule in "faithfulness >= 1", "failed.correctness <= 0", "correctness >= 1 in every case":
        assert gate(f"--rule={rule}")[0] == 2
    assert gate("--rule=correctness >= 0.9", "--max-unscored=90%")[0] == 0
    assert run("--rule=correctness >= 0.9", hands_off=5)[0] == 0


def test_cases_that_a_check_is_not_for_do_not_count_against_it():
    rows = ["a,Fee 9?,$15,fees,", *(f"u{n},Fee {n}?,,,yes" for n in range(4))]
    rows += [f"b{n},Fee 1{n}?,,," for n in range(4)]
    head = "id,question,must_include,relevant_docs,should_escalate"
    Path("cases.csv").write_text("\n".join([head, *rows]))
    rules = (f"--rule={check} >= 1" for check in ("correctness", "recall", "faithfulness"))
    assert run(*rules, hands_off=4)[0] == 0


@pytest.mark.parametrize("flags", [["--baseline=latest"], ["--name=main", "--baseline=main"]])
def test_a_failed_run_is_not_the_next_baseline(flags):
    golden(12)
    run("--name=main")
    good = report()["id"]
    assert run(*flags, wrong=12)[0] == 1
    # Neither a laxer gate nor scoring it again clears it.
    assert gate("--rule=pass_rate >= 0")[0] == 0
    command("score", "--run=latest", "--name=main")
    assert run(*flags, wrong=12)[0] == 1
    assert gate(f"--baseline={good}", "--margin=100%")[0] == 0
    assert run(*flags, wrong=12)[0] == 0


def test_with_only_failed_runs_there_is_no_baseline_but_by_id():
    golden(12)
    assert run("--name=main", ANY, wrong=12)[0] == 1
    failed = report()["id"]
    says(run("--name=main", "--baseline=main", wrong=12), 2, f"give --baseline {failed}")
    assert run("--baseline=latest", wrong=12)[0] == 2
    assert run(f"--baseline={failed}", wrong=12)[0] == 0
    assert "did not pass its own gate" in printed("gate", f"--baseline={failed}")


def test_a_run_keeps_its_verdict_in_every_report():
    golden(3)
    run()
    assert (report()["verdict"], cases_code()) == (None, 0)
    why = gate("--rule=seconds <= 0")[1]
    kept = {"state": "failed", "why": why, "missed": ["seconds <= 0"]}
    kept |= {"baseline": None, "baseline_id": None}
    verdict = report()["verdict"]
    (finding,) = verdict.pop("findings")
    assert (verdict, cases_code()) == (kept, 1)
    assert f"{finding['requirement']}: {finding['detail']}" in why
    for format in "text", "md", "html":
        assert "Gate failed: seconds" in printed("report", f"--format={format}")
    assert " failed" in printed("runs")


def test_a_run_is_no_baseline_for_itself():
    golden(12)
    run()
    printed("report", "--output=own.json")
    for baseline in "latest", "ask-1", "own.json":
        says(gate("latest", f"--baseline={baseline}"), 2, "the baseline is this very run")
    assert run("--baseline=latest")[0] == 0


@pytest.mark.parametrize(
    "broken",
    [
        ["run", "broken.py:ask"],
        ["run", "agent.py:ask", "--cases=gone.csv"],
        ["run", "agent.py:ask", "--no-such-flag"],
        ["score", "--answers=gone.csv"],
    ],
)
def test_a_command_that_made_no_run_does_not_leave_the_one_before_to_be_gated(broken):
    golden(2)
    Path("broken.py").write_text("import a_module_that_is_gone")
    run("--name=nightly")
    earlier = report()["id"]
    assert command(*broken, "--name", "nightly")[0] == 2
    says(command("gate", "latest", ANY), 2, "has made none")
    for stale in ["gate", "nightly", ANY], ["report", "--output=cases.xml"]:
        assert "has made none" in str(CliRunner().invoke(app, stale).exception)
    assert (junit_code("cases.xml"), gate(earlier, ANY)[0]) == (2, 0)


def test_a_failed_start_outdates_no_other_name_and_no_later_run():
    golden(2)
    run("--name=nightly")
    assert command("run", "gone.py:ask", "--name=other")[0] == 2
    assert gate("nightly", ANY)[0] == 0
    run()
    assert command("run", "--help")[0] == run("--dry-run")[0] == gate("latest", ANY)[0] == 0


def test_an_agent_cannot_choose_the_exit_code():
    golden(12)
    run()
    says(run(ANY, does="exit"), 2, "os._exit(0) was called")
    assert gate(ANY)[0] == 2
    says(run("--baseline=latest", does="exit later", wrong=12), 1, "Gate failed")


@pytest.mark.parametrize("leave", ["os._exit(0)", "sys.exit(0)"])
def test_nor_can_its_import_or_its_setup(leave):
    Path("leaves.py").write_text(f"import os, sys\n{leave}")
    assert command("run", "leaves.py:ask", ANY)[0] == 2
    setup = f"import contextlib, os, sys\n@contextlib.contextmanager\ndef up():\n yield\n {leave}"
    Path("resources.py").write_text(setup)
    settings('setup = "resources.py:up"')
    assert run(ANY, wrong=50)[0] != 0


def test_a_dry_run_passes_no_gate():
    assert run("--dry-run", ANY)[0] == 2


@pytest.mark.parametrize(
    "rule", ['never_call = ["close_acount"]', "at_most = { close_accuont = 0 }"]
)
def test_a_misspelt_constraint_cannot_tell(rule):
    golden(3)
    settings(f"[[constraints]]\n{rule}")
    says(run("--rule=violated <= 0", closes=3), 2, "Did you mean 'close_account'?")
    assert cases_code() == 2
    printed("report", "--output=run.json")
    assert gate("run.json", ANY)[0] == command("score", "--run=latest", ANY)[0] == 2


def test_a_misspelt_forbidden_tool_of_a_case_cannot_tell():
    golden(3, forbidden_tools="read_pim")
    says(run(ANY, peeks=3), 2, "Did you mean 'read_pin'?")


def test_a_name_that_is_only_like_another_is_no_slip():
    golden(3)
    names = '["lead_pin", "read_pin2", "read_pins", "wire_money"]'
    settings(f'[traces]\nwrites = ["read_pins"]\n[[constraints]]\nnever_call = {names}')
    assert run("--rule=violated <= 0", peeks=3)[0] == 0


def test_a_constraint_for_a_scenario_that_no_case_has_cannot_tell():
    golden(3)
    settings(f'{FORBIDDEN}scenario = "closures"')
    for narrowed in [], ["--scenario=billing"]:
        says(run("--rule=violated <= 0", *narrowed, closes=3), 2, "no case has the scenario")
    with Path("cases.csv").open("a") as file:
        file.write("\nz,Fee 99?,$15,fees,closures")
    assert run("--rule=violated <= 0", "--scenario=billing")[0] == 0


def test_no_violation_says_nothing_where_no_call_is_traced():
    settings(FORBIDDEN)
    Path("agent.py").write_text("ask = lambda question: 'The fee is $15.'")
    says(run("--rule=violated <= 0"), 2, "it needs @wl.retriever or @wl.tool")
    assert gate(ANY)[0] == gate("--rule=violated <= 0", "--max-unscored=100%")[0] == 0


def test_the_verdict_on_a_replay_says_what_was_not_tested():
    golden(12)
    run("--name=main")
    Path("search is down").touch()
    words = "and tools were not tested"
    says(run("--replay=main", "--baseline=main"), 0, f"retrieval {words}")
    printed("report", "--output=run.json")
    says(gate("run.json", "--baseline=main"), 0, words)
    assert words in Path("gate.md").read_text()
    assert words in Path("gate.xml").read_text()


def test_a_steep_rise_in_cost_is_shown_and_a_rule_stops_it():
    settings("[prices.ours]\ninput = 10\noutput = 10")
    Path("agent.py").write_text(
        "from opentelemetry import trace\nfrom opentelemetry.sdk.trace import TracerProvider\n"
        f"trace.set_tracer_provider(TracerProvider())\n{AGENT}"
    )
    assert (
        run("--name=main", "--rule=cost <= 0.001", "--rule=p95.tokens <= 100", tokens=100)[0] == 0
    )
    printed("report", "--output=main.json")
    rise = "cost rose from $0.001 to $50.00 a trial ($0.05 to $2,500.00 in all)"
    says(run("--baseline=main", tokens=5_000_000), 0, rise)
    says(gate("--baseline=main.json"), 0, rise)
    assert rise[1:] in Path("gate.xml").read_text()
    says(gate("--rule=cost <= 2"), 1, "it is $50.00 over 50 trials")
    assert gate("--rule=p95.tokens <= 4000")[0] == 1
    assert gate("--rule=p95.seconds <= 60")[0] == 0


def test_one_ungraded_answer_does_not_stop_a_good_run():
    rows = [f"q{n},Fee {n}?,{'$15' if n else ''},It is $15." for n in range(50)]
    Path("cases.csv").write_text("\n".join(["id,question,must_include,answer", *rows]))
    says(command("score", "--answers=cases.csv", "--rule=pass_rate >= 0.8"), 0, "Gate passed")
    assert report()["buckets"] == {"ungraded": 1, "correct": 49}


def test_runs_that_start_at_once_get_different_names():
    golden(2)
    # Each waits in its setup, after it has checked its name, until the other has come as far.
    Path("meet.py").write_text(
        "import contextlib, glob, os, time\n@contextlib.contextmanager\ndef up():\n"
        " open(f'{os.getpid()}.here', 'w').close()\n"
        " for _ in range(1200):\n  len(glob.glob('*.here')) < 2 and time.sleep(0.05)\n yield"
    )
    settings('setup = "meet.py:up"')
    with start("run", "agent.py:ask") as one, start("run", "agent.py:ask") as two:
        titles = [each.communicate(timeout=120)[0] for each in (one, two)]
    assert sorted("ask-1" in title for title in titles) == [False, True]
    assert report("ask-1")["id"] != report("ask-2")["id"]


@pytest.mark.parametrize(
    ("once", "config", "code", "kept"),
    [
        ("nothing", "", 0, "passed"),
        ("close", "", 1, "failed"),
        ("crash", "", 1, "failed"),
        ("crash", '[gate]\nmax_crashes = "10%"', 0, "passed"),
        ("stray", "", 1, "cannot tell"),
        ("exit", "", 2, "pending"),
        ("nothing", '[[constraints]]\nnever_call = ["serch"]', 1, "cannot tell"),
    ],
)
def test_pytest_agrees_with_the_gate(once, config, code, kept):
    golden(2)
    settings(FORBIDDEN + config)
    Path("agent.py").write_text(AGENT.replace('once=""', f"once={once!r}"))
    options = "--whichlayer=agent.py:ask", "--whichlayer-trials=5", "--whichlayer-need=4"
    with start("-p", "whichlayer", *options, module="pytest") as process:
        process.communicate(timeout=120)
    assert process.returncode == code
    assert report()["verdict"]["state"] == kept
    assert gate("--rule=4 of 5 trials")[0] == {"passed": 0, "failed": 1}.get(kept, 2)


def test_a_name_with_a_star_forbids_all_that_fit_it():
    settings('[[constraints]]\nnever_call = ["close_*"]\n')
    golden(2, forbidden_tools="Read *")
    assert run("--rule=violated <= 0", closes=1)[0] == run(ANY, peeks=1)[0] == 1


def test_a_misspelt_column_of_what_is_forbidden_is_refused():
    golden(2, forbiden_tools="close_account")
    says(run(ANY), 2, "Did you mean 'forbidden_tools'?")


def test_a_run_whose_gate_had_a_slip_in_it_is_no_baseline():
    golden(12)
    run("--name=good")
    run("--name=bad", wrong=12)
    assert command("gate", "bad", "--baseline=godo")[0] == 2
    assert run("--baseline=latest", wrong=12)[0] == 1


def test_a_steep_fall_that_is_not_significant_is_named_in_the_verdict():
    golden(12)
    run()
    says(run("--baseline=latest", wrong=3), 0, "though pass_rate fell 25.0 points")
