import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from whichlayer_collector import Trace
from whichlayer_evaluators import Case
from whichlayer_evaluators._scoring.grades import fingerprint_of

AGENT = """
import itertools
calls = itertools.count()

def ask(question):
    with open("asked", "a") as file:
        print(question, file=file)
    return "It is $9." if question == "Flaky?" and next(calls) == 0 else "It is $15."
"""
CASES = "id,question,must_include\ngood,Fee?,$15\nbad,Day?,Friday\nbare,Hm?,\nflaky,Flaky?,$15\n"
USED = "--whichlayer=agent.py:ask", "--whichlayer-cases=cases.csv"


@pytest.fixture(autouse=True)
def _files(_empty_folder, monkeypatch):
    Path("agent.py").write_text(AGENT)
    Path("cases.csv").write_text(CASES)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def run_pytest(*arguments):
    """-p finds the plugin by its entry point."""
    command = [sys.executable, "-m", "pytest", "-p", "whichlayer", "--junitxml=out.xml", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def outcomes():
    cases = ElementTree.parse("out.xml").iter("testcase")
    return {c.get("name"): [each.tag for each in c if each.tag != "properties"] for c in cases}


def test_a_case_that_the_agent_labelled_is_no_test_until_it_is_reviewed():
    header = "id,question,must_include,labels_from,reviewed\n"
    Path("cases.csv").write_text(header + "copied,Day?,Friday,agent,no\n")
    assert "set its reviewed to yes" in run_pytest(*USED).stderr
    Path("cases.csv").write_text(header + "copied,Day?,Friday,agent,no\nread,Fee?,$15,agent,yes\n")
    assert "left out 1 case" in run_pytest(*USED).stdout
    assert outcomes() == {"read": []}


def test_unused_it_adds_no_test_and_loads_nothing():
    Path("test_own.py").write_text(
        "import sys\ndef test_own():\n"
        "    assert not {'whichlayer', 'whichlayer_evaluators', 'pydantic'} & set(sys.modules)\n"
    )
    assert run_pytest().returncode == 0
    assert outcomes() == {"test_own": []}
    assert not Path(".whichlayer").exists()


def test_each_case_is_a_test_and_an_ungraded_one_is_not_green():
    done = run_pytest(*USED, "--whichlayer-trials=5", "--whichlayer-need=4")
    assert done.returncode == 1
    assert outcomes() == {"good": [], "bad": ["failure"], "bare": ["error"], "flaky": []}
    assert "0 of 5 trials passed; wrong" in done.stdout
    assert "Friday" in done.stdout
    assert "flaky, 4 of 5 trials passed" in done.stdout


def test_only_selected_cases_are_asked_and_clean_fails_a_lucky_one():
    Path("mine.py").write_text(
        "from whichlayer_evaluators import Result\n"
        "def polite(trace, case):\n    return Result.failed(0, 'no greeting')\n"
    )
    Path("whichlayer.toml").write_text('checks = ["mine.py:polite"]')
    done = run_pytest(*USED, "-k", "good", "--whichlayer-clean")
    assert (done.returncode, Path("asked").read_text()) == (1, "Fee?\n")
    assert "polite failed: no greeting" in done.stdout


def test_a_missing_agent_is_an_error_in_every_case():
    done = run_pytest("--whichlayer=nowhere.py:ask", USED[1])
    assert list(outcomes().values()) == [["error"]] * 4
    assert "Traceback" not in done.stdout


def test_a_persons_grade_settles_a_case():
    about = fingerprint_of(Trace(answer="It is $15."), Case(id="bare", question="Hm?"))
    Path("whichlayer-grades.yaml").write_text(f"grade: correct\nfingerprint: {about}\n")
    assert run_pytest(*USED, "-k", "bare").returncode == 0
    assert outcomes() == {"bare": []}
