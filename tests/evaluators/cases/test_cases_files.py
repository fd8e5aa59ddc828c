import json
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_answers, read_cases, read_corpus, write_cases
from whichlayer_evaluators._model import Case

CSV = "id;question;weight\r\n0042;Größe, bitte?;1,5\r\n"
ROW = json.dumps({"id": "0042", "question": "Größe, bitte?", "weight": 1.5})
YAML = "- id: 0042\n  question: Größe, bitte?\n  weight: 1.5\n"
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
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
        ("g.csv", 'id, question, weight\n"0042" , "Größe, bitte?" , 1.5\n'),
        ("g.tsv", CSV.replace(";", "\t")),
        ("g.json", f"[{ROW},]"),
        ("g.json", f'{{"cases": [{ROW}]}}'),
        ("g.json", f"```json\n[{ROW}]\n```\n"),
        ("g.jsonl", f"\n{ROW}\n\n"),
        ("g.yaml", YAML),
        ("g.yaml", YAML.replace("weight: ", "weight:\xa0")),
        ("g.yaml", "- <<: {id: 0042, weight: 9}\n  question: Größe, bitte?\n  weight: 1.5\n"),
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
        ("g.csv", b"id,qestion\n1,Why?\n", "Rename 'qestion' to 'question'"),
        ("g.csv", b'id,question\n1,"Why?\n2,How?\n', "line 2: the quote"),
        ("g.csv", b"id,question\n1,Why, then?\n", "3 cells under a header of 2"),
        ("g.csv", b"question,must_include\n,x\n", "question is empty"),
        ("g.csv", b"<!DOCTYPE html><p>Sign in", "web page"),
        ("g.jsonl", b'{"question": "A"}\n{"question": }\n', "line 2"),
        ("g.json", b"[" * 100_000, "nested"),
        ("g.yaml", b"- question: A\n  question: B\n", "given twice"),
        ("g.yaml", b"[" * 100_000, "nest"),
        ("g.yaml", b"- &row {question: A, inputs: *row}", "no &row comes before"),
        ("g.yaml", b"- question: A\n  must_include: !important", "line 2: .* for a tag"),
        ("g.yaml", b"- question: A\n  must_include: [$1,200]", "line 2: YAML ends an item"),
        ("g.yaml", ALIASES.encode(), "aliases repeat"),
        ("g.csv", b'question,id\n"Pro" plan?,1\n', "line 2: .*around the whole cell"),
        ("g.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("g.csv", "question\nCafé? Café".encode()[:-1], "damaged"),
        ("g.xls", b"\xd0\xcf\x11\xe0", "an xls file.*Give CSV, xlsx"),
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


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("What’s the fee in €?", "cp1252"),
        ("Wie groß ist die Gebühr?", "mac_roman"),
        ("Ile kosztuje przesyłka?", "cp1250"),
        ("Сколько стоит доставка?", "cp1251"),
        ("配送料はいくらですか", "cp932"),
        ("运费是多少", "gbk"),
    ],
)
def test_a_legacy_encoding_is_read_and_named(question, encoding):
    Path("g.csv").write_bytes(f"question\r\n{question}\r\n".encode(encoding))
    golden = read_cases("g.csv")
    assert golden.cases[0].question == question
    assert "not UTF-8" in golden.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_long_cell_and_the_first_accent_after_it_are_read_whole(encoding):
    question = "Why? " * 60_000 + "Größe für Café-Kunden?"
    Path("g.csv").write_bytes(f"id,question\n1,{question}\n".encode(encoding))
    assert read_cases("g.csv").cases[0].question == question


def test_text_that_yaml_takes_for_a_comment_is_warned_of():
    Path("g.yaml").write_text("- question: Größe of order #17?\n", "utf-8")
    assert "line 1: YAML takes '#17?'" in read_cases("g.yaml").warnings[0]


def test_ids_in_brackets_are_not_read_as_pythons_numbers():
    [case] = read_cases([{"question": "Why?", "relevant_docs": "[12_3, 14_1]"}]).cases
    assert [needed.ids for needed in case.relevant_docs] == [("12_3",), ("14_1",)]


def test_a_workbooks_merged_cells_dates_and_line_breaks_are_read_as_shown():
    rows = [["scenario", "question", "must_include"], ["fees", "A_x000D_\nB?", date(2025, 3, 1)]]
    book = save_workbook("g.xlsx", [*rows, [None, "C?", True], [None, "D?", "=1+1"]])
    book.active.merge_cells("A2:A3")
    book.create_sheet("old", 0).append(["id", "question", "scenario", "weight"])
    book["old"].sheet_state, book.active = "hidden", 1
    book.save("g.xlsx")
    golden = read_cases("g.xlsx")
    assert [(case.scenario, case.question, case.must_include) for case in golden.cases] == [
        ("fees", "A\nB?", ("2025-03-01",)),
        ("fees", "C?", ("true",)),
        (None, "D?", ()),
    ]
    [warning] = golden.warnings
    assert "row 4: a formula has no value" in warning
