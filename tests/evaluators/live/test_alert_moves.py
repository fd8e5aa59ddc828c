"""A firing alert follows the layer that is failing now."""

import random

import pytest

from live_scores import HOUR, MINUTE, START, add_scores, watcher, webhook
from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts import alert_metrics, alert_states, recent_notices
from whichlayer_evaluators._live.alerts.moves import Harm, moved_to


@pytest.fixture
def store():
    with Store.open() as opened:
        yield opened


def watch(look, start, end):
    for now in range(START + int(start * HOUR), START + int(end * HOUR) + 1, 5 * MINUTE):
        look(now)


def told(store):
    return [(each.event, each.layer) for each in reversed(recent_notices(store, 100))]


@pytest.mark.parametrize("rule", ["failed <= 5%", "failed <= previous + 5%"])
def test_when_tools_are_mended_and_generation_breaks_the_alert_says_so(store, rule):
    add_scores(store, START - HOUR, 100)
    add_scores(store, START, 60, 40, "tool")
    invented = add_scores(store, START + HOUR, 60, 40, "generation")
    add_scores(store, START + 2 * HOUR, 200, over=2 * HOUR)
    with webhook() as hook, webhook() as slack:
        hooks = [{"url": hook.url}, {"url": slack.url, "format": "slack"}]
        look = watcher(store, rule, webhooks=hooks)
        # Most of the window's failures are still the tool's.
        watch(look, 1, 1.34)
        assert told(store) == [("firing", "tool"), ("moved", "generation")]
        notice = alert_states(store)[0].notice
        assert (notice.layer, len(notice.samples)) == ("generation", 3)
        assert {each.trace_id for each in notice.samples} <= set(invented)
        assert b'layer="generation"' in alert_metrics(store)
        assert b'layer="tool"' not in alert_metrics(store)
        watch(watcher(store, rule, webhooks=hooks), 1.4, 4)
    began, moved, ended = hook.taken
    assert began["id"] == moved["id"] == ended["id"]
    assert (moved["status"], moved["previous_layer"], moved["moves"]) == ("firing", "tool", 1)
    assert moved["summary"].endswith("The layer to look at is generation.")
    assert (ended["status"], ended["layer"]) == ("resolved", "generation")
    assert [each["text"].split(":")[0] for each in slack.taken] == ["Alert", "Moved", "Over"]


def test_a_monitor_that_starts_after_the_move_names_the_present_layer(store):
    add_scores(store, START, 0, 60, "tool", over=HOUR // 2)
    add_scores(store, START + HOUR // 2, 30, 30, "generation", over=HOUR // 2)
    watcher(store, "failed <= 5%")(START + HOUR)
    assert told(store) == [("firing", "generation")]


def test_a_break_that_is_older_than_the_window_is_blamed_before_a_small_rise(store):
    add_scores(store, START - HOUR, 120, 80, "tool", over=2 * HOUR)
    add_scores(store, START, 0, 2, "citation")
    watcher(store, "failed <= 5%")(START + HOUR)
    assert told(store) == [("firing", "tool")]


def test_everyday_failures_do_not_take_over_an_alert_that_is_dying_down(store):
    add_scores(store, START, 0, 200, "tool")
    add_scores(store, START, 1440, 60, "generation", over=3 * HOUR)
    watch(watcher(store, "failed <= 5%"), 1, 3)
    assert told(store) == [("firing", "tool"), ("resolved", "tool")]


@pytest.mark.parametrize("traces", [40, 400])
def test_two_layers_that_fail_alike_seldom_take_turns(traces):
    draw, moves = random.Random(traces), 0
    for _ in range(200):
        layers = draw.choices(["tool", "generation", None], [1, 1, 3], k=traces)
        harms = [Harm(at, at, layer, 1) for at, layer in enumerate(layers) if layer]
        moves += moved_to("tool", range(traces), harms, {}, 0.05) is not None
    assert moves <= 2
