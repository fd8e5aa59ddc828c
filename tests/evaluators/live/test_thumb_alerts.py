import time

import pytest

from live_scores import watcher, webhook
from live_traffic import asked, monitored, rate, send
from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts import alert_states, recent_notices


@pytest.fixture
def store(store_url):
    with Store.open(store_url) as opened:
        yield opened


def test_thumbs_on_old_traces_raise_an_alert_that_quotes_them_as_text(store):
    send(store, *(asked(n, query="fee" if n <= 12 else "fee M-4821") for n in range(1, 41)))
    monitored(store)
    for number in range(1, 31):
        rate(store, number, "up")
    for number in range(1, 16):
        rate(store, number, "down", "<!channel> wrong fee" if number == 2 else None)
    with webhook() as hook, webhook() as slack:
        hooks = [{"url": hook.url}, {"url": slack.url, "format": "slack"}]
        watcher(store, "thumbs_down <= 10%", webhooks=hooks)(time.time_ns())
    [notice] = [each for each in hook.taken if each["rule"] == "thumbs_down <= 10%"]
    assert (notice["value"], notice["traces"], notice["layer"]) == (0.5, 30, "rewrite")
    assert notice["samples"][0]["comment"] == "<!channel> wrong fee"
    [message] = [each for each in slack.taken if "thumbs_down" in each["text"]]
    assert "The user said: “&lt;!channel&gt; wrong fee”" in message["blocks"][1]["text"]["text"]


def test_thumbs_down_that_no_check_explains_blame_no_layer(store):
    send(store, *map(asked, range(1, 31)))
    monitored(store)
    for number in range(1, 31):
        rate(store, number)
    watcher(store, "thumbs_up >= 80%")(time.time_ns())
    [notice] = [each for each in recent_notices(store, 9) if each.rule == "thumbs_up >= 80%"]
    assert (notice.layer, len(notice.samples)) == (None, 3)
    assert notice.summary.endswith("read the traces.")


def test_one_angry_user_and_thumbs_on_unknown_traces_raise_none(store):
    send(store, *(asked(number, session="angry") for number in range(1, 26)))
    monitored(store)
    for number in range(1, 60):
        rate(store, number)
    watcher(store, "thumbs_down <= 10%")(time.time_ns())
    [state] = [each for each in alert_states(store) if each.metric == "thumbs_down"]
    assert state.status == "waiting"
    assert "1 conversation rated" in state.summary
