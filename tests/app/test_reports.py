import csv
import io
import json

import pytest

from whichlayer_app._demo import CASES, support
from whichlayer_app._reports import FORMATS, render_explanation
from whichlayer_evaluators import evaluate


def report(run, format):
    return "".join(FORMATS[format](run))


def words(text):
    return " ".join(text.split())


def echoed(text):
    """A failed trial with this text as its id, scenario, question and answer."""
    case = {"id": text, "scenario": text, "question": text, "must_include": "Friday"}
    return evaluate(lambda question: question, [case], name="echo")


def test_the_text_report_fits_one_screen_and_keeps_every_layer_and_check():
    run = evaluate(support, CASES, values={"scrub_ids": True}, name="demo")
    text = report(run, "text")
    lines = text.splitlines()
    assert len(lines) <= 45
    assert max(map(len, lines)) <= 100
    assert "Fix first rewrite:" in words(text)
    for name, check in run.summary.checks.items():
        assert name.partition("@")[0] in text
        assert any(line.startswith(check.layer) for line in lines)


def test_an_agent_with_no_decorators_is_told_what_would_turn_checks_on():
    text = words(report(echoed("When?"), "text"))
    assert "wrong 1 100%" in text
    assert "Fix first layer unknown" in text
    assert "routing: turn on with an expected_sources column" in text
    assert "@wl.retriever on each search function" in text
    assert "@10" not in text


def test_json_has_the_promised_keys_and_null_for_what_was_not_scored():
    cases = [{"id": id, "question": f"Is it {id}?", "must_include": id} for id in ("red", "blue")]
    run = evaluate(lambda question: "It is red.", cases, trials=2, name="nightly")
    found = json.loads(report(run, "json"))
    assert (found["format"], found["name"]) == (1, "nightly")
    correctness = found["metrics"]["correctness"]
    counts = [correctness[key] for key in ("mean", "passed", "failed", "skipped", "errors")]
    assert counts == [0.5, 2, 2, 0, 0]
    for metric in correctness, found["metrics"]["pass_rate"]:
        assert (metric["low"], metric["high"]) == pytest.approx((0.0126, 0.9874), abs=1e-4)
    assert [found["metrics"]["recall"][key] for key in ("mean", "low", "high")] == [None] * 3
    halves = {"1": 0.5, "2": 0.5}
    promised = {"icc": 1, "pass_all": halves, "pass_any": halves, "flaky": []}
    assert {key: found["reliability"][key] for key in promised} == promised
    assert found["buckets"] == {"correct": 2, "wrong": 2}
    assert found["causes"] == {"unknown": 2}
    trial = found["trials"][0]
    assert {"case", "trial", "trace_id", "question", "answer", "also", "confirmed"} <= trial.keys()
    recall = trial["checks"]["recall"]
    assert (recall["status"], recall["score"], recall["evidence"]) == ("skip", None, [])


@pytest.mark.parametrize("format", FORMATS)
def test_other_scripts_are_shown_as_typed(format):
    text = report(echoed("Größe 東京"), format)
    assert "Größe 東京" in text
    assert "\\u" not in text


@pytest.mark.parametrize("formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)"])
def test_a_formula_stays_text_in_csv(formula):
    [row] = csv.DictReader(io.StringIO(report(echoed(formula), "csv")))
    assert {row[name] for name in ("case", "scenario", "question", "answer")} == {f"'{formula}"}


def test_markup_stays_text_in_markdown():
    text = report(echoed("<b>a</b> | [b](c) *d*"), "md")
    assert r"| \<b\>a\</b\> \| \[b\](c) \*d\* |" in text
    # Only the command, in a code block, has it as typed.
    assert [line[:18] for line in text.splitlines() if "<b>" in line] == ["whichlayer explain"]
    assert "```sh\nwhichlayer explain" in text


def test_markup_and_escape_codes_stay_text_in_the_terminal():
    case = {"id": "a", "question": "[red]x[/red] \x1b[2J :smile:", "must_include": "Friday"}
    run = evaluate(lambda question: question, [case])
    for text in report(run, "text"), str(render_explanation(run, "a")):
        assert r"[red]x[/red] \x1b[2J :smile:" in text
        assert "\x1b" not in text


def test_an_explanation_does_not_list_a_ranking_of_zero_as_passed():
    run = evaluate(support, CASES, values={"scrub_ids": True})
    text = str(render_explanation(run, "q16"))
    labels = [line.split()[0] for line in text.splitlines() if line[:1].isalpha()]
    story = ["Question", "Route", "Rewrite", "Search", "Missing", "Answer", "Sentences", "Cause"]
    assert [label for label in labels if label in story] == story
    assert "ndcg" not in text
