"""Traces that the monitor scored: marked and filtered in their list, and read as conversations."""

import html
import json
import re

import pytest
from playwright.sync_api import expect

from collector.otlp_requests import request, span, trace_id
from whichlayer import _attributes as names
from whichlayer_collector._store import LiveCheck, LiveScore, Scored, score_search

MARKUP = "<img src=x onerror=alert(1)>"
FAILED = LiveCheck("fail", 0.0)


def said(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def asked(trace, number=1, *, start=None, name="support", **tags):
    attributes = {
        names.KIND: "agent",
        names.INPUT_MESSAGES: said("user", f"Q{trace}.{number}"),
        names.OUTPUT_MESSAGES: said("assistant", f"A{trace}.{number} {MARKUP}"),
        names.TAGS: json.dumps(tags),
    }
    return span(trace, number, start=start or trace, name=name, **attributes)


def score(of, layer=None, **more):
    place = {"trace_id": of.trace_id.hex(), "span_id": of.span_id.hex()}
    found = {"layer": layer, "failed": layer is not None, "reason": f"{layer} {MARKUP}"}
    return LiveScore(**place, start_ns=of.start_time_unix_nano, **found | more)


def keep(store, spans, scores=()):
    store.add_spans(request(*spans, scope=names.SCOPE))
    store.summaries.refresh()
    claim = store.backlog.claim(1000, due_ns=2**62, until_ns=2**62)
    own = {id: tuple(each for each in scores if each.trace_id == id) for id in claim.keys}
    store.backlog.save(claim, [Scored(id, found) for id, found in own.items()])


def questions(reply):
    return re.findall(r'<td class="exchange">\s*<a [^>]*>Q([^<]*)', reply.text)


def link(reply, words):
    found = re.search(rf'href="([^"]+)">{words}', reply.text)
    return found and html.unescape(found[1])


def turns(reply):
    return re.findall(r'(?s)<li id="turn-(\d+)".*?>Q([\d.]+)<', reply.text)


@pytest.fixture
def traffic(store):
    spans = [*(asked(n, scenario=f"s{n % 2}") for n in range(1, 8)), asked(1, 2, name="billing")]
    scores = [
        score(spans[0]),
        score(spans[7], "tool", checks={"tool_errors": FAILED}),
        score(spans[1], "generation", checks={"faithfulness": FAILED}),
        score(spans[2], "tool", crashed=True),
        score(spans[3], escalated=True, checks={"faithfulness": FAILED}),
        score(spans[4], failed=None, checks={'my "own"': LiveCheck("error", None)}),
        score(spans[5]),
    ]
    keep(store, spans, scores)


def test_the_list_says_what_the_monitor_found(client, traffic):
    page = client.get("/traces").text
    cells = re.findall(r'(?s)<td class="outcome">(.*?)</td>', page)
    assert [" ".join(re.findall(r">([a-z ]+)</span>", cell)) for cell in cells] == [
        *("not monitored", "passed", "unmeasured", "passed escalated", "crashed tool"),
        *("failed generation", "failed tool", "passed"),
    ]
    assert "<img" not in page
    assert "<h1>Q1.2</h1>" in client.get(f"/traces/{trace_id(1)}").text


def test_each_filter_on_the_monitors_scores_narrows_the_list(client, traffic):
    for query, expected in [
        ("outcome=failed", ["3.1", "2.1", "1.2"]),
        ("outcome=passed", ["6.1", "4.1", "1.1"]),
        ("outcome=unmeasured", ["5.1"]),
        ("layer=tool", ["3.1", "1.2"]),
        ("layer=tool&outcome=passed", []),
        ("bucket=crashed", ["3.1"]),
        ("bucket=escalated", ["4.1"]),
        ("bucket=unsupported", ["2.1"]),
        ("check=tool_errors", ["1.2"]),
        ("check=faithfulness:fail&outcome=passed", ["4.1"]),
        ('check=my "own":error', ["5.1"]),
        ("outcome=failed&since=2&until=3", ["2.1"]),
        ("since=1970-01-01T00:00:01Z", []),
        ("outcome=failed&scenario=s0", ["2.1"]),
        ("outcome=failed&name=billing", ["1.2"]),
        ("outcome=failed&name=support", ["3.1", "2.1"]),
        ("outcome=failed&text=q3", ["3.1"]),
        (f"outcome=failed&text={trace_id(2)}", ["2.1"]),
    ]:
        assert questions(client.get(f"/traces?{query}")) == expected, query


def test_a_search_with_no_index_says_how_far_it_went_and_goes_on(client, store, monkeypatch):
    monkeypatch.setattr(score_search, "MOST_EXAMINED", 70)
    spans = [asked(n, start=7) for n in range(1, 201)]
    checks = [{"budget": FAILED} if n < 3 or n >= 140 else {} for n in range(200)]
    keep(store, spans, [score(s, "tool", checks=c) for s, c in zip(spans, checks, strict=True)])
    pages, address = [], "/traces?check=budget"
    while address:
        reply = client.get(address)
        pages.append((len(questions(reply)), "Older traces may match too" in reply.text))
        assert "No trace matches" not in reply.text
        address = link(reply, "Older traces")
    assert pages == [(50, False), (10, True), (0, True), (3, False)]


def test_a_long_session_is_read_in_order_a_page_at_a_time(client, store):
    keep(store, [*(asked(n, start=100 - n, session="a") for n in range(1, 61)), asked(61)])
    last = client.get(f"/traces/{trace_id(3)}/conversation")
    assert turns(last) == [(str(n), f"{61 - n}.1") for n in range(51, 61)]
    first = client.get(link(last, "Earlier turns"))
    assert turns(first) == [(str(n), f"{61 - n}.1") for n in range(1, 51)]
    assert turns(client.get(link(first, "Later turns"))) == turns(last)


def test_the_calls_of_one_trace_each_go_to_their_own_conversation(client, store):
    spans = [asked(1, session="a"), asked(1, 2, start=2, session="b"), asked(3, session="b")]
    keep(store, spans)
    assert turns(client.get(f"/traces/{trace_id(3)}/conversation")) == [("1", "1.2"), ("2", "3.1")]
    assert turns(client.get(f"/traces/{trace_id(1)}/conversation")) == [("1", "1.1")]


def test_a_person_goes_from_a_layer_to_the_turn_that_went_wrong(store, page, assert_accessible):
    spans = [asked(n, session=MARKUP) for n in range(1, 7)]
    tool = span(5, 2, parent=1, start=5, name="refund", **{names.KIND: "tool"})
    tool.status.code, tool.status.message = 2, "the ledger is down"
    keep(store, [*spans, tool], [score(s, "tool" if s is spans[4] else None) for s in spans])
    page.goto("/traces?since=1")
    page.get_by_label("Layer").select_option("tool")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**layer=tool*since=1")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("link", name="Read the conversation").click()
    expect(page.locator(".wrong .asked")).to_have_text("Q5.1")
    expect(page.locator(".wrong .at-fault > summary")).to_be_in_viewport()
    expect(page.locator(".asked:visible")).to_have_text(["Q4.1", "Q5.1", "Q6.1"])
    page.get_by_text("Turns 1 to 3").click()
    expect(page.locator(".asked:visible")).to_have_count(6)
    expect(page.locator("img")).to_have_count(0)
    assert_accessible(page)
    page.get_by_role("link", name="Make a golden case").click()
    page.wait_for_url(f"**/review/case?trace={trace_id(5)}*")
