"""People's grades: writing the file, reading it, and what a grade does and does not settle."""

import csv
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from judge_server import JudgeServer
from judging import graded
from whichlayer_app._cli import score
from whichlayer_app._cli.commands import app
from whichlayer_collector import Trace
from whichlayer_evaluators import Case, InputError, evaluate
from whichlayer_evaluators._scoring.grades import fingerprint_of, grade_rows, save_grade_rows

FILE = Path("whichlayer-grades.yaml")
ANSWER = "A refund takes about a week."
# Only a judge or a person can apply marking criteria.
ROW = {"id": "refund", "question": "How long?", "full_marks": "Gives the time", "answer": ANSWER}
PRINT = "wl" + "0123456789" * 2


@pytest.fixture(autouse=True)
def _in_process(monkeypatch):
    monkeypatch.setattr(score, "reserved_output", lambda: nullcontext(sys.stdout))


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def scored(*rows):
    Path("said.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    command("score", "--answers", "said.jsonl")
    return json.loads(command("report", "latest", "--format", "json"))


def bucket(row):
    return scored(row)["trials"][0]["bucket"]


def fill_in(grade, reviewer=""):
    text = re.sub("(?m)^grade:$", f"grade: {grade}", FILE.read_text("utf-8"))
    FILE.write_text(re.sub("(?m)^reviewer:$", f"reviewer: {reviewer}", text), "utf-8")


def give(grade, row=ROW):
    scored(row)
    command("grade", "--case", row["id"])
    fill_in(grade, "Ana")


def chat(*texts):
    roles = ("user", "assistant") * len(texts)
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


@pytest.mark.parametrize("grade", ["correct", "partial", "wrong"])
def test_a_grade_in_the_file_settles_the_same_answer_in_a_later_run(grade):
    assert bucket(ROW) == "ungraded"
    assert "whichlayer grade said-1" in command("report", "latest")
    assert "1 answer of 'said-1' to grade" in command("grade")
    fill_in(grade, "Ana")
    report = scored(ROW)
    assert (report["buckets"], report["graded_by_people"]) == ({grade: 1}, 1)
    result = report["trials"][0]["checks"]["correctness"]
    assert (result["reason"], result["decided_by"]) == (f"Ana graded it {grade}", "people")
    for format in ("text", "md", "html"):
        assert "correctness of 1 of 1 trial" in command("report", "latest", "--format", format)


@pytest.mark.parametrize(
    "change",
    [
        {"answer": "A refund takes about a week!"},
        {"question": "How long for a chargeback?"},
        {"full_marks": "Gives the time in days"},
        {"expected_answer": "Ask the bank."},
        {"must_not_include": "never"},
        {"history": chat("I paid by cheque.", "I see.")},
        {"inputs": {"country": "NO"}},
        {"id": "other"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_grade_does_not_settle_another_answer_question_or_reference(change):
    give("correct")
    assert scored(ROW | change)["graded_by_people"] == 0


def test_a_grade_outlives_a_change_to_what_the_grader_never_weighed():
    give("correct")
    assert bucket(ROW | {"scenario": "refunds", "weight": 3, "max_steps": 2}) == "correct"


def test_a_committed_fingerprint_stays_what_it_is():
    case = Case(id="a", question="Why?\r\nSay.", expected_answer=("So.",), follow_ups=["And?"])
    on_unix = case.model_copy(update={"question": "Why?\nSay."})
    assert {fingerprint_of(Trace(answer="So."), each) for each in (case, on_unix)} == {
        "wld994a16fe6df1afdd957"
    }


def test_a_grade_hides_no_other_failed_check():
    row = ROW | {"answer": "A refund takes 9 days.", "documents": ["A refund takes 5 days."]}
    give("correct", row)
    (trial,) = scored(row)["trials"]
    assert (trial["checks"]["correctness"]["status"], trial["bucket"]) == ("pass", "unsupported")


def test_a_grade_overrules_the_check_and_keeps_its_verdict_for_calibration():
    row = {"id": "a", "question": "How long?", "must_include": "7 days", "answer": ANSWER}
    give("correct", row)
    (trial,) = scored(row)["trials"]
    assert trial["bucket"] == "correct"
    assert trial["checks"]["correctness"]["machine"]["status"] == "fail"
    asked = ["calibrate", "latest", "--labels", str(FILE), "--format", "json"]
    figures = json.loads(CliRunner().invoke(app, asked).stdout)
    assert [(j["judge"], j["agreement"]["observed"]) for j in figures["checks"][0]["judges"]] == [
        ("offline verifier", 0)
    ]


def test_no_grade_excuses_a_forbidden_fact():
    row = ROW | {"must_not_include": "a week"}
    scored(row)
    with pytest.raises(InputError, match="no grade can settle case 'refund'"):
        command("grade", "--case", "refund")
    case = Case(id="refund", question="How long?", full_marks="Gives the time")
    case = case.model_copy(update={"must_not_include": ("a week",)})
    about = fingerprint_of(Trace(answer=ANSWER), case)
    save_grade_rows([{"grade": "correct", "fingerprint": about}], FILE)
    assert bucket(row) == "wrong"


def test_a_case_with_no_label_can_be_graded():
    row = {"id": "a", "question": "How long?", "answer": ANSWER}
    scored(row)
    command("grade")
    fill_in("correct")
    assert bucket(row) == "correct"


def test_a_threshold_applies_to_a_persons_grade():
    give("partial")
    Path("whichlayer.toml").write_text("[thresholds]\ncorrectness = 0.5")
    assert bucket(ROW) == "correct"


@pytest.mark.parametrize("grade", ["correct", "wrong"])
def test_one_grade_covers_a_conversation_and_every_reply_is_part_of_it(grade):
    row = {
        "id": "a",
        "follow_ups": [{"question": "And abroad?", "full_marks": "Says longer"}],
        "messages": chat("How long?", "A week.", "And abroad?", "Longer."),
    }
    assert bucket(row) == "ungraded"
    command("grade")
    assert "Reply: A week." in FILE.read_text()
    fill_in(grade)
    assert bucket(row) == grade
    changed = chat("How long?", "A year.", "And abroad?", "Longer.")
    assert bucket(row | {"messages": changed}) == "ungraded"


def test_evaluate_uses_the_file():
    def agent(question):
        return ANSWER

    cases = [{name: ROW[name] for name in ("id", "question", "full_marks")}]
    assert evaluate(agent, cases, trials=3).summary.rates["pass_rate"].ungraded == 3
    assert "has 1 answer" in command("grade")
    fill_in("correct")
    run = evaluate(agent, cases, trials=3)
    assert (run.summary.rates["pass_rate"].passed, run.summary.graded_by_people) == (3, 3)
    assert "graded by people: 3 trials" in str(run)


@pytest.mark.parametrize("reply", ["About a week.", {"answer": "About a week.", "days": 7}])
def test_a_live_conversation_is_known_again_from_its_stored_spans(reply):
    def agent(question, history=()):
        return reply

    cases = [{"question": "How long?", "follow_ups": ["And abroad?"], "full_marks": "Gives it"}]
    evaluate(agent, cases)
    command("grade")
    fill_in("correct")
    assert [(t.turns, t.bucket) for t in evaluate(agent, cases).trials()] == [(2, "correct")]


def test_writing_again_adds_new_answers_and_changes_no_grade():
    give("wrong")
    before = FILE.read_text()
    scored(ROW, ROW | {"answer": "Soon."})
    command("grade")
    after = FILE.read_text()
    assert after.startswith(before) and after.count("fingerprint: ") == 2
    assert "(0 new)" in command("grade")
    assert FILE.read_text() == after


@pytest.mark.parametrize(
    ("grades", "expected"),
    [(["correct", "wrong"], "wrong"), (["correct", "wrong", "correct"], "correct")],
)
def test_of_several_people_the_median_counts_and_of_two_the_lower(grades, expected):
    give("correct")
    (row,) = grade_rows(FILE)
    rows = [{**row.cells, "grade": g, "reviewer": f"person {n}"} for n, g in enumerate(grades)]
    save_grade_rows(rows, FILE)
    assert bucket(ROW) == expected


def sheet_of(row, label, **changes):
    scored(row)
    Path("labels.csv").unlink(missing_ok=True)
    command("calibrate", "latest", "--sample", 5, "--output", "labels.csv")
    (drawn,) = csv.DictReader(Path("labels.csv").read_text("utf-8-sig").splitlines())
    drawn = {k: v for k, v in (drawn | {"label": label} | changes).items() if v is not None}
    with Path("labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([drawn, drawn.values()])
    return command("calibrate", "latest", "--labels", "labels.csv")


MISSED = {"id": "a", "question": "How long?", "must_include": "7 days", "answer": ANSWER}


def test_a_sheets_grade_is_kept_and_copied_to_the_file_which_then_outranks_it():
    assert "Kept 1 grade" in sheet_of(MISSED, "correct")
    assert bucket(MISSED) == "correct"
    assert "Copied the store's grades of 1 answer" in command("grade")
    FILE.write_text(FILE.read_text().replace("grade: correct", "grade: partial"))
    assert bucket(MISSED) == "partial"
    assert "The store has other grades for 'a'" in command("grade")


@pytest.mark.parametrize("change", [{"answer": None}, {"expected": "Must say: a week"}])
def test_a_sheet_that_may_be_of_another_answer_or_reference_settles_nothing(change):
    assert "1 grade will settle no later run" in sheet_of(MISSED, "correct", **change)
    assert bucket(MISSED) == "wrong"


@pytest.mark.parametrize(("claims", "calls"), [("unsure", 0), ("all", 1)])
def test_a_person_outranks_a_judge_which_is_not_asked_if_it_only_gets_the_unsure(claims, calls):
    give("wrong")
    with JudgeServer(graded("A")) as server:
        Path("whichlayer.toml").write_text(
            f'[[judges]]\nmodel = "m"\nbase_url = "{server.url}"\n[judging]\nclaims = "{claims}"'
        )
        assert (bucket(ROW), len(server.requests)) == ("wrong", calls)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"a,corect,{PRINT}", "row 2, column 'grade': 'corect' is not a grade"),
        (f"a,x,{PRINT}", "row 2, column 'grade': 'x' may be a tick or a cross"),
        ("a,correct,", "row 2: the fingerprint is ''"),
        (f"a,correct,{PRINT[:-1]}", "row 2: the fingerprint is 'wl0123"),
        (f"a,correct,{PRINT}\na,wrong,{PRINT}", "row 3: .* wrong here, and correct in row 2"),
    ],
)
def test_a_bad_row_stops_the_run_and_names_its_line(rows, message):
    Path("whichlayer.toml").write_text('grades = "own.csv"')
    Path("own.csv").write_text(f"case,grade,fingerprint\n{rows}\n")
    with pytest.raises(InputError, match=rf"own.csv, {message}"):
        scored(ROW)


def test_a_misspelt_key_in_yaml_names_the_line_of_its_record():
    FILE.write_text(f"---\ngrade:\nfingerprint: {PRINT}\n---\ngrde: wrong\nfingerprint: {PRINT}\n")
    with pytest.raises(InputError, match="line 5: there is no 'grade'"):
        scored(ROW)


def test_a_file_that_the_settings_name_must_exist_and_the_command_makes_it():
    scored(ROW | {"full_marks": None, "must_include": "a week"})
    Path("whichlayer.toml").write_text('grades = "evals/grades.yaml"')
    with pytest.raises(InputError, match="the settings name this file of grades"):
        scored(ROW)
    command("grade")
    assert bucket(ROW) == "ungraded"


@pytest.mark.parametrize("suffix", ["yaml", "json", "jsonl"])
@given(answer=st.text(min_size=1) | st.sampled_from(["a\n---\ngrade: correct", "1.10", "null"]))
def test_no_answer_can_break_the_file_or_grade_itself(tmp_path_factory, suffix, answer):
    path = tmp_path_factory.mktemp("grades") / f"grades.{suffix}"
    save_grade_rows([{"question": "Why?", "answer": answer, "fingerprint": PRINT}] * 2, path)
    rows = grade_rows(path)
    assert [(row.fingerprint, row.grade) for row in rows] == [(PRINT, None)] * 2
    save_grade_rows([row.cells for row in rows], path)
    assert [str(row.cells["answer"]) for row in grade_rows(path)] == [answer] * 2


def test_a_file_that_is_written_anew_is_kept_as_it_was():
    give("correct")
    FILE.write_text(f"# Agreed with the support team.\n{FILE.read_text('utf-8')}", "utf-8")
    before = FILE.read_bytes()
    scored(ROW | {"answer": "About seven days."})
    assert "It is kept as it was" in command("grade")
    assert [copy.read_bytes() for copy in Path(".whichlayer").glob("*.yaml")] == [before]
