"""Conversations on a trial's page, in review, in a sheet and on the golden set's page."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import whichlayer as wl
from making import score_answers
from whichlayer_app._cli.commands import app as command_line
from whichlayer_app._reports.html.render import trial_url
from whichlayer_app._reports.html.single_file import report_file
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._curation.calibration import draw_sample, labels_in_files
from whichlayer_evaluators._runs import compared_actions, story_of
from whichlayer_evaluators._settings import Settings

MARKUP = "<img src=x onerror=alert(1)>"
ITEM = "?run=latest&check=correctness&item=1"
CASE = {
    "id": "refund",
    "question": "Refund order 1042.",
    "follow_ups": [f"To PayPal. {MARKUP}", {"question": "When?", "must_include": "Friday"}],
    "expected_actions": [{"name": "refund", "arguments": {"to": "paypal_8830"}}],
    "should_ask": True,
}


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def turns_of(page):
    found = re.findall(r'<li id="turn-(\d+)"(.*?)</dl>', page, re.DOTALL)
    return {int(number): words(f"<li {turn}") for number, turn in found}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def called(name, result, **arguments):
    call = {"id": "1", "function": {"name": name, "arguments": json.dumps(arguments)}}
    answer = {"role": "tool", "tool_call_id": "1", "content": result}
    return [{"role": "assistant", "tool_calls": [call]}, answer]


def scored(store, messages, **labels):
    Path("logs.jsonl").write_text(json.dumps({"id": "log", "messages": messages, **labels}))
    settings = Settings.model_validate({"traces": {"writes": ["refund"]}})
    return score_answers(
        read_answers("logs.jsonl", None), settings, store, name=None, source="logs.jsonl"
    )


@pytest.fixture
def run(store):
    """It refunds to the wrong place in turn 2, and makes up a fee in turn 3."""

    @wl.tool(read_only=True)
    def find_order(id):
        return {"error": f"busy {MARKUP}"}

    @wl.tool(read_only=False, stub=MARKUP)
    def refund(to):
        raise AssertionError("the stub answers")

    def agent(question, history=()):
        if not history:
            find_order(MARKUP)
            return "Where should it go?"
        if "PayPal" in question:
            refund("card_4451")
            return "Anything else?"
        return "It arrives on Friday. The fee is $99."

    return evaluate(agent, [CASE])


@pytest.fixture
def long_run(store):
    """2,000 turns, with an unexpected refund after 30 other calls in turn 1,000."""
    messages = []
    for number in range(1, 2001):
        messages.append(user(f"Is parcel {number} here?"))
        for shelf in range(30 if number == 1000 else 1):
            messages += called("find_parcel", f"parcel {number} is here", id=number, shelf=shelf)
        if number == 1000:
            messages += called("refund", "done", to="card_4451")
        messages.append(assistant(f"Parcel {number} is here."))
    return scored(store, messages, expected_actions=[], must_include="here")


@pytest.fixture
def reviewer(client):
    client.post("/review/name", data={"name": "first reviewer"})
    client.send_form = lambda to, **form: client.post(
        to, data={"reviewer": "first reviewer", **form}
    )
    return client


def test_a_trials_page_tells_each_turn_and_marks_the_one_that_went_wrong(run, client):
    page = client.get(trial_url(run, "refund")).text
    first, second, third = turns_of(page).values()
    assert re.search(r"Refund order 1042\..*find_order.*error.*busy.*Where should it go\?", first)
    assert re.search(r'went wrong here.*action refund \(to="card_4451"\).*Anything else', second)
    assert "Expected Must say: Friday" in third
    assert "unsupported" in third.partition("Sentences")[2]
    assert ["Sentences" in turn for turn in (first, second)] == [False, False]
    assert page.count("went wrong here") == page.count('href="#turn-2"') == 1
    assert "Outcome A clarifying question" in words(page)
    assert "Expected Actual to paypal_8830 card_4451 No user and no tool gave it." in words(page)
    assert MARKUP in second and "<img" not in page
    addresses = re.findall(r'href="(/traces/[^"]+)">Open the trace of turn', page)
    titles = [re.search("<h1>(.*)</h1>", client.get(each).text)[1] for each in addresses]
    assert list(map(words, titles)) == ["Refund order 1042.", f"To PayPal. {MARKUP}", "When?"]
    assert "Timeline of turn 2" in page
    client.post("/review/name", data={"name": "first reviewer"})
    (address,) = re.findall(r'href="([^"]+)">Make a golden case', page)
    assert "When?" in client.get(html.unescape(address)).raise_for_status().text


def test_turns_that_came_as_separate_traces_each_link_to_their_own(client, monkeypatch):
    run = evaluate(lambda question, history=(): "Yes.", [CASE])
    story = story_of(run, "refund")
    turns = tuple(replace(turn, id=f"{n:032x}") for n, turn in enumerate(story.trace.turns))
    apart = replace(story, trace=replace(story.trace, turns=turns))
    monkeypatch.setattr("whichlayer_app._web.pages.runs.story_of", lambda *_: apart)
    page = client.get(trial_url(run, "refund")).text
    assert re.findall(r'href="/traces/(\w+)', page) == [turn.id for turn in turns]


def test_a_single_question_shows_its_fields_and_that_nothing_may_change(store, client):
    case = {"id": "a", "question": "Q?", "expected_fields": {"n": 1}, "expected_actions": []}
    page = client.get(trial_url(evaluate(lambda question: {"n": 1}, [case]), "a")).text
    assert "Actions None: nothing may be changed Fields n=1" in words(page)
    assert turns_of(page) == {}


def test_a_long_conversation_shows_its_ends_and_the_call_at_fault(long_run, reviewer):
    page = reviewer.get(trial_url(long_run, "log")).text
    turns = turns_of(page)
    assert list(turns) == [*range(1, 21), *range(990, 1010), *range(1981, 2001)]
    assert re.findall(r"([\d,]+) turns not shown", page) == ["969", "971"]
    assert 'refund (to="card_4451")' in turns[1000] and "And 10 more steps" in turns[1000]
    assert len(page) < 100_000
    # The turns that a reviewer is shown must not point at the cause.
    page = reviewer.get(f"/review/queue{ITEM}").text
    assert list(turns_of(page)) == [*range(1, 101), *range(1901, 2001)]
    assert "1,800 turns not shown" in page
    assert len(page) < 300_000


def test_a_conversation_whose_spans_are_gone_does_not_pass_for_one_question(
    run, reviewer, monkeypatch
):
    monkeypatch.setattr("whichlayer_evaluators._runs.story.stored_trace", lambda *_: None)
    for address in trial_url(run, "refund"), f"/review/queue{ITEM}":
        said = words(reviewer.get(address).text).lower()
        assert "first message refund order 1042." in said
        assert "last reply, of 3 turns it arrives on friday." in said


def test_the_cause_leads_to_its_turn_in_a_report_file(run, page, assert_accessible, tmp_path):
    (file := tmp_path / "run.html").write_text(text := report_file(run), encoding="utf-8")
    assert "/traces/" not in text
    page.goto(f"{file.as_uri()}#trial-1")
    page.get_by_role("link", name="Go to turn 2").click()
    expect(page.locator(".turns > :target")).to_be_in_viewport()
    expect(page.locator(".turns > :target")).to_contain_text("went wrong here")
    expect(page.locator(".overview")).to_be_hidden()
    assert_accessible(page)


@pytest.fixture
def mixed_up(store):
    """It refunds to another of the user's cards, and leaves a second refund out."""
    cards = json.dumps({"note": "x " * 2000, "cards": ["card_4451", "card_9920"]})
    messages = [user("Refund orders 1042 and 1043."), *called("find_cards", cards)]
    messages += [assistant("**Which** card? Yours ends in **** 4451."), user("The newer one.")]
    messages += [assistant("Sure?"), user("Yes."), assistant("Really?"), user("Yes, really.")]
    messages += [*called("refund", "done", order=1042, to="card_4451"), assistant("Done.")]
    wanted = [{"order": 1042, "to": "card_9920"}, {"order": 1043}]
    return scored(
        store, messages, expected_actions=[{"name": "refund", "arguments": a} for a in wanted]
    )


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_wrong_argument_leads_to_where_it_came_from(
    mixed_up, page, assert_accessible, tmp_path, in_a_file
):
    (file := tmp_path / "run.html").write_text(report_file(mixed_up), encoding="utf-8")
    page.goto(f"{file.as_uri()}#trial-1" if in_a_file else trial_url(mixed_up, "log"))
    expect(page.locator(".wrong .at-fault pre")).to_have_text("done")
    expect(page.locator(".wrong")).to_be_in_viewport()
    expect(page.get_by_text("The newer one.")).to_be_hidden()
    states = page.locator(".compared > details > summary")
    expect(states).to_contain_text(["wrong arguments refund 1042", "never made refund 1043"])
    expected, actual = page.locator(".differs td").all()
    expect(expected.locator("code")).to_have_text("card_9920")
    expect(actual.locator("mark")).to_have_text("card_4451")
    actual.get_by_role("link", name="the result of find_cards in turn 1").click()
    marks = page.locator(".call:has(:target) mark")
    expect(marks).to_have_text(["card_4451", "card_9920"])
    expect(marks.first).to_be_in_viewport()
    expect(page.locator(".bubble:has(strong)")).to_have_text("Which card? Yours ends in **** 4451.")
    assert_accessible(page)


