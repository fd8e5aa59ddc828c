"""Text, Markdown and HTML render one outline, and a gated run's starts with its verdict."""

import html
import re
from types import SimpleNamespace
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from part_graded import part_graded
from whichlayer_app._report_formats import REPORT_FORMATS, Format, formats_for
from whichlayer_app._reports import FORMATS, write_comparison
from whichlayer_app._reports.formats.markdown import markdown
from whichlayer_app._reports.formats.text import text_page
from whichlayer_app._reports.html import templates
from whichlayer_app._reports.outline import blocks as block
from whichlayer_app._reports.wording.comparison import parts_by_cause
from whichlayer_evaluators import compare, evaluate
from whichlayer_evaluators._decisions.gates import await_verdict, gate, keep_verdict
from whichlayer_evaluators._settings import GateSettings

DOCUMENTS = "text", "md", "html"
MARKUP = ["<img src=x>", "[red]a[/red]", "*a* [b](c) | d", "- a", "1. a", "---", "# a", "````"]


def words(page):
    page = re.sub(r"(?s)<(head|script)>.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"</?(a|span|strong)\b[^>]*>", "", page)).split())


def shown(rendered, format):
    """What a reader sees."""
    if format == "text":
        return " ".join(rendered.split())
    page = MarkdownIt().enable("table").render(rendered) if format == "md" else rendered
    return words(re.sub(r"<(?!/?(a|span|strong|head|script)\b)[^>]*>", " ", page))


def report(run, format):
    return shown("".join(FORMATS[format](run)), format)


def render(outline, format):
    if format == "html":
        source = "{{ render(outline) }}"
        return templates.from_string(source).render(outline=outline, cases_url=lambda: "#")
    return markdown(outline) if format == "md" else str(text_page(outline, full=True))


def one_of_each(text):
    said, phrase = block.Paragraph(text), block.Phrase(text, "bad", "badge")
    figure = block.Figure("rate", text, "1/2", "", "", block.Trials({}))
    return [
        block.Title("Run", text, "about"),
        said,
        block.Command(text),
        block.Facts([("Label", text)]),
        block.Tags("Label", [phrase]),
        block.Figures(figure, []),
        block.Example("Why?", text, block.Phrase("See it"), "whichlayer"),
        block.Table("Table", [block.Column("Name")], [[phrase]]),
        block.Section(text, [], tone="warn"),
        block.Callout("Label", block.Phrase("answer"), text, []),
        block.SideBySide([said]),
        block.Folded("More", [said]),
    ]


@pytest.mark.parametrize("format", DOCUMENTS)
def test_every_block_shows_users_text_as_typed(format):
    assert {type(each) for each in one_of_each("")} == set(get_args(block.Block))
    for text in MARKUP:
        for each in one_of_each(text):
            assert text in shown(render([each], format), format), each


@pytest.mark.parametrize("format", DOCUMENTS)
def test_every_format_gives_a_runs_facts_in_the_same_words_and_order(format):
    said = report(part_graded(passed=6, failed=4, ungraded=0), format)
    parts = "10 cases", "6 of 10 graded, 0 ungraded", "Fix first", "4 trials, 100% of the outcome"
    places = [said.index(part) for part in (*parts, "fees 6/10 60%", "correctness", "Usage")]
    assert places == sorted(places)
    assert "Verdict" not in said


@pytest.mark.parametrize(
    ("rules", "answer", "reason"),
    [
        (["pass_rate >= 0.5"], "Ship", "Gate passed: 1 requirement met."),
        (["pass_rate >= 0.9", "wrong <= 1%"], "Don't ship", "it is 0.60 to 0.70 over 10 trials"),
        (["pass_rate >= 0.65"], "Cannot tell", "the ungraded decide it"),
        ([], "Cannot tell yet", "has not been applied"),
    ],
)
def test_a_gated_runs_report_starts_with_its_verdict(rules, answer, reason):
    run = part_graded(passed=6, failed=3, ungraded=1)
    await_verdict(run)
    if rules:
        keep_verdict(run, gate(run, GateSettings(rules=rules)))
    for format in DOCUMENTS:
        before_the_figures = report(run, format).partition("Pass rate")[0]
        assert f"Verdict {answer}" in before_the_figures
        assert reason in before_the_figures
        if answer == "Don't ship":
            assert "wrong <= 1% it is 30.0% to 40.0%" in before_the_figures


def test_the_parts_of_a_change_are_rounded_so_that_they_sum_to_it():
    thirds = [SimpleNamespace(pass_rate=-1 / 30, outcome_cost=1 / 3)] * 3
    passes, costs = parts_by_cause(SimpleNamespace(metrics={}, causes=thirds))
    assert sorted(passes) == ["-3.3", "-3.3", "-3.4"]
    assert sorted(costs) == ["+0.33", "+0.33", "+0.34"]


def test_one_line_adds_a_format_for_runs_gates_and_comparisons(monkeypatch):
    added = Format("More Markdown", "mdx", "text/markdown", outline="formats.markdown:markdown")
    monkeypatch.setitem(REPORT_FORMATS, "mdx", added)
    assert all("mdx" in formats_for(subject) for subject in ("run", "gate", "comparison"))
    cases = [{"question": "Fee?", "must_include": "$5"}]
    found = compare(*(evaluate(lambda question: "$5", cases) for _ in range(2)))
    assert [*write_comparison(found, "mdx")] == [*write_comparison(found, "md")] != []


def test_markdown_names_the_cases_behind_a_miss_since_it_has_no_page_to_link():
    run = part_graded(2, 7, 0)
    keep_verdict(run, gate(run, GateSettings(rules=("pass_rate >= 0.9",))))
    assert "| 7, as in q2, q3, q4, q5, q6 |" in "".join(FORMATS["md"](run))
    assert "as in q2" not in "".join(FORMATS["html"](run))


def test_a_report_says_when_marking_criteria_were_left_aside():
    case = {"question": "Fee?", "must_include": "$5", "full_marks": "It apologises"}
    run = evaluate(lambda question: "It is $5.", [case])
    assert "were not applied, since only a judge" in "".join(FORMATS["md"](run))
