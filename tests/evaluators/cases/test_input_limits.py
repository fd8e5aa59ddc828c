"""Workbooks with far cells, CSV cells cut at a comma, and texts past their limits."""

import csv
import json
import random
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_collector._store import Store
from whichlayer_evaluators import Case, InputError
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._cases.tables.formats import read_table
from whichlayer_evaluators._runs import find_run
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings


def workbook(cells):
    book = openpyxl.Workbook()
    for place, value in ({"A1": "question", "A2": "What is the fee?"} | cells).items():
        book.active[place] = value
    return book


@pytest.mark.parametrize("far", ["Z1048576", "XFD1048576", "XFD3"])
def test_a_stray_far_cell_is_read_at_its_place_without_the_cells_between(far):
    book = workbook({far: "stray"})
    book.create_sheet("notes")["XFC1000000"] = "another"
    book.save("g.xlsx")
    cell = book.active[far]
    read_table("g.xlsx")  # Loads the libraries, so that only the reading is measured.
    tracemalloc.start()
    first, stray = read_table("g.xlsx").rows
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000
    assert first.cells == {"question": "What is the fee?"}
    assert stray.place == f"sheet 'Sheet', row {cell.row}"
    assert stray.cells == {"question": None, f"column {cell.column}": "stray"}


def test_a_far_cell_with_only_a_format_changes_nothing():
    book = workbook({})
    book.active["XFD1048576"].number_format = "0%"
    book.save("g.xlsx")
    assert [case.question for case in read_cases("g.xlsx").cases] == ["What is the fee?"]


def test_cells_scattered_over_too_large_a_sheet_are_refused():
    book = workbook({})
    for number in range(3, 4001):
        book.active.cell(number, number, "x")
    book.save("g.xlsx")
    with pytest.raises(InputError, match="4,000 rows and 3,999 columns"):
        read_table("g.xlsx")


def save_with_shared_text(text, cells):
    """As Excel saves a workbook: a text once, and its number in each cell that shows it."""
    workbook({}).save("plain.xlsx")
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    names = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    rows = '<row><c t="s"><v>0</v></c></row>' * cells
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("g.xlsx", "w") as book:
        book.writestr("xl/texts.xml", f'<sst xmlns="{names}"><si><t>{text}</t></si></sst>')
        for part in plain.namelist():
            xml = plain.read(part).decode().replace("</sheetData>", f"{rows}</sheetData>")
            listing = f'<Override PartName="/xl/texts.xml" ContentType="{kind}"/>'
            book.writestr(part, xml.replace("<Default", f"{listing}<Default", 1))


def test_a_shared_text_is_read_unless_it_is_long_and_shown_in_very_many_cells():
    save_with_shared_text("Größe?", 1)
    assert read_table("g.xlsx").rows[-1].cells == {"question": "Größe?"}
    save_with_shared_text("x" * 32_000, 16_000)
    with pytest.raises(InputError, match="over 500 MB of text"):
        read_table("g.xlsx")


def table(text):
    Path("g.csv").write_text(text)
    return read_table("g.csv")


def test_a_very_wide_header_over_very_many_short_rows_is_refused():
    header = ",".join(["question", "id", *(f"note {n}" for n in range(4000))])
    with pytest.raises(InputError, match="4,002 columns"):
        table(header + "\nWhy?" * 4000)


@pytest.mark.parametrize(
    "text",
    [
        "question,must_include,scenario\nLimit?,€40,cards\nPrice?,€3,500\n",
        "question,must_include,scenario\nLimit?,40,cards\nSeats?,up to 12,000 seats\n",
        "question,expected_answer,must_include\nLimit?,None.,no\nPrice?,It is $ 7,250.50 a year\n",
        "question,must_include,relevant_docs\nLimit?,40,101\nSeats?,12,000,\n",
        "question,must_include,relevant_docs\nLimit?,$40,limits\nPrice?,$3,500\n",
        "question,expected_answer,must_include\nLimit?,$40,40 dollars\nPrice?,$3,500\n",
    ],
)
def test_a_number_cut_at_its_comma_is_refused_with_its_row(text):
    with pytest.raises(InputError, match=r"row 3: the comma in .* double quotes"):
        table(text)


@pytest.mark.parametrize(
    "row", ["Seats?,12,000 seats", "Hello, what is the limit?,40", "Since?,May 5, 2024"]
)
def test_weaker_signs_of_a_cut_cell_are_warned_of_with_the_row(row):
    [warning] = table(f"question,must_include,note\nLimit?,40,new\n{row}\n").warnings.all()
    assert "row 3: the comma in" in warning


@pytest.mark.parametrize(
    "text",
    [
        'question,must_include,scenario\nPrice?,"$3,500",cards\n',
        'question,must_include,scenario\nPrice?,$3,"500"\n',
        "question;must_include;scenario\nPrice?;$3;500\n",
        "id,question\n1,100 dollars is the fee?\n",
        "question,max_cost,max_seconds\nPrice?,$1,120\n",
        "question,must_include,relevant_docs\nPrice?,$3,500\nLimit?,none,501\n",
        "question, must_include, scenario\nPrice?, $3, cards\n",
    ],
)
def test_cells_that_are_whole_are_read_in_silence(text):
    assert table(text).warnings.all() == ()


@pytest.mark.parametrize("seed", range(5))
def test_amounts_that_a_program_wrote_are_read_as_written(seed):
    rng = random.Random(seed)
    rows = [[f"${rng.randrange(10 ** rng.randint(1, 7)):,}" for _ in range(2)] for _ in range(50)]
    with Path("g.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["question", "must_include"], *rows])
    assert [list(row.cells.values()) for row in read_table("g.csv").rows] == rows


def test_an_overlong_answer_or_document_is_an_error_for_its_row_alone():
    fine = "The fee is $5."
    texts = [(fine, fine), (fine.ljust(1_000_001, "x"), fine), (fine, fine.ljust(5_000_001, "x"))]
    rows = [
        {"question": f"Fee {n}?", "must_include": "$5", "answer": answer}
        | {"documents": [{"id": "fees", "text": document}]}
        for n, (answer, document) in enumerate(texts)
    ]
    Path("a.json").write_text(json.dumps(rows))
    command = [sys.executable, "-m", "whichlayer_app", "score", "--answers", "a.json"]
    subprocess.run(command, check=True, capture_output=True)
    with Store.open() as store:
        outcomes = list(find_run(store, "latest").trials())
    assert [outcome.bucket for outcome in outcomes] == ["correct", "ungraded", "ungraded"]
    assert "the answer has 1,000,001 characters" in outcomes[1].reason
    assert "the document 'fees' has 5,000,001 characters" in outcomes[2].reason


def test_an_overlong_text_hides_no_forbidden_call_and_no_crash():
    scorer, long = Scorer(Settings()), "x" * 5_000_001
    steps = (Step(kind=StepKind.TOOL, name="export", source="export", output=long),)
    trace = Trace(question="Fee?", answer="$5", steps=steps)
    case = Case(id="1", question="Fee?", forbidden_tools=[{"name": "export"}])
    assert scorer.score(trace, case).bucket == "violated"
    crash = replace(trace, answer=None, ending=Ending.ERROR, error="KeyError")
    assert scorer.score(crash, Case(id="1", question="Fee?")).bucket == "crashed"
    live = scorer.results(["faithfulness", "tools"], trace, case)
    assert [result.status for result in live.values()] == ["error", "fail"]