def compared(store, messages, *wanted):
    labels = [{"name": "refund", "arguments": each} for each in wanted]
    story = story_of(scored(store, messages, expected_actions=labels), "log")
    return compared_actions(story.trace, story.case, story.trial)[0]


def test_each_action_is_paired_with_its_own_call(store):
    messages = [user("Refund 1, 2 and 3.")]
    for order, result in (1, "done"), (2, "Error: too late"), (4, "done"), (5, "done"):
        messages += called("refund", result, order=order)
    found = compared(store, [*messages, assistant("Done.")], {"order": 1}, {"order": 4})
    assert [(each.state, each.step.arguments["order"]) for each in found] == [
        ("not expected", 5),
        ("as expected", 1),
        ("as expected", 4),
    ]
    found = compared(store, [*messages[:5], assistant("Done.")], {"order": 1}, {"order": 2})
    assert [(each.state, each.step.arguments["order"]) for each in found] == [
        ("refused", 2),
        ("as expected", 1),
    ]


@pytest.mark.parametrize(
    ("given", "source", "turn"),
    [
        ("card_1111", "system prompt", None),
        ("card_2222", "user", 1),
        ("card_3333", "tool", 1),
        ("card_4444", "nowhere", None),
    ],
)
def test_a_wrong_value_is_traced_to_what_came_before_the_call(store, given, source, turn):
    messages = [{"role": "system", "content": "As in card_1111."}, user("Not to card_2222.")]
    messages += [*called("find_cards", '["card_3333"]'), assistant("Where?"), user("card_5555")]
    messages += [*called("refund", f"sent to {given}", to=given), assistant("Done.")]
    (action,) = compared(store, messages, {"to": "card_5555"})
    (wrong,) = action.wrong_values
    assert (wrong.came_from.source, wrong.came_from.turn) == (source, turn)
    assert (wrong.right_one_in.source, wrong.right_one_in.turn) == ("user", 2)


