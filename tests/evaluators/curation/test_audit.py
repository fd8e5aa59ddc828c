from pathlib import Path

import pytest
from typer.testing import CliRunner

from whichlayer import Document
from whichlayer_app._cli.commands import app
from whichlayer_evaluators._cases import read_cases, read_corpus
from whichlayer_evaluators._curation.audit import Severity, audit_cases

CORPUS = [
    Document("fees#1", "The monthly fee is 1,200 euros.", source="policies", parent_id="fees"),
    Document("refunds", "A refund takes five days.", source="policies"),
    Document("t1", "A parcel was lost.", source="tickets", metadata={"title": "Oslo depot"}),
]
SOUND = {"question": "What is the fee?", "must_include": "1200 euros"}


def audit(*rows, corpus=CORPUS):
    return audit_cases(read_cases(rows, repeated_ids=True), corpus)


def faults(*rows):
    return [(f.severity, f.kind) for f in audit(*rows).findings if f.case_id]


@pytest.mark.parametrize("name", ["fees#1", "fees", "policies:fees", "gone or fees"])
def test_a_sound_case_has_no_finding_however_it_names_its_document(name):
    assert faults(SOUND | {"relevant_docs": name}) == []


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"relevant_docs": "gone"}, ("error", "unknown id")),
        ({"relevant_docs": "gone", "expected_tools": "ledger"}, ("warning", "unknown id")),
        ({"relevant_passages": "Cats sleep all day long."}, ("error", "unknown passage")),
        ({"must_include": "1300 euros"}, ("error", "unknown fact")),
        ({"relevant_docs": "refunds"}, ("warning", "fact")),
        ({"must_not_include": "1,200 euros"}, ("error", "clash")),
        ({"expected_tools": "Get Fee", "forbidden_tools": "get_fee"}, ("error", "clash")),
        ({"expected_sources": "Policies", "forbidden_sources": "policies"}, ("error", "clash")),
        ({"must_include": None, "must_not_include": "free"}, ("warning", "no answer")),
        ({"must_include": None, "no_marks": "Rude"}, ("warning", "judge")),
        ({"must_include": None}, ("warning", "no label")),
        ({"must_include": None, "full_marks": "Polite"}, ("warning", "judge")),
        ({"must_include": None, "expected_answer": "900 dollars"}, ("warning", "reference")),
    ],
)
def test_each_fault_is_found(cells, expected):
    assert faults(SOUND | cells) == [expected]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the monthly fee?", [("warning", "seems answered")]),
        ("What is the monthly fee in Japan?", []),
        ("Which parcel is at the Oslo depot?", []),
    ],
)
def test_an_unanswerable_case_is_doubted_when_a_sentence_covers_it(question, expected):
    assert faults({"question": question, "should_escalate": True}) == expected


def test_duplicates_are_found_by_id_and_by_question():
    again = SOUND | {"id": "a", "question": "what is the FEE"}
    assert faults(SOUND | {"id": "a"}, again) == [("error", "id"), ("warning", "duplicate")]


@pytest.mark.parametrize(("unanswerable", "warned"), [(1, True), (2, False), (4, False), (5, True)])
def test_ten_to_twenty_percent_unanswerable_is_healthy(unanswerable, warned):
    rows = [{"question": f"Q{n}?", "should_escalate": n < unanswerable} for n in range(20)]
    assert any(f.kind == "share" for f in audit(*rows, corpus=None).findings) is warned


def test_two_sources_are_counted_from_the_documents_that_a_case_needs():
    assert audit(SOUND | {"relevant_docs": "fees; t1"}).two_sources == 1
    assert audit(SOUND | {"relevant_docs": "fees; refunds"}).two_sources == 0


def test_a_public_set_has_no_errors(public_data):
    folder = public_data / "clapnq"
    found = audit_cases(read_cases(folder / "golden.csv"), read_corpus(folder))
    assert (found.cases, found.unanswerable, found.count(Severity.ERROR)) == (236, 39, 0)


def test_the_command_exits_with_1_for_a_wrong_case_and_shows_its_letters():
    Path("g.csv").write_text("id,question,must_include\nq1,Why?,Größe 東京\n", "utf-8")
    Path("page.md").write_text("Nothing of the kind.")
    result = CliRunner().invoke(app, ["cases", "check", "g.csv", "--corpus", "."])
    assert result.exit_code == 1
    assert "error: case q1: no document holds the fact 'Größe 東京'" in result.output


def test_what_init_writes_passes_the_check():
    assert "Wrote golden.csv" in CliRunner().invoke(app, ["init"]).output
    assert "Nothing wrong was found." in CliRunner().invoke(app, ["cases", "check"]).output


def test_the_corpus_of_the_settings_is_the_default():
    Path("whichlayer.toml").write_text('cases = "g.csv"\ncorpus = "."')
    Path("g.csv").write_text("id,question,must_include\nq1,Why?,42 days\n")
    Path("page.md").write_text("Nothing of the kind.")
    result = CliRunner().invoke(app, ["cases", "check"])
    assert result.exit_code == 1
    assert "no document holds the fact '42 days'" in result.output
