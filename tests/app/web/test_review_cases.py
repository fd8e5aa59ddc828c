"""Making golden cases of conversations, on the review pages."""

import html
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import openpyxl
import pytest
from fastapi.testclient import TestClient

import whichlayer as wl
from live_chats import REFUND, refund_chat, store_chat
from live_traffic import asked, hex_id, monitored, send
from whichlayer_evaluators import evaluate, score
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._curation.new_cases import FORMATS, kept_cases
from whichlayer_evaluators._curation.suggesting import Complaint
from whichlayer_evaluators._model import RelevantDoc, ToolCall

MARKUP = "=1+1 <img src=x onerror=alert(1)>"


class CaseFields(HTMLParser):
    """What a browser would send for the case's form, and the boxes that have no tick."""

    def __init__(self, page):
        super().__init__()
        self.sent, self.unticked, self._area = {}, {}, None
        self.feed(page[page.index("data-guarded") :])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "textarea":
            self._area = self.sent.setdefault(given["name"], [])
            self._area.append("")
        elif tag == "input":
            is_off = given.get("type") in ("checkbox", "radio") and "checked" not in given
            fields = self.unticked if is_off else self.sent
            fields.setdefault(given["name"], []).append(given.get("value", ""))

    def handle_data(self, data):
        if self._area is not None:
            self._area[-1] += data

    def handle_endtag(self, tag):
        self._area = None


@pytest.fixture
def person(app):
    def named(name):
        client = TestClient(app, base_url="http://localhost:4318")
        client.post("/review/name", data={"name": name})
        client.send_form = lambda to, **fields: client.post(to, data={"reviewer": name, **fields})
        client.save = lambda page, **edits: client.post(
            str(page.url), data=CaseFields(page.text).sent | edits
        )
        return client

    return named


def words(response, status=200):
    assert response.status_code == status, response.text
    return " ".join(html.unescape(re.sub("<[^>]+>", "", response.text)).split())


def of_trace(number):
    return f"/review/case?trace={hex_id(number)}"


def standing(store):
    return [each.case for each in kept_cases(store) if not each.removed]


def downloaded(client, format):
    file = Path(f"cases.{format}")
    file.write_bytes(client.get(f"/review/cases/download?format={format}").content)
    return read_cases(file).cases


def test_any_turn_opens_a_case_of_the_whole_conversation_that_needs_no_typing(store, person):
    store_chat(store, 10, *refund_chat("1042"))
    ana = person("Ana")
    assert "The golden case is saved" in words(ana.save(ana.get(of_trace(11))))
    (case,) = standing(store)
    assert [each.question for each in (case, *case.follow_ups)] == [
        "Hello",
        "Refund order 1042.",
        "Yes.",
    ]
    # The free text and the fee are left out: no later run could match the one, nor a stub give
    # the other.
    assert (case.expected_actions, case.must_include) == ((REFUND,), ("$45.50",))
    assert (case.reviewed, case.should_escalate) == (True, False)
    assert "Last saved by Ana" in words(person("Ben").get(of_trace(12)))
    assert next(score(traces="store", cases=[case]).trials()).passed


def test_nothing_is_ticked_where_the_user_complained(store, person, monkeypatch):
    store_chat(store, 10, *refund_chat("1042"))
    store.queue.add(hex_id(12), "thumbs_down")
    ana = person("Ana")
    page = ana.get(of_trace(10))
    assert "The user gave turn 3 a thumb down." in words(page)
    fields = CaseFields(page.text)
    assert (fields.unticked["fact"], fields.unticked["action"]) == (["$45.50"], ["0"])
    ana.save(page, action="0", action_arguments=['order: "1042"\r\nto: paypal', ""])
    (case,) = standing(store)
    assert case.expected_actions == (
        ToolCall(name="refund", arguments={"order": "1042", "to": "paypal"}),
    )
    assert case.must_include == ()
    for module in "suggesting.doubts", "labelling.trace_queue":
        where = f"whichlayer_evaluators._curation.{module}.complaints"
        monkeypatch.setattr(where, lambda *_: [Complaint(hex_id(12), MARKUP)])
    for page in map(ana.get, [of_trace(10), "/review/queue?traces=thumbs_down"]):
        assert f"thumb down: {MARKUP}" in words(page) and "<img" not in page.text


def test_nothing_is_ticked_where_the_monitor_or_a_reviewer_found_a_fault(store, person):
    send(store, asked(1, answer="The payout fee for M-4821 is 2.9%. It is 7% abroad."), asked(2))
    monitored(store, ahead=600)
    ana = person("Ana")
    assert CaseFields(ana.get(of_trace(2)).text).sent["fact"] == ["2.9%"]
    ana.send_form("/review/pick", trace=hex_id(2))
    ana.send_form(f"/review/queue?traces=picked&check=correctness&item={hex_id(2)}", grade="wrong")
    for number, why in (1, "The monitor failed the answer"), (2, "Ana labelled the answer wrong"):
        page = ana.get(of_trace(number))
        assert why in words(page)
        assert CaseFields(page.text).sent.keys().isdisjoint({"fact", "document"})


