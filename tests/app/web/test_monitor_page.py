import time
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from live_scores import HOUR, START, add_scores, watcher
from live_traffic import asked, hex_id, monitored, send

MARKUP = '<script>alert("x")</script>'


def break_the_rewrite(store):
    now = time.time_ns()
    add_scores(store, now - 3 * HOUR, 100, over=2 * HOUR)
    bad = add_scores(store, now - HOUR, 50, 50, question=MARKUP, topic=MARKUP)
    watcher(store, "failed <= 5% in every scenario", topics=[MARKUP])(now)
    return bad


def test_an_empty_monitor_says_how_to_begin(client):
    assert "whichlayer serve --monitor" in client.get("/monitor").text
    assert 'href="/monitor"' in client.get("/").text
    assert client.get("/monitor?last=ever").status_code == 400


def test_it_shows_rates_alerts_and_samples_as_text(client, store):
    bad = break_the_rewrite(store)
    shown = client.get("/monitor?last=7d").text
    assert "<strong>25%</strong><span>50 of 200</span>" in shown
    assert "firing" in shown
    assert f'href="/traces/{bad[-1]}"' in shown
    assert "<script>" not in shown


def test_old_traffic_and_a_monitor_that_stopped_are_pointed_out(client, store):
    add_scores(store, START, 30)
    watcher(store, "failed <= 5%")(START + HOUR)
    Path("whichlayer.toml").write_text('cases = "gone.csv"')
    shown = client.get("/monitor").text
    for words in "24 hours up to then", "0 of 30", "not watched", "gone.csv":
        assert words in shown


def test_metrics_name_the_layer_and_sample_traces(client, store):
    bad = break_the_rewrite(store)
    found = {f.name: f.samples for f in text_string_to_metric_families(client.get("/metrics").text)}
    firing = {each.labels["topic"]: each.value for each in found["whichlayer_alert_firing"]}
    assert firing == {MARKUP: 1, "no named topic": 0, "": 0}
    (info,) = found["whichlayer_alert_info"]
    assert info.labels["layer"] == "rewrite"
    assert bad[-1] in info.labels["traces"]


def test_a_person_reads_the_monitor(store, page, assert_accessible):
    page.goto("/monitor")
    assert_accessible(page)
    break_the_rewrite(store)
    page.reload()
    page.get_by_role("link", name="7 days").click()
    page.get_by_text("Show the figures").click()
    assert page.get_by_role("region", name="Rates by period").is_visible()
    assert_accessible(page)


def test_a_failed_trace_says_so_and_unmeasured_ones_are_counted(client, store):
    send(store, asked(1), asked(2, query="fee"))
    monitored(store)
    assert "The monitor blames" not in client.get(f"/traces/{hex_id(1)}").text
    assert "dropped &#39;M-4821&#39;" in client.get(f"/traces/{hex_id(2)}").text
    add_scores(store, 10**9, 3, over=1, failed=None, span_id="other")
    assert "3 traces could not be measured" in client.get("/monitor").text
