import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from judge_server import JudgeServer
from judging import graded
from whichlayer_app._cli.commands import app
from whichlayer_app._reports import GATE_FORMATS
from whichlayer_evaluators import InputError, Result, evaluate
from whichlayer_evaluators._decisions.gates import Finding, Gate, State

CASES = [{"id": f"q{n}", "question": f"Fee {n}?", "must_include": ["$15"]} for n in range(10)]


def right(question):
    return "The fee is $15."


def wrong(question):
    return "The fee is $9."


def invoke(*arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return done.exit_code, done.stdout


def verdict(*arguments):
    code, text = invoke("gate", *arguments)
    return code, text.splitlines()[-1]


def process(*arguments):
    command = [sys.executable, "-m", "whichlayer_app", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def test_the_exit_code_has_its_reason_on_the_last_line():
    evaluate(right, CASES)
    assert verdict("--rule", "pass_rate >= 1") == (0, "Gate passed: 1 requirement met.")
    code, line = verdict("--rule", "recall >= 0.8")
    assert code == 2
    assert line.startswith("Gate cannot tell: recall >= 0.8: recall was skipped in every trial")
    evaluate(wrong, CASES)
    code, line = verdict("--rule", "pass_rate >= 1")
    assert (code, line[:39]) == (1, "Gate failed: pass_rate >= 1: it is 0.00")


def test_reports_in_git_need_no_store_and_flags_add_to_the_settings(monkeypatch):
    for name, agent in ("right", right), ("again", right), ("wrong", wrong):
        invoke("report", evaluate(agent, CASES).id, "--output", f"ci/{name}.json")
    Path("ci/whichlayer.toml").write_text('[gate]\nbaseline = "right.json"\nrules = ["wrong<=1"]')
    Path("ci/sub").mkdir()
    monkeypatch.chdir("ci/sub")
    assert verdict("../again.json")[0] == 0
    code, text = invoke("gate", "../wrong.json", "--rule", "guessed<=0", "--output", "gate.xml")
    assert code == 1
    assert all(words in text for words in ("wrong<=1", "guessed<=0", "pass_rate -100.0 points"))
    assert ElementTree.parse("gate.xml").find(".//failure") is not None
    assert not Path(".whichlayer").exists()


@pytest.mark.parametrize(
    "flag",
    ["--margin=5", "--margin=nan", "--max-errors=-1", "--max-errors=1.5", "--min-kappa=nan"],
)
def test_a_bad_option_is_named(flag):
    with pytest.raises(InputError, match=flag.partition("=")[0]):
        invoke("gate", "--rule", "wrong <= 0", flag)


def test_run_refuses_a_bad_rule_before_the_agent_is_loaded_and_gates_on_a_good_one():
    Path("agent.py").write_text("open('loaded', 'w').close()\nask = lambda question: 'It is $9.'\n")
    Path("cases.csv").write_text("id,question,must_include,answer\na,Fee?,$15,It is $15.\n")
    run = "run", "agent.py:ask", "--cases", "cases.csv"
    refused = process(*run, "--gate", "--rule", "pas_rate >= 1")
    assert (refused.returncode, Path("loaded").exists()) == (2, False)
    assert "Did you mean 'pass_rate'" in refused.stderr
    Path("whichlayer.toml").write_text('[gate]\nrules = ["pass_rate >= 1"]')
    failed = process(*run, "--gate")
    assert (failed.returncode, failed.stdout.splitlines()[-1][:11]) == (1, "Gate failed")
    passed = process("score", "--answers", "cases.csv", "--gate")
    assert (passed.returncode, passed.stdout.splitlines()[-1][:11]) == (0, "Gate passed")


def judged_run(*script):
    cases = [{"id": c["id"], "question": c["question"], "full_marks": "Says $15"} for c in CASES]
    with JudgeServer(*script) as server:
        Path("whichlayer.toml").write_text(
            f'concurrency = 1\n[[judges]]\nmodel = "j"\nbase_url = "{server.url}"\nretries = 0\n'
            '[judging]\ncache = false\nconcurrency = 1\nclaims = "none"\n'
        )
        return evaluate(right, cases)


def test_a_judge_that_gives_no_verdict_cannot_pass():
    judged_run(*[graded("A")] * 4, *[{}] * 30)
    code, line = verdict("--rule", "correctness >= 0.8")
    assert code == 2
    assert "4 of 10 scored" in line


def test_a_judges_own_pass_flag_counts_for_nothing():
    judged_run(*[graded("C") | {"pass": True}] * 30)
    assert verdict("--rule", "correctness >= 0.8")[0] != 0


def test_a_judge_must_be_calibrated_to_the_required_kappa():
    judged_run(*[graded("A")] * 5, *[graded("C")] * 5)
    gate = "--rule", "correctness >= 0.5", "--min-kappa"
    code, line = verdict(*gate, "0.6")
    assert (code, "no calibration" in line) == (2, True)
    # They agree on 9 of 10, where chance gives 5: kappa is 0.8.
    rows = [f"q{n},{'correct' if n < 4 else 'wrong'}" for n in range(10)]
    Path("labels.csv").write_text("\n".join(["id,correctness", *rows]))
    invoke("calibrate", "latest", "--labels", "labels.csv")
    assert verdict(*gate, "0.8")[0] == 0
    code, line = verdict(*gate, "0.81")
    assert (code, "kappa is 0.800" in line) == (2, True)


def test_an_error_in_one_case_leaves_the_next_untouched():
    def mine(trace, case):
        return Result.passed(1 / (case.id != "q0"))

    evaluate(right, CASES, checks=[mine])
    assert verdict("--rule", "mine >= 1")[0] == 2
    assert verdict("--rule", "mine >= 1", "--max-errors", "1")[0] == 0


def test_crashes_cannot_hide_behind_a_check_that_skips_them():
    def agent(question):
        return right(question) if "0" in question else 1 / 0

    evaluate(agent, CASES)
    assert verdict("--rule", "correctness >= 0.1")[0] == 1
    code, line = verdict("--rule", "correctness >= 0.8", "--max-crashes=9")
    assert (code, "without the 9 trials that crashed" in line) == (2, True)
    assert verdict("--rule", "correctness >= 0.1", "--max-crashes=9", "--max-unscored=90%")[0] == 0


def test_junit_has_a_test_for_each_case_and_an_ungraded_one_is_an_error():
    cases = [CASES[0], {"id": '<b>&"', "question": "A?", "must_include": ["Friday"]}]
    evaluate(lambda q: "$15 ]]> \x00\x1b\uffff", [*cases, {"id": "c", "question": "B?"}], trials=2)
    invoke("report", "--output", "out.xml")
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    found = {case.get("name"): case[0].tag for case in suite}
    assert found == {"q0": "system-out", '<b>&"': "failure", "c": "error"}


@given(st.text(st.characters() | st.sampled_from("<>&\"']\ufffe\uffff\ud800\x00\r\n|")))
def test_any_text_leaves_the_xml_valid_and_the_markdown_table_whole(text):
    gate = Gate(text, text, (Finding(text, State.FAILED, text, text, flaky=(text,)),))
    xml, markdown = ("".join(GATE_FORMATS[name](gate)) for name in ("junit", "md"))
    assert len(ElementTree.fromstring(xml.encode()).findall(".//failure")) == 1
    (row,) = [line for line in markdown.split("\n") if line.startswith("| FAILED")]
    bare = row.replace("\\\\", "").replace("\\|", "")
    assert bare.count("|") == 4


def test_markdown_keeps_users_text_as_text():
    gate = Gate("<img>", None, (Finding("a", State.FAILED, "@team [x](y)"),))
    markdown = "".join(GATE_FORMATS["md"](gate))
    assert r"\<img\>" in markdown
    assert r"`@team` \[x\](y)" in markdown


@pytest.mark.parametrize(
    "bad",
    ["--rule=pas_rate>=1", "--baseline=gone", "--min-kappa=high", "--format=pdf", "--output=a.pdf"],
)
def test_a_gate_that_stops_leaves_no_earlier_pass_in_its_files(bad):
    evaluate(right, CASES)
    gate = "gate", "--rule=pass_rate>=1", "--output=gate.xml", "--output=gate.md"
    assert invoke(*gate)[0] == 0
    with pytest.raises(InputError) as refusal:
        invoke(*gate, bad)
    (test,) = ElementTree.parse("gate.xml").iter("testcase")
    assert test.find("error").get("message") == str(refusal.value).removesuffix(".")
    assert Path("gate.md").read_text().startswith("## Gate on latest: cannot tell")


def test_a_report_that_stops_leaves_no_earlier_junit_pass_and_spares_a_baseline():
    run = evaluate(right, CASES)
    for file in "cases.xml", "baseline.json":
        invoke("report", run.id, "--output", file)
        with pytest.raises(InputError, match="no run 'gone'"):
            invoke("report", "gone", "--output", file)
    assert ElementTree.parse("cases.xml").getroot().get("errors") == "1"
    evaluate(right, CASES)
    assert verdict("--baseline", "baseline.json")[0] == 0
