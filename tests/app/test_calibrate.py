import csv
import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import openpyxl
import pytest
from typer.testing import CliRunner

from judge_server import JudgeServer
from making import score_again, score_answers
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Label, Store
from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._runs import calibrations_of, find_run
from whichlayer_evaluators._runs.calibrations import find_calibration
from whichlayer_evaluators._scoring.verifier.offline import offline_verifier
from whichlayer_evaluators._settings import Settings

RIGHT, HALF, WRONG = "The fee is $15, due on Friday.", "The fee is $15.", "=The fee is $99."
DOCUMENTS = [{"id": "fees", "text": RIGHT}, {"id": "cats", "text": "Cats purr."}]


def scored(answers, labels=None, **settings):
    rows = [
        {"id": f"{number:03}", "question": f"Fee {number}?", "answer": answer}
        | {"documents": DOCUMENTS}
        | (labels or {"must_include": ["$15", "Friday"]})
        for number, answer in enumerate(answers)
    ]
    Path("answers.json").write_text(json.dumps(rows))
    with Store.open() as store:
        file = read_answers("answers.json", None)
        return score_answers(file, Settings(**settings), store, name="r", source="a.json").id


def printed(*arguments):
    return CliRunner().invoke(app, ["calibrate", *arguments], catch_exceptions=False).stdout


def figures(labels, *arguments, name="labels.csv"):
    Path(name).write_text(labels)
    return json.loads(printed("r", "--labels", name, "--format", "json", *arguments))


def sheet(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_sample_is_seeded_and_spread_over_the_verdicts_which_it_hides():
    scored([RIGHT] * 20 + [HALF] * 3 + [WRONG] * 3)
    for name, seed in ("a.csv", "0"), ("b.csv", "0"), ("c.csv", "1"):
        printed("r", "--sample", "9", "--output", name, "--seed", seed)
    rows = sheet("a.csv")
    assert rows == sheet("b.csv") != sheet("c.csv")
    assert Counter(row["answer"] for row in rows) == {RIGHT: 3, HALF: 3, f"'{WRONG}": 3}
    assert (
        " ".join(rows[0]) == "case trial check question answer expected scale label reviewer note"
    )
    assert {row["label"] for row in rows} == {""}
    with pytest.raises(InputError, match="exists"):
        printed("r", "--sample", "9", "--output", "a.csv")
    with pytest.raises(InputError, match="nothing is labelled yet"):
        printed("r", "--labels", "a.csv")


def test_a_workbook_that_was_filled_in_reads_back():
    scored([RIGHT, HALF, WRONG])
    printed("r", "--sample", "50", "--output", "s.xlsx", "--check", "faithfulness")
    book = openpyxl.load_workbook("s.xlsx")
    header, *rows = book.active.iter_rows()
    at = {cell.value: place for place, cell in enumerate(header)}
    for row in rows:
        assert row[at["answer"]].data_type == "s" and "[fees]" in row[at["evidence"]].value
        row[at["label"]].value = row[at["answer"]].value != WRONG
    book.save("s.xlsx")
    (check,) = json.loads(printed("r", "--labels", "s.xlsx", "--format", "json"))["checks"]
    assert check["check"] == "faithfulness"
    assert check["judges"][0]["agreement"]["confusion"] == [[1, 0], [0, 2]]


@pytest.mark.parametrize(
    "labels",
    [
        "case,reviewer,label\n000,a1,yes\n001,A1,B\n002,a1,0\n000,b1,1\n001,b1,Correct.\n002,b1,c",
        "My labels\n\nCase;Label 1;Label 2\n000;WAHR;x\n001;0,5;1,0\n;;\n002;FALSCH;wrong",
        "id,correctness (a1),b1 correctness,judge_label\n000,1,1,0\n001,.5,1,0\n002,0,0,0",
        "question\ta1\tb1\nfee 0\t1\t1\nFee 1?\t0.5 - partial\t1\nFee 2?\t0\t0",
        '{"labels": [{"case": "000", "rater_a": true, "rater_b": 1}, '
        '{"case": "001", "rater_a": 0.5, "rater_b": 1}, '
        '{"case": "002", "rater_a": 0, "rater_b": 0}]}',
    ],
)
def test_long_and_wide_forms_give_the_same_figures(labels):
    scored([RIGHT, HALF, WRONG])
    (check,) = figures(labels, name="labels.txt")["checks"]
    (pair,), (judge,) = check["people"], check["judges"]
    assert pair["confusion"] == [[1, 0, 0], [0, 0, 1], [0, 0, 1]]
    assert pair["kappa"] == pytest.approx(0.5)
    assert judge["agreement"]["kappa"] == 1
    assert [each["case"] for each in check["disagreements"]] == ["001"]
    assert any("kappa is 0.50, under 0.7" in warning for warning in check["warnings"])


def test_each_file_that_names_nobody_is_one_person():
    scored([RIGHT, WRONG])
    Path("other.csv").write_text("case,label\n000,1\n001,0")
    (check,) = figures("case,label\n000,1\n001,0", "--labels", "other.csv")["checks"]
    assert check["raters"] == ["labels", "other"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("case,label\n000,2", "row 2, column 'label': '2' is not a grade"),
        ("case,label\n000,1 wrong", "is not a grade"),
        ("case,label\n000,1\n000,0", "row 3: case '000' has another correctness label"),
        ("case,label,label\n000,1,0", "two columns are named 'label'"),
        ("case,correctness_score\n000,1", "no column holds labels"),
        ("case,check,label\n000,tone,1", "row 2: the run has no check 'tone'"),
        ("case,relevance\n000,3", "Give its id in 'document'"),
        ("case,label\nzzz,1", "has no case 'zzz'"),
        ("case,answer,label\n000,Another answer.,1", "the answer is not the one in run 'r'"),
        ("label,note\n1,fine", "no column says which case"),
    ],
)
def test_labels_that_cannot_be_trusted_are_refused_with_the_cause(labels, message):
    scored([RIGHT])
    with pytest.raises(InputError, match=re.escape(message)):
        figures(labels)