def test_drawn_conversations_are_reviewed_in_a_row_and_only_then_downloaded(store, person):
    ana = person("Ana")
    assert "no recent live" in words(ana.send_form("/review/cases/draw", size=5), 400)
    for first in 10, 20, 30:
        store_chat(store, first, *refund_chat(f"10{first}"))
    store.queue.add(hex_id(21), "thumbs_down")
    store.queue.add(hex_id(99), "thumbs_down")
    page = ana.send_form("/review/cases/draw", size=1)
    assert "gave turn 2 a thumb down" in words(page)
    assert ana.get("/review/cases/download").status_code == 400
    ana.save(page, other_facts="PayPal")
    page = ana.send_form("/review/cases/draw", size=50)
    assert "1 of 3 reviewed" in words(page)
    page = ana.save(page)
    assert "Saved. 2 of 3 reviewed" in words(page)
    opened = CaseFields(page.text).sent["opened"]
    assert "Undo" in words(ana.send_form("/review/cases/remove", case=opened, then="next"))
    assert sorted(c.must_include for c in downloaded(ana, "csv")) == [("$45.50",), ("PayPal",)]
    assert "has a case already" in words(ana.send_form("/review/cases/draw", size=5), 400)


@pytest.mark.parametrize("second_trace", [1, 2])
@pytest.mark.parametrize(
    ("choice", "kept"), [("mine", ["Ben"]), ("theirs", ["Ana"]), ("both", ["Ana", "Ben"])]
)
def test_the_second_to_make_a_case_of_a_question_sees_the_first_and_chooses(
    store, person, second_trace, choice, kept
):
    send(store, asked(1), asked(2))
    ana, ben = person("Ana"), person("Ben")
    hers, his = ana.get(of_trace(1)), ben.get(of_trace(second_trace))
    for _ in "a double", "click":
        assert "is saved" in words(ana.save(hers, fact="Ana"))
    again = ben.save(his, fact=[], other_facts="Ben")
    assert "Ana saved a case of this question" in words(again)
    assert "Must say: Ana" in words(again)
    assert [case.must_include for case in standing(store)] == [("Ana",)]
    assert "is saved" in words(ben.save(again, choice=choice))
    assert [case.must_include[0] for case in standing(store)] == kept
    assert len({case.id for case in downloaded(ben, "json")}) == len(kept)
    assert ("Bring back" in words(ben.get("/review/cases"))) == (choice == "mine")


def test_an_edit_or_a_removal_does_not_undo_a_change_that_it_has_not_seen(store, person):
    send(store, asked(1))
    ana, ben = person("Ana"), person("Ben")
    link = re.search(r"/review/case\?key=\w+", ana.save(ana.get(of_trace(1))).text)[0]
    hers, his, (first,) = ana.get(link), ben.get(link), kept_cases(store)
    ana.save(hers, other_facts="one")
    again = ben.save(his, other_facts="Ben")
    assert "Must say: 2.9%; one" in words(again)
    ana.save(ana.get(link), other_facts="two")
    assert "Must say: 2.9%; one; two" in words(ben.save(again, choice="mine"))
    assert "Ana has changed" in words(
        ben.send_form("/review/cases/remove", case=first.version), 400
    )
    (newest,) = kept_cases(store)
    assert "Undo" in words(ana.send_form("/review/cases/remove", case=newest.version))
    assert standing(store) == []
    ana.send_form("/review/cases/restore", case=newest.version)
    assert standing(store) == [newest.case]


@pytest.mark.parametrize(
    ("edits", "status", "message"),
    [
        ({"fact": []}, 200, "does not say what a right answer is"),
        ({"fact": [], "no_actions": "on"}, 200, "a wrong reply would pass too"),
        ({"question": " "}, 400, "needs a question"),
        ({"action_name": "go", "action_arguments": "to: [1,"}, 400, "brackets of '[1,'"),
        ({"action_name": "go", "action_arguments": "card"}, 400, "its name: its value"),
        ({"action_name": "go", "no_actions": "on"}, 400, "Keep one"),
        ({"document": "{"}, 400, "not one of this form's"),
    ],
)
def test_a_form_that_is_weak_or_wrong_comes_back_as_typed(store, person, edits, status, message):
    send(store, asked(1))
    ana = person("Ana")
    again = ana.save(ana.get(of_trace(1)), scenario="typed", **edits)
    assert message in words(again, status)
    assert (CaseFields(again.text).sent["scenario"], standing(store)) == (["typed"], [])
    if status == 200:
        assert "is saved" in words(ana.save(again))


