"""The list of traces, and one trace."""

import html
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.otlp_requests import request, span, trace_id
from whichlayer import Document
from whichlayer import _attributes as names
from whichlayer_app._reports.html.prompts import Prompts
from whichlayer_app._reports.html.render import templates
from whichlayer_app._reports.html.timeline import timeline_of
from whichlayer_collector._trace import Step, StepKind, Trace, Turn

MARKUP = '"><script>alert(1)</script>'


def ours(trace, number, kind, attributes=(), **options):
    return span(trace, number, **options, **{names.KIND: kind, **dict(attributes)})


def agent(trace, question="What is the fee?", number=1, tags=None, **options):
    asked = json.dumps([{"role": "user", "parts": [{"type": "text", "content": question}]}])
    attributes = {names.INPUT_MESSAGES: asked, names.TAGS: json.dumps(tags or {})}
    return ours(trace, number, "agent", attributes, **{"start": trace, **options})


def keep(store, *spans):
    store.add_spans(request(*spans, scope=names.SCOPE))
    store.summaries.refresh()


def listed(reply):
    return [
        int(id, 16)
        for id in re.findall(r'<td class="exchange">\s*<a href="/traces/(\w+)', reply.text)
    ]


def link(reply, words):
    found = re.search(rf'href="([^"]+)">{words}', reply.text)
    return found and html.unescape(found[1])


def test_an_empty_store_says_how_to_fill_it(client):
    assert "No traces yet" in client.get("/traces").text


def test_paging_keeps_the_search_and_shows_each_trace_once(client, store):
    keep(store, *(agent(n, "a refund" if n % 2 else "a fee", start=7) for n in range(1, 221)))
    seen, address = [], "/traces?text=REFUND"
    while address:
        reply = client.get(address)
        seen.append(listed(reply))
        address = link(reply, "Older traces")
    assert [len(page) for page in seen] == [50, 50, 10]
    assert [n for page in seen for n in page] == list(range(219, 0, -2))


