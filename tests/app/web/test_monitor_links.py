"""From Monitor's figures, and from users' thumbs, to the traces behind them."""

import html
import re
import time

import pytest

from live_chats import refund_chat, store_chat
from live_scores import HOUR, add_scores, watcher
from live_traffic import asked, hex_id, monitored, rate, send
from whichlayer_collector._store import Store

MARKUP = '<script>alert("x")</script>'


@pytest.fixture
def traffic(store):
    """Of eight: 2 and 3 drop an id, 4 invents a figure, 5 crashes, and 6 hands off."""
    odd = {
        2: {"query": "fee"},
        3: {"query": "fee"},
        4: {"answer": "The payout fee for M-4821 is 7.7%."},
        5: {"error": "KeyError: 'x'", "answer": None},
        6: {"answer": "I don't know."},
    }
    send(
        store,
        *(asked(number, session=f"s{number}", **odd.get(number, {})) for number in range(1, 9)),
    )
    monitored(store)
    store.summaries.refresh()


def listed(client, address):
    shown = client.get(html.unescape(address)).raise_for_status().text
    return [int(id, 16) for id in re.findall(r'"exchange">\s*<a href="/traces/(\w+)', shown)]


@pytest.mark.usefixtures("traffic")
class TestOnBothDatabases:
    @pytest.fixture
    def store(self, store_url):
        with Store.open(store_url) as opened:
            yield opened

    def test_every_count_leads_to_just_its_traces(self, client):
        shown = client.get("/monitor").text
        stats = re.findall(r'class="stat" href="([^"]+)">\s*<span>([\w ]+)', shown)
        assert {label: listed(client, link) for link, label in stats} == {
            "Traces": [8, 7, 6, 5, 4, 3, 2, 1],
            "Failed": [5, 4, 3, 2],
            "Escalated": [6],
            "Crashed": [5],
        }
        patterns = re.findall(r'href="([^"]+)"><strong>(\d+)</strong> <span>([^<]+)', shown)
        assert {(html.unescape(p), n): listed(client, link) for link, n, p in patterns} == {
            ("dropped an id like M-####", "2"): [3, 2],
            ("said what its evidence does not", "1"): [4],
            ("crashed in 'search'", "1"): [5],
        }
        # Those of the layers and the topics.
        shares = re.findall(r'href="([^"]+)">[\d.]+%</a><div class="muted small[^>]*>(\d+)', shown)
        assert len(shares) == 6
        assert [len(listed(client, link)) for link, _ in shares] == [int(n) for _, n in shares]
        assert listed(client, "/traces?layer=rewrite&pattern=crashed") == []
        assert listed(client, "/traces?topic=nothing") == []

    def test_thumbs_are_a_rate_and_a_filter(self, client, store, monkeypatch):
        for number, thumb in (7, "down"), (2, "down"), (1, "up"), (8, "none"), (99, "down"):
            rate(store, number, thumb, MARKUP)
        rate(store, 3, at=time.time_ns() - 48 * HOUR)
        shown = client.get("/monitor").text
        [link] = re.findall(r'href="([^"]+)">\s*<span>Thumbs down</span>.*2 of 3 thumbs', shown)
        assert listed(client, link) == [2, 7]
        assert listed(client, "/traces?thumb=down") == [2, 7, 3]
        assert listed(client, "/traces?thumb=down&layer=rewrite") == [2, 3]
        assert listed(client, "/traces?thumb=down&outcome=passed&tag=session%3Ds7") == [7]
        one = f"/traces/{hex_id(7)}"
        for address in "/monitor", "/traces", one, f"{one}/conversation":
            shown = client.get(address).text
            assert ("&lt;script&gt;alert" in shown, MARKUP in shown) == (True, False)
        monkeypatch.setattr("whichlayer_app._web.pages.traces._PAGE", 2)
        [older] = re.findall(r'rel="next" href="([^"]+)', client.get("/traces?thumb=down").text)
        assert listed(client, older) == [3]


def test_thumbs_show_with_no_monitor(client, store):
    send(store, asked(1), asked(2))
    rate(store, 2)
    assert listed(client, "/traces?thumb=down") == [2]
    assert "1 of 1 thumb" in client.get("/monitor").text


def test_the_card_of_an_alert_has_the_present_layer(client, store):
    now, look = time.time_ns(), watcher(store, "failed <= 5%")
    tool = add_scores(store, now - 3 * HOUR // 2, 60, 40, "tool")
    look(now - HOUR // 2)
    invented = add_scores(store, now - HOUR // 2, 30, 20, "generation", over=HOUR // 2)
    look(now)
    card = client.get("/monitor").text.partition("card blame")[2].partition("</section>")[0]
    assert "The fault moved here from tool" in card
    assert (invented[-1] in card, tool[-1] in card) == (True, False)
    [link] = re.findall(r'href="([^"]+)">See its traces', card)
    assert listed(client, link) == [int(id, 16) for id in reversed(invented)]


@pytest.mark.usefixtures("traffic")
def test_a_person_goes_from_a_pattern_and_from_a_thumb_to_the_trace(store, page, assert_accessible):
    page.goto("/monitor")
    page.get_by_role("link", name="2 dropped an id like").click()
    assert page.locator(".exchange").count() == 2
    thumb = {"trace_id": hex_id(7), "score": 0, "comment": "That is not my fee."}
    assert page.request.post("/v1/feedback", data=thumb).ok
    page.goto("/monitor")
    assert_accessible(page)
    page.locator("a.stat", has_text="Thumbs down").click()
    page.locator(".exchange > a").click()
    assert page.get_by_text("That is not my fee.").is_visible()
    assert_accessible(page)


def test_a_complaint_is_listed_by_its_opening_question_and_opens_at_its_turn(client, store):
    store_chat(store, 1, *refund_chat("1042")[1:])
    monitored(store)
    rate(store, 2)
    complaints = client.get("/monitor").text.partition("Latest thumbs down")[2]
    assert "Refund order 1042." in complaints.partition("</ul>")[0]
    shown = client.get(f"/traces/{hex_id(1)}/conversation").text
    assert '<li id="turn-2" class="wrong">' in shown