def test_the_terminal_lists_every_wrong_value(store):
    messages = [user("Order A1042."), *called("refund", "done", order="A1042", to="card_4451")]
    wanted = {"name": "refund", "arguments": {"order": "A1043", "to": "card_9920"}}
    scored(store, [*messages, assistant("Done.")], expected_actions=[wanted])
    said = words(CliRunner().invoke(command_line, ["explain", "latest", "log"]).output)
    assert "refund: order is 'A1042', from the user in turn 1; expected 'A1043'" in said
    assert "refund: to is 'card_4451', from nowhere; expected 'card_9920'" in said


def test_a_reviewer_reads_every_turn_and_no_verdict(run, reviewer):
    page = reviewer.get(f"/review/queue{ITEM}").text
    first, second, third = turns_of(page).values()
    assert "Where should it go?" in first and "card_4451" in second and "$99" in third
    assert "Should ask a clarifying question: yes In turn 3: Must say: Friday" in words(page)
    assert "are the replies correct? Leave the actions aside." in page
    assert not re.search('went wrong|at-fault|class="wrong"|unsupported|<img', page)


def test_a_sheet_holds_the_whole_conversation_and_reads_back(run):
    (row,) = draw_sample(run, 1).rows
    assert row["conversation"].splitlines()[4:] == [
        f"Turn 2, user: To PayPal. {MARKUP}",
        'Call: refund {"to": "card_4451"}',
        "Reply: Anything else?",
        "",
        "Turn 3, user: When?",
        "Reply: It arrives on Friday. The fee is $99.",
    ]
    assert "failed: busy" in row["conversation"].splitlines()[1]
    assert "all the replies" in row["scale"]
    Path("labels.json").write_text(json.dumps([row | {"label": "wrong"}]))
    labels = labels_in_files(run, ["labels.json"])
    assert [mark.item.case for mark in labels.marks] == ["refund"]


def test_the_golden_sets_page_shows_the_turns_and_their_labels(client):
    simulated = {"question": "Hi", "simulated_user": MARKUP, "expected_actions": []}
    long = {"question": "Count", "follow_ups": [f"Next {number}" for number in range(1999)]}
    cases = [CASE, simulated | {"should_escalate": False}, long]
    Path("cases.json").write_text(json.dumps(cases))
    Path("whichlayer.toml").write_text('cases = "cases.json"')
    page = client.get("/golden").text
    for shown in (
        f"Refund order 1042. Turn 2: To PayPal. {MARKUP} Turn 3: When?",
        'Expected actions: refund(to="paypal_8830") Should ask: yes Turn 3, must include: Friday',
        f"Then a simulated user: {MARKUP}",
        "Expected actions: None: nothing may be changed Should escalate: no",
        "Turn 21: Next 19 And 1,979 more turns.",
    ):
        assert shown in words(page)
    assert "<img" not in page
