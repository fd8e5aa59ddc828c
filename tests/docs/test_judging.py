"""The guides that use a judge, with a scripted one."""

import csv
import re
from pathlib import Path

import openpyxl
import pytest

from docs.pages import follows
from docs.project import BUCKETS, REFUND, trials, write_corpus, write_rows
from judge_server import JudgeServer
from judging import blocks, graded, ranked, verdict, verdicts

RUN = "whichlayer run agent.py:support --cases golden.csv"


def agrees(request):
    """The best grade for all but a rubric, which is partly met."""
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    shown = dict(blocks(request))
    if "claims" in fields:
        claims = [label.removeprefix("claim-") for label in shown if label.startswith("claim-")]
        return verdicts(*(verdict(id, ("d1", shown["document-d1"])) for id in claims))
    if "results" in fields:
        return ranked(4)
    return graded(next(each for each in ("A", "pass", "1") if each in fields["grade"]["enum"]))


@pytest.fixture
def judge(terminal):
    with JudgeServer(agrees) as server:
        terminal.env["OPENAI_BASE_URL"] = server.url
        yield server


@follows("golden-sets.md")
def test_cases_are_run_checked_sampled_and_drafted(page, terminal, judge):
    page.save("talks.yaml", "yaml")
    page.run("--cases talks.yaml")
    (talk,) = terminal.report()["trials"]
    assert (talk["bucket"], talk["turns"]) == ("correct", 2)

    page.save("promptfooconfig.yaml", "yaml")
    converted = page.start("--cases promptfooconfig.yaml")
    converted.wait()
    assert "'javascript'" in converted.err
    assert terminal.report()["buckets"] == {"correct": 1}

    write_corpus({"refunds": "A refund takes a week.", "shipping": "Express costs $12.50."})
    assert "5 business days" in page.run("cases check", code=1)

    Path("tickets.csv").write_text("description,resolution\nWhen is my payout?,Hi! In 5 days.\n")
    page.run("cases sample")
    marks = {"full_marks": "Says 5 days.", "partial_marks": "Says soon.", "no_marks": "Says never."}
    judge.script = [{"reasoning": "The time settles it.", "must_include": ["5 days"], **marks}]
    page.run("cases draft")
    (row,) = csv.DictReader(Path("drafts.csv").read_text("utf-8-sig").splitlines())
    assert row.items() >= {"must_include": "5 days", "reviewed": "no", **marks}.items()


@follows("judges.md")
def test_answers_are_graded_by_people_and_by_a_judge_that_is_then_measured(page, terminal, judge):
    grade_in_a_file(page, terminal)
    ask_a_judge(page, terminal, judge)
    calibrate(page, terminal)


def grade_in_a_file(page, terminal):
    page.save("marked.csv", "csv", REFUND)
    page.run("whichlayer run")
    assert terminal.report()["buckets"] == {"ungraded": 1}
    page.run("whichlayer grade")
    written, shown = Path("whichlayer-grades.yaml").read_text(), page.take("yaml")
    assert written.endswith(re.sub(r"(?m)^(grade|reviewer):.*", r"\1:", shown))
    Path("whichlayer-grades.yaml").write_text(shown)
    page.run("score --run")
    assert terminal.report()["buckets"] == {"correct": 1}


def ask_a_judge(page, terminal, judge):
    # A list price holds only at its provider's address.
    Path("whichlayer.toml").write_text('[prices."gpt-4o-mini"]\ninput = 0.15\noutput = 0.6')
    page.stand_ins = {"...": "sk-own", "http://127.0.0.1:8080/v1": judge.url}
    page.run("export OPENAI_API_KEY")
    assert re.search(r"(?s)gpt-4o-mini.*\$", page.run("--dry-run"))
    assert judge.requests == []
    assert re.search(r"Judge +gpt-4o-mini", page.run("--max-cost"))
    assert terminal.report()["buckets"] == BUCKETS
    assert {headers["authorization"] for headers in judge.headers} == {"Bearer sk-own"}

    provider = page.take("toml", "[[judges]]")
    page.settings("[[rubrics]]", beside=provider)
    terminal.run(RUN)
    assert judge.requests[-1]["model"] == "qwen3-32b"
    assert "authorization" not in judge.headers[-1]
    trial = trials(terminal.report())["refund"]
    assert (trial["bucket"], trial["checks"]["next_step"]["score"]) == ("lucky", 0.5)
    Path("whichlayer.toml").unlink()


def calibrate(page, terminal):
    cases = [{"question": f"Fee {n}?", "must_include": "$5"} for n in range(60)]
    write_rows("said.jsonl", *(c | {"answer": f"${5 + n % 2}"} for n, c in enumerate(cases)))
    terminal.run("whichlayer score --answers said.jsonl")
    page.run("--sample 50")
    book = openpyxl.load_workbook("labels.xlsx")
    header, *rows = book.active.rows
    column = {cell.value: number for number, cell in enumerate(header)}
    assert len(rows) == 50
    for row in rows:
        row[column["label"]].value = "correct" if row[column["answer"]].value == "$5" else "wrong"
    book.save("labels.xlsx")
    assert re.search(r"(?s)kappa.* 50 +.*1\.00", page.run("--labels labels.xlsx"))
