import gzip
import json
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from typer.testing import CliRunner

from collector.otlp_requests import request, span
from whichlayer_app._cli import run_reports
from whichlayer_app._cli import score as score_command
from whichlayer_app._cli.commands import app
from whichlayer_collector._otlp import parse_request
from whichlayer_collector._otlp.json_form import to_json
from whichlayer_evaluators import InputError

RIGHT, WRONG = "The fee is $15.", "The fee is $90."


@pytest.fixture(autouse=True)
def _files(_empty_folder, monkeypatch):
    for command in run_reports, score_command:
        monkeypatch.setattr(command, "reserved_output", lambda: nullcontext(sys.stdout))
    Path("whichlayer.toml").write_text('cases = "cases.csv"\n')
    Path("cases.csv").write_text("id,question,must_include\na,What fee?,$15\nb,What day?,Friday\n")


def agent(trace, question, answer=RIGHT, *, number=1, parent=None, start=None, **attributes):
    attributes["langfuse.observation.type"] = "agent"
    attributes["langfuse.observation.output"] = answer
    if question is not None:
        attributes["langfuse.observation.input"] = (
            json.dumps(question) if isinstance(question, list) else question
        )
    return span(trace, number, parent=parent, start=start or trace, **attributes)


def printed(*arguments):
    shown = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    return " ".join(shown.split())


def scored(*spans):
    Path("traces.pb").write_bytes(request(*spans))
    return printed("score", "--traces", "traces.pb")


def report():
    return json.loads(printed("report", "--format", "json"))


def trials():
    return [(trial["case"], trial["trial"], trial["bucket"]) for trial in report()["trials"]]


def test_traces_become_trials_and_nothing_drops_out_of_sight():
    shown = scored(agent(2, "what FEE", WRONG), agent(1, "What fee?"), agent(3, "Who?"), span(4, 1))
    assert trials() == [("a", 0, "correct"), ("a", 1, "wrong"), ("b", 0, "ungraded")]
    assert "2 traces left out" in shown and "no trace matches this case" in shown
    assert sum(report()["unmatched_traces"].values()) == 2
    assert WRONG in printed("explain", "latest", "a")
    printed("score", "--run", "latest")
    assert trials() == [("a", 0, "correct"), ("a", 1, "wrong"), ("b", 0, "ungraded")]


def test_a_gzipped_json_file_is_scored_without_the_rest_of_the_store():
    scored(agent(1, "What fee?", WRONG))
    as_json = to_json(parse_request(request(agent(2, "What fee?"))))
    Path("traces.json.gz").write_bytes(gzip.compress(as_json))
    printed("score", "--traces", "traces.json.gz")
    assert trials() == [("a", 0, "correct"), ("b", 0, "ungraded")]


@pytest.mark.parametrize(
    "label",
    [
        {"case_id": "a"},
        {"langfuse.trace.metadata.case_id": '"a"'},
        {"traceloop.association.properties.case_id": "a"},
        {"metadata": '{"case_id": "a"}'},
    ],
)
@pytest.mark.parametrize("question", ["How much is it?", None])
def test_a_case_id_matches_however_the_question_was_put(label, question):
    scored(span(1, 9, **label), agent(1, question, parent=9))
    assert trials()[0] == ("a", 0, "correct")


def test_a_trace_in_which_nothing_was_asked_or_done_is_no_trial():
    assert "1 trace left out" in scored(span(1, 1, case_id="a"), agent(2, "What fee?"))
    assert trials() == [("a", 0, "correct"), ("b", 0, "ungraded")]


def test_the_settings_name_the_attribute_with_the_id():
    Path("whichlayer.toml").write_text('cases = "cases.csv"\n[traces]\ncase_key = "row"\n')
    scored(agent(1, "How much?", row="a", case_id="b"))
    assert trials() == [("a", 0, "correct"), ("b", 0, "ungraded")]


def test_an_id_that_contradicts_the_question_matches_nothing():
    with pytest.raises(InputError, match="the id of one case and the question of another"):
        scored(agent(1, "What day?", case_id="a"))