def test_each_filter_narrows_the_list(client, store):
    failed = agent(2, "late payout", name="billing")
    failed.status.code = 2
    keep(store, agent(1, "payout late", tags={"plan": "a=b"}), failed, agent(3))
    for query, expected in [
        ({"text": "late payout"}, [2, 1]),
        ({"text": '"late payout"'}, [2]),
        ({"text": trace_id(3)}, [3]),
        ({"name": "billing"}, [2]),
        ({"ending": "error"}, [2]),
        ({"tag": "plan=a=b"}, [1]),
        ({"within": "month"}, []),
    ]:
        assert listed(client.get("/traces", params=query)) == expected, query


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/traces?after=x", 400),
        (f"/traces?after={'9' * 19}-{'a' * 32}", 400),
        ("/traces?within=year", 400),
        ("/traces?tag=plan", 400),
        ("/traces?layer=luck", 400),
        ("/traces?since=soon", 400),
        ("/traces?since=0001-01-01", 400),
        (f"/traces?since=1900-01-01T00:00Z&until={'9' * 900}", 200),
        ("/traces?check=%00%22%25:&scenario=%00", 200),
        (f"/traces/{trace_id(1)}/conversation", 404),
        (f"/traces?text={'a+' * 2000}", 400),
        (f"/traces?text={'a+' * 500}", 200),
        ("/traces?text=%00%ff%22%27&name=%00&tag=%00=%ff", 200),
        ("/traces/%00", 404),
        (f"/traces/{trace_id(1)}?step=0", 400),
        (f"/traces/{trace_id(1)}?agent={10**30}", 404),
        (f"/traces/{trace_id(1)}?step=2", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_odd_addresses_get_a_page(client, store, address, status):
    keep(store, agent(1))
    reply = client.get(address)
    assert reply.status_code == status
    assert reply.headers["content-type"].startswith("text/html")


def test_markup_stays_text(client, store):
    hits = json.dumps([{"id": MARKUP, "content": MARKUP}])
    call = {names.TOOL_ARGUMENTS: json.dumps({MARKUP: MARKUP}), names.TOOL_RESULT: MARKUP}
    tool = ours(1, 2, "tool", call, parent=1, name=MARKUP)
    search = ours(1, 3, "retrieval", {names.QUERY: MARKUP, names.RETRIEVED: hits}, parent=1)
    search.status.code, search.status.message = 2, MARKUP
    keep(store, agent(1, MARKUP, name=MARKUP, tags={MARKUP: MARKUP}), tool, search)
    for address in "/traces", f"/traces?text={MARKUP}&name={MARKUP}", f"/traces/{trace_id(1)}":
        text = client.get(address).text
        assert "<script" not in text
        assert "&lt;script&gt;" in text


def test_a_trace_with_the_latest_time_and_a_lost_parent_shows_its_gap(client, store):
    keep(store, agent(1, start=2**64 - 2), ours(1, 3, "tool", parent=2))
    assert listed(client.get("/traces")) == [1]
    assert "Steps may be missing" in client.get(f"/traces/{trace_id(1)}").text


def test_thousands_of_steps_come_a_page_at_a_time_with_a_way_to_the_error(client, store):
    steps = [ours(1, n + 1, "step", parent=n, start=n, name=f"s{n}") for n in range(1, 3001)]
    steps[2499].status.code, steps[2499].status.message = 2, "the ledger is down"
    keep(store, agent(1), *steps)
    first = client.get(f"/traces/{trace_id(1)}")
    assert first.text.count("<details") == 100
    assert "Steps 1 to 100 of 3,000." in first.text
    assert "Steps 101 to 200" in client.get(link(first, "Later steps")).text
    assert "the ledger is down" in client.get(link(first, "Go to the first error")).text


def questions(reply):
    return re.findall(r'<td class="exchange">\s*<a [^>]*>([^<]*)', reply.text)


def test_a_second_agent_call_under_one_request_is_found_linked_and_reviewed(client, store):
    second = agent(1, "the second", 3, {"plan": "pro"}, parent=1, start=9, name="billing")
    second.status.code = 2
    keep(store, span(1, 1, name="POST /chat"), agent(1, "the first", 2, parent=1), second)
    assert questions(client.get("/traces")) == ["the second", "the first"]
    for query in "text=second", "name=billing", "ending=error", "tag=plan=pro":
        found = client.get(f"/traces?{query}")
        assert questions(found) == ["the second"], query
    own = client.get(link(found, "the second"))
    assert "<h1>the second</h1>" in own.text
    client.post("/review/name", data={"name": "first reviewer"})
    form = dict(re.findall(r'name="(span|trace)" value="(\w+)"', own.text))
    for review in client.post("/review/pick", data=form), client.get(link(own, "Make a golden")):
        assert "the second" in review.text and "the first" not in review.text
    assert "<h1>the first</h1>" in client.get(link(own, "the first")).text
    assert client.get(f"/traces/{trace_id(1)}?span=ffff").status_code == 404


def test_an_agent_with_no_endpoint_shows_while_the_server_runs(client):
    assert "No traces yet" in client.get("/traces").text
    program = "import whichlayer as wl; wl.init(); wl.agent(lambda question: 'Yes.')('Open?')"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert questions(client.get("/traces")) == ["Open?"]


def test_a_long_prompt_is_read_by_role_to_its_end():
    policy, order = "Be kind.\n\n" + "Rule. " * 5000 + "\n", "Order 7 has shipped."
    history = Turn("user", "Hello."), Turn("assistant", "Hello!\n\nHow can I help?")
    question = "Context. " * 5000 + "Where is it?"
    said = policy, "Hello.", history[1].content, question, "A note of the framework's.", order
    steps = Step(kind=StepKind.TOOL, name="find", output=order), step("m", prompt="\n\n".join(said))
    trace = Trace(question=question, history=history, instructions=(policy,), steps=steps)
    messages = timeline_of(trace).rows[1].prompt
    assert [each.role for each in messages] == ["system", "user", "assistant", "user", None, "tool"]
    assert [len(m.start) + m.left_out + len(m.end) for m in messages] == [
        len(s.strip()) for s in said
    ]
    shown = templates.get_template("timeline.html").module.timeline(trace)
    assert "Where is it?" in shown and len(shown) < 10_000


texts = st.text("ab\n", max_size=8)


@given(st.lists(texts, max_size=40), st.lists(texts, max_size=4))
def test_the_messages_of_a_prompt_are_all_of_it(said, known):
    prompt = "\n\n".join(said)
    messages = Prompts(Trace(instructions=tuple(known))).messages(prompt, 4000)
    assert " ".join(each.start for each in messages).split() == prompt.split()


@pytest.mark.parametrize("documents", [(), (Document(None, "It left on Monday."),)])
def test_a_tool_that_returns_prose_shows_it(documents):
    timeline = templates.get_template("timeline.html").module.timeline
    call = Step(kind=StepKind.TOOL, name="ask", output="It left on Monday.", documents=documents)
    shown = timeline(Trace(steps=(call,)))
    assert "<pre>It left on Monday.</pre>" in shown
    assert not re.search("found nothing|no id|[01] hit", shown)
    assert "It found nothing" in timeline(Trace(steps=(replace(call, output="[]", documents=()),)))


def step(id, parent=None, start=0, end=0, **more):
    times = {"start_ns": start, "end_ns": end}
    return Step(kind=StepKind.STEP, name=id, span_id=id, parent_id=parent, **times, **more)


def test_steps_stand_under_their_parents_at_their_share_of_the_time():
    steps = step("a", None, 100, 150), step("b", None, 110, 200), step("c", "a", 120, 145)
    rows = timeline_of(Trace(steps=steps)).rows
    assert [(row.step.name, row.depth, row.start, row.share) for row in rows] == [
        ("a", 0, 0, 0.5),
        ("c", 1, 0.2, 0.25),
        ("b", 0, 0.1, 0.9),
    ]


ids, times = st.sampled_from(["", "a", "b", "c"]), st.integers(0, 9)


@given(st.lists(st.builds(step, ids, st.none() | ids, times, times), max_size=9))
def test_every_step_is_shown_once_whatever_its_ids_and_times(steps):
    rows = timeline_of(Trace(steps=tuple(steps))).rows
    assert sorted(id(row.step) for row in rows) == sorted(map(id, steps))
    assert all(0 <= row.start <= 1 and 0 <= row.share <= 1 for row in rows)


def test_needed_documents_are_marked_and_long_lists_are_cut():
    found = tuple(Document(id=f"d{n}", text="x" * 10_000) for n in range(1000))
    timeline = templates.get_template("timeline.html").module.timeline
    shown = timeline(Trace(steps=(step("a", documents=found),)), needed={"d2"})
    assert re.findall(r'(?s)<li class="needed">.*?<code>(\w+)', shown) == ["d2"]
    assert "And 950 more documents." in shown
    assert len(shown) < 60_000


def test_a_person_finds_a_trace_and_unfolds_its_search(demo_home, store, page, assert_accessible):
    store.summaries.refresh()
    page.goto("/traces")
    page.get_by_role("searchbox").fill("instant")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**/traces?text=instant*")
    assert_accessible(page)
    page.locator("tbody a").first.click()
    page.locator("summary", has_text="retrieval").first.click()
    assert page.locator(".hits li").first.is_visible()
    assert_accessible(page)
    id = page.url.rpartition("/")[2]
    page.get_by_role("button", name="Review this trace").click()
    page.wait_for_url(f"**/review/queue?*{id}*")
