import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from judge_server import JudgeServer, fails
from whichlayer_app._cli.commands import app
from whichlayer_app._reports import render_text
from whichlayer_evaluators import InputError, evaluate
from whichlayer_evaluators._cases import read_cases

TICKET = "Hi! Sorry for the wait. The fee is $15, and it is not refundable. Paid on Friday. Cheers"
SCHEME = {
    "reasoning": "The fee settles it.",
    "must_include": ["$15", "Friday"],
    "full_marks": "Says $15, on Friday.",
    "partial_marks": "Says only the fee.",
    "no_marks": "Another fee.",
}


@pytest.fixture
def server(monkeypatch):
    Path("in.csv").write_text(f'id,question,expected_answer\na,What fee?,"{TICKET}"\n')
    with JudgeServer(SCHEME) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


def command(*arguments):
    return CliRunner().invoke(app, ["cases", *arguments], catch_exceptions=False)


def draft(*more, source="in.csv", output="out.csv"):
    return command("draft", source, "--judge", "smol", "--output", output, *more)


def rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_only_empty_cells_are_filled_and_every_row_and_column_stays(server):
    Path("in.csv").write_text(
        "ID,Question,Resolution,Must Include,Reviewed,should_escalate,Owner,Empty\n"
        f'007,What fee?,"{TICKET}",,,,0042,\n'
        f'008,Which fee?,"{TICKET}",fifteen,,,,\n'
        f'009,Whose fee?,"{TICKET}",,yes,,,\n'
        f'010,Weather?,"{TICKET}",,,yes,,\n'
        "011,Open ticket?,,,,,,\n"
        ",,,,,,a note,\n"
    )
    assert "6 rows to out.csv, 2 of them drafted" in draft("--from", "resolution").stdout
    before, after = rows("in.csv"), rows("out.csv")
    assert list(after[0]) == [*before[0], "full_marks", "partial_marks", "no_marks"]
    for old, new in zip(before, after, strict=True):
        assert all(new[name] == cell for name, cell in old.items() if cell)
    assert [row["Must Include"] for row in after] == ["$15; Friday", "fifteen", "", "", "", ""]
    assert [row["Reviewed"] for row in after] == ["no", "no", "yes", "", "", ""]
    assert len(server.requests) == 2


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl", "yaml"])
def test_the_cases_read_back_the_same_in_every_format(server, suffix):
    Path("in.yaml").write_text(
        f"- id: 1.10\n  question: =What fee?\n  expected_answer: {TICKET}\n"
        "  inputs: {user: 7, rate: 0.50}\n  relevant_docs: [2.10, 0042]\n  weight: 2\n"
    )
    draft(source="in.yaml", output=f"out.{suffix}")
    (old,), (new,) = read_cases("in.yaml").cases, read_cases(f"out.{suffix}").cases
    added = {name: SCHEME[name] for name in ("full_marks", "partial_marks", "no_marks")}
    assert new == old.model_copy(
        update=added | {"must_include": ("$15", "Friday"), "reviewed": False}
    )


def test_facts_and_criteria_that_the_answer_lacks_or_denies_are_left_out(server):
    facts = ["$15", "$150", "refundable", "Monday"]
    server.script = [SCHEME | {"must_include": facts, "full_marks": "Says $15 or 25%."}]
    assert "'$150', 'refundable' and 'Monday'" in draft().stderr
    (case,) = read_cases("out.csv").cases
    assert (case.must_include, case.full_marks) == (("$15",), None)


def test_a_failed_row_is_kept_and_drafted_by_a_second_go(server):
    Path("in.csv").write_text(f'question,answer\nWhat fee?,"{TICKET}"\nOdd fee?,"{TICKET}"\n')
    server.script = [lambda request: "Hm." if "Odd" in json.dumps(request) else SCHEME]
    done = draft()
    assert done.exit_code == 2 and "row 3: not drafted" in done.stderr
    assert [row["reviewed"] for row in rows("out.csv")] == ["no", ""]
    server.script, server.requests = [SCHEME], []
    assert draft(source="out.csv", output="again.csv").exit_code == 0
    assert len(server.requests) == 1


@pytest.mark.parametrize("reply", [fails(401), SCHEME | {"must_include": ["Monday"]}])
def test_nothing_is_written_when_nothing_was_drafted(server, reply):
    server.script = [reply]
    with pytest.raises(InputError):
        draft()
    assert server.requests and not Path("out.csv").exists()


def test_bad_arguments_are_refused_before_the_judge_is_called(server):
    with pytest.raises(InputError, match="exists"):
        draft(output="in.csv")
    with pytest.raises(InputError, match="end the name in"):
        draft(output="out.pdf")
    with pytest.raises(InputError, match="no column is named 'reply'"):
        draft("--from", "reply")
    assert not server.requests


def test_the_check_and_a_runs_report_count_unreviewed_cases(server):
    draft()
    assert "1 unreviewed case: 'a'" in command("check", "out.csv").stdout
    assert "1 of 1 case unreviewed" in str(render_text(evaluate(lambda q: "$15", "out.csv")))
    assert "case unreviewed" not in str(render_text(evaluate(lambda q: "$15", "in.csv")))


def test_llama_cpp_takes_the_request_and_no_invention_is_written(server, llama_url):
    Path("whichlayer.toml").write_text(
        f'[[judges]]\nmodel = "smol"\nbase_url = "{llama_url}"\nmax_tokens = 300\n'
    )
    try:
        draft()
    except InputError as error:
        # A tiny model may ramble or invent. The server must still have understood the request.
        assert any(f"not drafted: {cause}" in str(error) for cause in ("invalid", "truncated"))
    else:
        (case,) = read_cases("out.csv").cases
        assert all(fact.casefold() in TICKET.casefold() for fact in case.must_include)