def test_an_address_of_no_conversation_is_refused(store, person):
    send(store, asked(1))
    ana = person("Ana")
    for query in "", "key=x", "trace=x", f"trace={hex_id(1)}&span=x", "run=x&case=y&trial=z":
        assert ana.get(f"/review/case?{query}").status_code in (400, 404)


def test_a_case_reads_back_from_every_format_and_its_text_stays_text(store, person):
    @wl.retriever(source="policies")
    def policies(query):
        return [wl.Document("7", "The fee is 2%."), wl.Document(MARKUP, MARKUP), "Paid on Friday."]

    @wl.retriever(source="tickets")
    def tickets(query):
        return [wl.Document("7", "A ticket."), wl.Document("c1", "A chunk.", parent_id="0042")]

    evaluate(lambda q: policies(q) and tickets(q) and MARKUP, [{"id": "a", "question": MARKUP}])
    ana = person("Ana")
    fields = CaseFields((page := ana.get("/review/case?run=latest&case=a")).text)
    every = [*fields.sent.get("document", ()), *fields.unticked["document"]]
    typed = {"expected_answer": "-2%;\r\nor so", "other_facts": "2%\r\n@a; b", "fact": []}
    listing = ana.save(page, document=every, other_documents="x or y\r\nz", **typed)
    assert all(MARKUP in words(each) and "<img" not in each.text for each in (page, listing))
    for format in FORMATS:
        (case,) = downloaded(ana, format)
        assert (case.expected_answer, case.must_include) == (("-2%;\nor so",), ("2%", "@a; b"))
        assert {each.ids for each in case.relevant_docs} == {
            *[("policies:7",), ("tickets:7",), (MARKUP,), ("0042",), ("x", "y"), ("z",)]
        }
        assert (case.question, case.relevant_passages) == (MARKUP, ("Paid on Friday.",))
    cells = (cell for row in openpyxl.load_workbook("cases.xlsx").active for cell in row)
    assert {cell.data_type for cell in cells} == {"s"}
    ana.save(ana.get("/review/case?run=latest&case=a"), question="Ring \x07 twice?")
    assert "Choose json" in ana.get("/review/cases/download?format=xlsx").text


def test_a_trials_case_keeps_its_labels_and_those_that_the_form_does_not_show(store, person):
    @wl.retriever
    def search(query):
        return [wl.Document("a", "A."), wl.Document("b", "B.")]

    given = {
        "id": "../?",
        "question": "Q?",
        "follow_ups": ["And?", {"question": "When?", "must_include": "Friday"}],
        "expected_actions": [{"name": "refund", "arguments": {"to": "007", "items": [1, "b"]}}],
        "should_ask": True,
        "weight": 3,
        "relevant_docs": [{"ids": ["a", "a2"], "grade": 2}, "lost", {"ids": ["junk"], "grade": 0}],
    }
    evaluate(wl.agent(lambda question, history=(): search(question)[0].text), [given])
    ana = person("Ana")
    page = ana.get("/review/case?run=latest&case=../%3F")
    assert "The trial failed" in words(page)
    ana.save(page)
    (case,) = read_cases([given | {"reviewed": True}]).cases
    assert case.relevant_docs[0] == RelevantDoc(ids=("a", "a2"), grade=2)
    assert all(downloaded(ana, format) == (case,) for format in FORMATS)


def test_a_case_made_of_a_log_gets_its_later_messages_as_follow_ups(store, person):
    said = ["Hello.", "Hello.", "When?", "On Friday."]
    log = [{"role": ["user", "assistant"][n % 2], "content": text} for n, text in enumerate(said)]
    Path("logs.jsonl").write_text(
        json.dumps({"id": "a", "messages": log, "must_include": "Friday"})
    )
    score(answers="logs.jsonl")
    ana = person("Ana")
    ana.save(ana.get("/review/case?run=latest&case=a&trial=0"))
    assert [each.question for each in standing(store)[0].follow_ups] == ["When?"]


def test_traffic_becomes_a_golden_set_by_keyboard(store, page, assert_accessible):
    def press(*keys):
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    for first in 10, 20:
        store_chat(store, first, *refund_chat(f"10{first}"))
        store.queue.add(hex_id(first), "thumbs_down")
    page.goto("/review/cases")
    page.get_by_label("Your name").fill("Ana")
    press("Enter")
    page.get_by_role("button", name="Draw conversations").focus()
    press("Enter")
    press("d")
    assert_accessible(page)
    press("z")
    press("w", "Enter")
    page.get_by_text("The fee is $3.25.").select_text()
    press("x", "2", "Enter")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as("reviewed.csv")
    cases = read_cases("reviewed.csv").cases
    assert {(c.must_include, c.must_not_include, len(c.expected_actions or ())) for c in cases} == {
        (("$45.50",), (), 1),
        (("$45.50",), ("The fee is $3.25.",), 0),
    }
