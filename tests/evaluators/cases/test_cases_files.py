import json
from pathlib import Path

import openpyxl
import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_answers, read_cases, read_corpus, write_cases
from whichlayer_evaluators._model import Case

CSV = "id;question;weight\r\n0042;Größe, bitte?;1,5\r\n"
ROW = json.dumps({"id": "0042", "question": "Größe, bitte?", "weight": 1.5})
YAML = "- id: 0042\n  question: Größe, bitte?\n  weight: 1.5\n"
EXPECTED = (Case(id="0042", question="Größe, bitte?", weight=1.5),)


def save_workbook(name, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)
    return book


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", CSV),
        ("g.csv", "sep=;\r\n" + CSV),
        ("g.csv", "Our questions;;\r\n;;\r\n" + CSV + ";;\r\n"),
        ("g.tsv", CSV.replace(";", "\t")),
        ("g.json", f"[{ROW},]"),
        ("g.json", f'{{"cases": [{ROW}]}}'),
        ("g.json", f"```json\n[{ROW}]\n```\n"),
        ("g.jsonl", f"\n{ROW}\n\n"),
        ("g.yaml", YAML),
        ("g.yaml", YAML.replace("weight: ", "weight:\xa0")),
        ("export", YAML),
    ],
)
def test_a_file_gives_the_same_cases_however_it_was_saved(name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    assert read_cases(name).cases == EXPECTED


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "cp1252", "utf-16", "xlsx"])
def test_excels_files_load_through_every_reader(saved_as):
    rows = [["id", "question", "answer", "text"], ["0042", "Größe, bitte?", "Süß", "Maß"]]
    name = "f.xlsx" if saved_as == "xlsx" else "f.csv"
    if saved_as == "xlsx":
        save_workbook(name, rows)
    else:
        Path(name).write_bytes("".join(";".join(row) + "\r\n" for row in rows).encode(saved_as))
    assert [(c.id, c.question) for c in read_cases(name).cases] == [("0042", "Größe, bitte?")]
    assert [(a.case_id, a.answer) for a in read_answers(name, None).answers] == [("0042", "Süß")]
    assert [(d.id, d.text) for d in read_corpus(name)] == [("0042", "Maß")]


def test_a_spreadsheets_numbers_are_read_as_shown():
    book = save_workbook("g.xlsx", [["id", "question", "must_include"], [42, "Fee?", 0.029]])
    book.active["A2"].number_format = "0000"
    book.active["C2"].number_format = "0.0%"
    book.save("g.xlsx")
    [case] = read_cases("g.xlsx").cases
    assert (case.id, case.must_include) == ("0042", ("2.9%",))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "yaml"])
def test_saving_and_loading_changes_nothing_and_escapes_no_letter(suffix):
    case = Case(
        id="0042",
        question="=Größe 東京",
        expected_answer=("None",),
        relevant_passages=("| a | b |\n|---|---|\n| 1; 2 | 3 |", "Größe 東京"),
    )
    write_cases([case], f"g.{suffix}")
    assert read_cases(f"g.{suffix}").cases == (case,)
    assert Path(f"g.{suffix}").read_text("utf-8").count("Größe 東京") == 2


def test_a_saved_cell_is_no_formula():
    write_cases([Case(id="a", question="=1+1")], "g.csv")
    assert "a,'=1+1" in Path("g.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("g.csv", b"", "no rows"),
        ("g.csv", b"id,query\n1,Why?\n", "Rename 'query' to 'question'"),
        ("g.csv", b'id,question\n1,"Why?\n2,How?\n', "line 2: the quote"),
        ("g.csv", b"id,question\n1,Why, then?\n", "3 cells under a header of 2"),
        ("g.csv", b"question,must_include\n,x\n", "question is empty"),
        ("g.csv", b"<!DOCTYPE html><p>Sign in", "web page"),
        ("g.jsonl", b'{"question": "A"}\n{"question": }\n', "line 2"),
        ("g.json", b"[" * 100_000, "nested"),
        ("g.yaml", b"- question: A\n  question: B\n", "given twice"),
        ("g.xlsx", b"PK\x03\x04cut", "cannot be opened"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(name, data, cause):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_cases(name)


def test_a_row_of_words_like_text_and_title_is_not_taken_for_the_header():
    Path("g.csv").write_text("question,kind,part\nWhy?,text,title\n")
    assert read_cases("g.csv").cases[0].metadata == {"kind": "text", "part": "title"}