def test_undefined_figures_are_explained_and_never_nan():
    scored([RIGHT, RIGHT])
    (check,) = figures("case,label\n000,1\n001,1")["checks"]
    assert check["judges"][0]["agreement"]["kappa"] is None
    text = printed("r", "--labels", "labels.csv")
    assert "kappa is undefined" in text and "nan" not in text.lower()


def test_wrong_passes_are_listed_first():
    scored([WRONG, RIGHT])
    (check,) = figures("case,label,note\n000,1,\n001,0,old fee")["checks"]
    assert [each["case"] for each in check["disagreements"]] == ["001", "000"]
    assert "labels: wrong (old fee)" in printed("r", "--labels", "labels.csv")


def test_stored_labels_follow_a_run_scored_again_and_the_newest_result_is_kept(
    store_url, monkeypatch
):
    monkeypatch.setenv("WHICHLAYER_DB", store_url)
    run = scored([RIGHT, WRONG, RIGHT])
    with pytest.raises(InputError, match="the store has no labels"):
        printed("r")

    def label(case, value):
        about = {"trace_id": None, "run_id": run, "case_id": case, "trial": 0}
        return Label(**about, reviewer="a1", kind="faithfulness", value=value)

    with Store.open() as store:
        store.labels.put([label("000", True), label("001", "unsupported"), label("002", "meh")])
        assert "1 stored label left out" in printed("r")
        subject = "faithfulness", "offline verifier", offline_verifier(Settings()).version
        assert find_calibration(store, *subject).agreement.kappa == 1
        store.labels.put([label("002", 0)])
        again = score_again(find_run(store, "r"), None, Settings(), name="again")
        printed("again")
        (kept,) = calibrations_of(again, "faithfulness").values()
        assert (kept.run, kept.agreement.kappa) == (again.id, pytest.approx(0.4))
        stricter = Settings(verifier={"threshold": 1})
        changed = score_again(again, None, stricter, name="changed")
        assert list(calibrations_of(changed, "faithfulness").values()) == [None]


def test_the_suggested_weights_give_the_promised_verdicts():
    loose = "The fee is $15 by cheque."
    answers = [RIGHT, loose, WRONG] * 6
    labels = "case,faithfulness\n" + "".join(
        f"{n:03},{a == RIGHT}\n" for n, a in enumerate(answers)
    )
    scored(answers)
    (before,) = figures(labels)["checks"]
    suggested = before["refit"]["weights"]
    assert before["judges"][0]["agreement"]["kappa"] < 0.7
    text = printed("r", "--labels", "labels.csv")
    table = text[text.index("[verifier.weights]") :].split("\n\n")[0]
    assert tomllib.loads(table)["verifier"] == {"weights": suggested}
    scored(answers, verifier={"weights": suggested})
    assert figures(labels)["checks"][0]["judges"][0]["agreement"]["kappa"] == 1


def test_a_panel_and_each_of_its_judges_are_measured_on_answers_and_rubrics():
    def grade(request):
        good = request["model"] == "kind" or "$99" not in request["messages"][-1]["content"]
        grades = request["response_format"]["json_schema"]["schema"]["properties"].get("grade")
        if grades is None:
            return "Only answers are graded here."
        best, worst = ("A", "C") if "A" in grades["enum"] else sorted(grades["enum"])[::-2]
        return {"reasoning": "Because.", "grade": best if good else worst}

    with JudgeServer(grade) as server:
        judges = [{"model": name, "base_url": server.url} for name in ("kind", "sharp")]
        rubrics = [{"name": "tone", "criteria": "It is polite."}]
        scored([RIGHT, WRONG], {"expected_answer": RIGHT}, judges=judges, rubrics=rubrics)
    checks = figures("case,correctness,tone\n000,1,2\n001,0,0")["checks"]
    assert [check["check"] for check in checks] == ["correctness", "tone"]
    for check in checks:
        kappas = {judge["judge"]: judge["agreement"]["kappa"] for judge in check["judges"]}
        assert kappas == {"panel (kind, sharp)": pytest.approx(1 / 3), "kind": 0, "sharp": 1}
        assert all(judge["prompt_version"] for judge in check["judges"])


def test_search_results_are_sampled_and_compared_from_0_to_4():
    def grade(request):
        schema = request["response_format"]["json_schema"]["schema"]
        if "results" not in schema["properties"]:
            return "Only results are graded here."
        grades = {"r1": "4", "r2": "0"}.items()
        return {"results": [{"id": id, "reasoning": "So.", "grade": g} for id, g in grades]}

    scored([RIGHT])
    with pytest.raises(InputError, match="Score it again with a judge"):
        printed("r", "--sample", "5", "--check", "relevance", "--output", "s.csv")
    with JudgeServer(grade) as server:
        scored([RIGHT], judges=[{"model": "m", "base_url": server.url}])
    printed("r", "--sample", "5", "--check", "relevance", "--output", "s.csv")
    shown = {row["document"]: row["text"] for row in sheet("s.csv")}
    assert shown == {"fees": RIGHT, "cats": "Cats purr."}
    (check,) = figures("case,doc_id,label\n000,fees,3\n000,cats,0\n000,gone,1")["checks"]
    (judge,) = check["judges"]
    assert (judge["judge"], judge["too_kind"], check["ungraded"]) == ("m", 1, 1)
    assert judge["agreement"]["confusion"][4] == [0, 0, 0, 1, 0]