def test_cases_that_share_a_question_are_told_apart_by_history():
    def before(topic):
        return [{"role": "user", "content": topic}, {"role": "assistant", "content": "Yes."}]

    cases = [
        {"id": topic, "question": "And the fee?", "history": before(topic), "must_include": "$15"}
        for topic in ("cards", "wires")
    ]
    Path("cases.json").write_text(json.dumps(cases))
    Path("whichlayer.toml").write_text('cases = "cases.json"\n')
    asked = [*before("wires"), {"role": "user", "content": "And the fee?"}]
    assert "several cases ask" in scored(agent(1, asked), agent(2, "And the fee?"))
    assert trials() == [("cards", 0, "ungraded"), ("wires", 0, "correct")]


def test_two_agents_with_one_trace_id_are_scored_and_explained_apart():
    day = agent(1, "What day?", "On Friday.", number=2, parent=9, start=5)
    scored(span(1, 9), agent(1, "What fee?", parent=9), day)
    assert trials() == [("a", 0, "correct"), ("b", 0, "correct")]
    assert "Friday." in (story := printed("explain", "latest", "b")) and RIGHT not in story


def test_stored_traces_are_picked_by_time_and_those_of_runs_are_left_out():
    now = time.time_ns()
    of_a_run = {f"langfuse.trace.metadata.{k}": v for k, v in [("case", "a"), ("trial", "0")]}
    of_a_run["whichlayer.tags"] = "{}"
    scored(
        agent(1, "What fee?", WRONG, start=now - 86_400 * 10**9),
        agent(2, "What fee?", start=now),
        agent(3, "What fee?", WRONG, start=now, **of_a_run),
    )
    assert "whichlayer run" in printed("score", "--traces", "store", "--since", "1h")
    assert trials() == [("a", 0, "correct"), ("b", 0, "ungraded")]


def test_the_settings_shape_a_trace_and_explain_keeps_those_of_the_run():
    Path("cases.csv").write_text("id,question,expected_sources\na,What fee?,policies\n")
    with Path("whichlayer.toml").open("a") as file:
        file.write('[traces.sources]\n"GET /kb" = "policies"\n')
    scored(agent(1, "What fee?"), span(1, 2, parent=1, name="GET /kb", start=1))
    Path("whichlayer.toml").unlink()
    assert report()["trials"][0]["checks"]["routing"]["status"] == "pass"
    assert "GET /kb" in printed("explain", "latest", "a")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--traces", "none.json"], "cannot read none.json"),
        (["--traces", "cut.jsonl"], "To score any sound part"),
        (["--traces", "cases.csv"], "cases.csv"),
        (["--traces", "store"], "no traces to score"),
        (["--traces", "store", "--since", "lately"], "is not a time"),
        (["--traces", "cut.jsonl", "--since", "1h"], "Give --traces store"),
        (["--traces", "store", "--run", "latest"], "give either"),
    ],
)
def test_bad_input_is_refused_and_makes_no_run(arguments, message):
    line = to_json(parse_request(request(agent(1, "What fee?")))).strip()
    Path("cut.jsonl").write_bytes(line + b"\n" + line[:50])
    with pytest.raises(InputError, match=message):
        printed("score", *arguments)
    assert printed("runs") == ""


def test_a_trace_that_lacks_its_agents_usual_search_is_no_clean_pass():
    Path("cases.csv").write_text("id,question,must_include,relevant_docs\na,What fee?,$15,fees\n")
    search = {
        "langfuse.observation.type": "retriever",
        "langfuse.observation.input": "What fee?",
        "langfuse.observation.output": json.dumps([{"id": "fees", "text": RIGHT}]),
    }
    scored(agent(1, "What fee?"), span(1, 2, parent=1, **search), agent(2, "What fee?"))
    assert trials() == [("a", 0, "correct"), ("a", 1, "ungraded")]


def test_a_plain_attribute_is_a_tag_and_explain_shows_another_wording():
    scored(agent(1, "How much is it?", case_id="a", release="42"), agent(2, "What fee?", WRONG))
    printed("score", "--traces", "store", "--tag", "release=42")
    assert trials() == [("a", 0, "correct"), ("b", 0, "ungraded")]
    assert "How much is it? (the trace's own words)" in printed("explain", "latest", "a")


def test_an_export_of_nothing_leaves_the_last_one_whole():
    Path("kept.jsonl").write_text("earlier")
    with pytest.raises(InputError, match="left as it is"):
        printed("export", "--tag", "x=y", "--output", "kept.jsonl")
    assert Path("kept.jsonl").read_text() == "earlier"
