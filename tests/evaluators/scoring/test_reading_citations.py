"""Citation markers and lists of sources are citations, and hide no claim."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traces import case, outcome, result, search, trace
from whichlayer import Document
from whichlayer_evaluators._scoring.verifier import claims, markers, without_markers

LOCKERS = Document(
    "kb/locker_rules.pdf", "A locker costs $4 a day. Padlocks are sold at reception."
)
SAUNA = Document("sauna.md", "The sauna opens at noon. Towels are provided for members.")
DOCUMENTS = (LOCKERS, SAUNA)
FACT = "A locker costs $4 a day"


def answered(answer, documents=DOCUMENTS):
    return trace(search("locker", *documents), answer=answer)


def statuses(answer, documents=DOCUMENTS):
    checks = outcome(answered(answer, documents), case(must_include=["$4"])).checks
    return checks["faithfulness"].status, checks["citations"].status


def said(answer):
    return [claim.text.rstrip(" .") for claim in claims(answer, DOCUMENTS)]


NAMING = [
    " [doc{n}].",
    " [Source {n}].",
    " (Source {n}).",
    " (see document {n}).",
    ".<sup>{n}</sup>",
    "<sup>[{n}]</sup>.",
    ".{raised}",
    " [{file}#page=7].",
    " [{file}, pp. 7-9].",
    "【6:2†{file}】.",
    "【F:{file}†L3-L8】.",
    " (Source: {file}, p. 7).",
    " ({file}, page 7).",
    " ([{file}](https://gym.example/a)).",
    " <cite>{file}</cite>.",
    ". Source: {file}",
    ".\n\n**Source:** `{file}`",
    ".\n\n*Source: {title}, section 2.1*",
    ".\n\nQuelle: {file}, S. 7",
    ".\n\n出典：{file}",
    ".\n\nSources: [{n}]",
    ".\n\nSource: Document {n}",
    ".\n\n### Sources\n\n- {file} (pages 7, 9)",
    ".\n\n---\n**References**\n1. [{title}]({file})",
    ".\n\nSources:\n{file}",
    ".\n\nSources:\n* {file} – Price List (2024)",
    ".\n\nSources:\n* {file} – Sauna",
    ".[^9]\n\n[^9]: {file}, page 7",
    ".[^rules]\n\n[^rules]: {file}",
    " [5].\n\nReferences:\n5. {file} (page 12)",
    " [5].\n\n[5] {file}",
    " [5].\n\n[5]: {file}",
    ".\n\n> Source (Doc id: {file}): {excerpt}...",
]
RIGHT = {"n": 1, "raised": "¹", "file": "locker_rules.pdf", "title": "Locker Rules"}
WRONG = {"n": 2, "raised": "²", "file": "sauna.md", "title": "Sauna"}


@pytest.mark.parametrize("form", NAMING)
def test_a_form_that_names_a_document_is_no_claim_and_is_checked(form):
    right = FACT + form.format(**RIGHT, excerpt=LOCKERS.text[:30])
    wrong = FACT + form.format(**WRONG, excerpt=SAUNA.text[:30])
    assert said(right) == said(wrong) == [FACT]
    assert statuses(right) == ("pass", "pass")
    assert statuses(wrong) == ("pass", "fail")


@pytest.mark.parametrize(
    "form",
    [
        "{}【6:2†source】.",
        "{}【3†L10-L14】.",
        "{}. \ue200filecite\ue202turn2file7\ue201",
        "{}. \ue200cite\ue202turn0search3\ue202turn0news1\ue201",
        "{}. citeturn0search3",
        "\ue203{}.\ue204\ue202turn0file5",
        "{}. \\ue202turn0search5",
        "{}. :contentReference[oaicite:7]{{index=7}}",
        "[cite_start]{} [cite: 31, 32].",
        '<cite index="7-2,7-3">{}</cite>.',
        "{} [web:17].",
        "{} (p. 17).",
        "{}.\n\nSource: Member Handbook, page 17",
        "{} [1].\n\nSources:\n[1] Prices and Opening Hours",
    ],
)
def test_a_form_that_names_no_document_cites_but_cannot_be_checked(form):
    answer = form.format(FACT)
    assert said(answer) == [FACT]
    checks = outcome(answered(answer), case(), require_citations=True).checks
    assert checks["citation_coverage"].status == "pass"
    assert checks["citations"].reason == "the answer's markers name no document"


@pytest.mark.parametrize(
    "tail",
    [
        " (Source: a survey of 75 members).",
        " (Source: sauna.md, entry is $75).",
        " (sauna.md, page 75 dollars).",
        " [Source: $75 Deposit Policy].",
        " [75-day].",
        " [75%].",
        "【6:2†deposit $75】.",
        ".<sup>plus $75</sup>",
        ". \ue200a deposit is $75\ue201",
        '. <cite index="1-1">A deposit is $75</cite>.',
        ".[^1]\n\n[^1]: A deposit is $75.",
        ".[^1]\n\n[^1]: locker_rules.pdf, which adds a $75 deposit",
        ".\n\nSources:\n- locker_rules.pdf: a deposit is $75",
        ".\n\nSources:\n- locker_rules.pdf (75)",
        ".\n\nSources:\n- locker_rules.pdf\n- Deposit Of $75",
        ".\n\nSources:\n- [A deposit is $75](locker_rules.pdf)",
        ".\n\nSources:\n- locker_rules.pdf\n\nA deposit is $75.",
        ".\n\nSource: 75",
        ".\n\nSource: Deposit of 75 dollars in sauna.md",
        ".\n\nReference: ZX-75",
        ".\n\n> Source (Doc id: sauna.md): Entry is $75...",
    ],
)
def test_a_made_up_figure_cannot_hide_in_a_citation(tail):
    assert any("75" in claim for claim in said(FACT + tail))
    assert statuses(FACT + tail)[0] == "fail"


@pytest.mark.parametrize(
    "answer",
    [
        "The hall has 90 m<sup>2</sup>, or about 10³ ft².",
        "The pool is heated in two ways.\n\nSources:\n- Solar\n- Natural Gas",
        "The river is long.\nSource: Lake Tana",
        "Upload the form (form.pdf) at reception.",
        "Your locker (L-17) is free.",
        "Write `see (sauna.md)` or `turn0file0`.",
        "Sources of heat are listed in the hall.",
    ],
)
def test_what_only_looks_like_a_citation_is_left(answer):
    assert markers(answer, DOCUMENTS) == []


@pytest.mark.parametrize(
    "source", ["towels.pdf", "https://gym.example/made-up", "[Prices](a.html)"]
)
def test_a_listed_source_that_was_never_retrieved_fails_citations_alone(source):
    assert statuses(f"{FACT}.\n\nSources:\n- {source}") == ("pass", "fail")


def test_a_title_is_checked_where_the_documents_have_titles():
    titled = [Document("7f", LOCKERS.text, metadata={"title": "Lockers, Keys and Padlocks"})]
    assert statuses(f"{FACT}.\nSource: Lockers, Keys and Padlocks, p. 2", titled) == (
        "pass",
        "pass",
    )
    assert statuses(f"{FACT}.\nSource: Parking Policy", titled) == ("pass", "fail")
    assert statuses(f"{FACT}.\nSource: our knowledge base", titled) == ("pass", "skip")


def test_a_numbered_name_is_an_id_where_the_ids_have_that_form():
    documents = [Document("doc7", LOCKERS.text), Document("doc8", SAUNA.text)]
    assert statuses(f"{FACT} [doc7].", documents) == ("pass", "pass")
    assert (
        "never retrieved"
        in result("citations", answered(f"{FACT} [doc1].", documents), case()).reason
    )


@pytest.mark.parametrize(
    ("answer", "citations", "coverage"),
    [
        (f"{FACT}. Padlocks are sold at reception. [1]", "pass", "pass"),
        (f"{FACT}. The sauna opens at noon [1][2].", "pass", "pass"),
        (f"{FACT}. That makes it a bargain [1].", "pass", "pass"),
        (f"{FACT}. The sauna opens at noon [2].", "pass", "fail"),
        (f"{FACT}. The sauna opens at noon [1].", "fail", "pass"),
        (f"{FACT}. Parking is $9 [1].", "fail", "pass"),
        (f"{FACT}. Padlocks are sold at reception [1][2].", "fail", "pass"),
        (f"{FACT}.\n\nThe sauna opens at noon [1][2].", "fail", "fail"),
    ],
)
def test_a_citation_that_closes_a_paragraph_may_be_for_all_of_it(answer, citations, coverage):
    checks = outcome(answered(answer), case(), require_citations=True).checks
    assert (checks["citations"].status, checks["citation_coverage"].status) == (citations, coverage)


PIECES = [
    *"[]()`, .\n1a:†【】²\ue200\ue201\ue202",
    *("Sources:", "\n- ", "\n1. ", "[^1]", "[1]", "sauna.md", "p. 3", "turn0file0", "<sup>"),
    *("</sup>", "[cite_start]", "[cite: 2]", "https://a.example", "Source: ", " $75 "),
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_markers_never_overlap_or_move_a_word_or_swallow_an_amount(pieces):
    answer = "".join(pieces)
    found = markers(answer, DOCUMENTS)
    assert all(one.end <= other.start for one, other in pairwise(found))
    left = without_markers(answer, found)
    assert len(left) == len(answer)
    assert left.count("$75") == answer.count("$75")
