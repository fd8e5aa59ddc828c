import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from live_scores import HOUR, MINUTE, START, add_scores, watcher, webhook
from traces import search, trace
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError, evaluate
from whichlayer_evaluators._live.alerts import alert_states, history, recent_notices
from whichlayer_evaluators._live.alerts.decision import TAIL, Episode, decide, measure
from whichlayer_evaluators._live.alerts.rules import read_alerts
from whichlayer_evaluators._live.alerts.window import Window
from whichlayer_evaluators._live.monitor.score import score_live
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import AlertSettings, load_settings


@pytest.fixture
def store():
    with Store.open() as opened:
        yield opened


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


def told(store, rule=None):
    notices = reversed(recent_notices(store, 100))
    return [each.status for each in notices if rule in (None, each.rule)]


def watch(look, start, end):
    """Every ten minutes between two hours."""
    for now in range(START + int(start * HOUR), START + int(end * HOUR) + 1, 10 * MINUTE):
        look(now)


def alert(rule):
    return read_alerts([AlertSettings(rule=rule)], ["rewrite"], [])[0]


@given(st.integers(20, 300), st.floats(0, 0.5), st.integers(1, 40), st.integers(1, 5))
def test_a_threshold_is_tested_by_the_exact_binomial_test(size, share, bound, tests):
    bad = int(size * share)
    found = measure((at, float(at < bad)) for at in range(size))
    after = decide(alert(f"failed <= {bound}%"), Episode(), found, None, 1, tests)
    assert (after.fired_ns == 1) == (binom.sf(bad - 1, size, bound / 100) < TAIL / tests)


@given(st.text("previous<=>+-%. 015failed", max_size=30))
def test_any_rule_is_read_or_refused(text):
    try:
        read = alert(f"failed {text}")
    except InputError as error:
        read = error
    assert isinstance(read, InputError) or -1 <= read.rule.bound <= 1


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("recall >= 0.8", "'recall' is not measured on live traces"),
        ("cause.rewrit <= 1%", "Did you mean 'cause.rewrite'"),
        ("failed <= 5", "a share runs from 0 to 1"),
        ("failed >= 0", "always holds"),
        ("failed < 0", "never holds"),
        ("failed <= previous - 2%", r"previous \+ 2%"),
        ("failed <= previous + lots", r"cannot read the rule 'failed <= previous \+ lots'"),
        ("4 of 5 trials", "no cases"),
        ("failed <= 5% in scenario feees", "Did you mean 'fees'"),
        ("traces > 100", "'traces > 0'"),
    ],
)
def test_a_bad_rule_is_refused_at_the_start(store, rule, said):
    with pytest.raises(InputError, match=said):
        watcher(store, rule)


@pytest.mark.parametrize(
    "text",
    [
        'webhooks = "http://127.0.0.1/s3cret"',
        'webhooks = ["http://127.0.0.1/s3cret"]',
        '[webhooks]\nurl = "http://127.0.0.1/s3cret"',
        '[[webhooks]]\nurl = ["http://127.0.0.1/s3cret"]',
        '[[webhooks]]\nurl_env = "http://127.0.0.1/s3cret"',
        '[[webhooks]]\nurl = "127.0.0.1/s3cret"',
        '[[webhooks]]\nurl_env = "WHICHLAYER_UNSET"',
    ],
)
def test_a_bad_webhook_is_refused_without_its_address(store, text):
    Path("whichlayer.toml").write_text(text)
    with pytest.raises(InputError, match="webhooks") as refusal:
        watcher(store, webhooks=load_settings().webhooks)
    assert "s3cret" not in str(refusal.value)


def test_it_fires_once_across_restarts_and_monitors_and_says_when_it_is_over(store_url, hook):
    with Store.open(store_url) as store, ThreadPoolExecutor() as pool:

        def two_new_monitors(now):
            pair = [watcher(store, "failed <= 5%", webhooks=[{"url": hook.url}]) for _ in "ab"]
            list(pool.map(lambda look: look(now), pair))

        bad = add_scores(store, START, 60, 40)
        add_scores(store, START + HOUR, 200, over=2 * HOUR)
        watch(two_new_monitors, 1, 3)
        assert told(store) == ["firing", "resolved"]
        assert history(store, START + 3 * HOUR, HOUR, 5).total.failed.count == 40
    began, ended = hook.taken
    assert (began["layer"], began["value"], began["traces"]) == ("rewrite", 0.4, 100)
    assert [each["trace_id"] for each in began["samples"]] == bad[:-4:-1]
    assert (ended["status"], ended["id"]) == ("resolved", began["id"])


def test_a_rate_that_wavers_around_the_bound_does_not_flap(store):
    add_scores(store, START, 60, 40)
    for third in range(12):
        bad = 0 if third % 4 else 12
        add_scores(store, START + HOUR + third * HOUR // 3, 40 - bad, bad, over=HOUR // 3)
    watch(watcher(store, "failed <= 5%"), 1, 5)
    assert told(store) == ["firing"]


def test_too_little_data_neither_begins_nor_ends_an_alert(store):
    look = watcher(store, "failed.rewrite <= 5%")
    add_scores(store, START, 0, 19)
    look(START + HOUR)
    assert (alert_states(store)[0].status, told(store)) == ("waiting", [])
    add_scores(store, START + HOUR, 0, 40)
    add_scores(store, START + 2 * HOUR, 30, over=3 * HOUR)
    add_scores(store, START + 2 * HOUR, 300, over=3 * HOUR, checks={"rewrite": ("error", None)})
    watch(look, 2, 5)
    assert told(store) == ["firing"]


def test_one_user_who_keeps_asking_is_not_a_break(store):
    add_scores(store, START, 100)
    add_scores(store, START, 0, 30, conversation="again and again")
    watcher(store, "failed <= 5%")(START + HOUR)
    assert told(store) == []


@pytest.mark.parametrize("rule", ["failed <= previous + 2%", "rewrite >= previous"])
def test_a_break_does_not_end_by_becoming_the_previous_window(store, rule):
    add_scores(store, START, 1440, 560, "generation", over=5 * HOUR)
    add_scores(store, START + 5 * HOUR, 576, 224, "generation", over=2 * HOUR)
    add_scores(store, START + 2 * HOUR, 0, 390, over=3 * HOUR)
    look = watcher(store, rule)
    watch(look, 2, 5)
    # Generation fails more, as it always did.
    assert [(each.status, each.layer) for each in recent_notices(store, 9)] == [
        ("firing", "rewrite")
    ]
    watch(look, 5, 7)
    assert told(store) == ["firing", "resolved"]


def test_each_topic_is_tested_apart(store):
    add_scores(store, START, 500, topic="fees")
    add_scores(store, START, 15, 15, topic="payouts")
    watcher(store, "failed <= 5%", "failed <= 5% in every scenario")(START + HOUR)
    assert [each.topic for each in recent_notices(store, 9)] == ["payouts"]


def test_traffic_that_stops_is_an_alert_until_it_is_back(store):
    look = watcher(store, "failed <= 5%")
    look(START)
    add_scores(store, START, 50)
    add_scores(store, START + 9 * HOUR, 1)
    add_scores(store, START + 12 * HOUR, 50)
    watch(look, 1, 1.9)
    assert told(store) == []
    watch(look, 7, 10)
    assert told(store, "traces > 0") == ["firing"]
    look(START + 13 * HOUR)
    assert told(store) == ["firing", "resolved"]


def test_a_gap_in_thin_traffic_is_no_alert(store):
    add_scores(store, START, 24, over=24 * HOUR)
    watch(watcher(store, "failed <= 5%"), 23, 30)
    assert told(store) == []


def test_an_alert_whose_rule_was_removed_is_closed(store):
    add_scores(store, START, 0, 40)
    watcher(store, "failed <= 5%")(START + HOUR)
    watcher(store)(START + HOUR + MINUTE)
    assert told(store) == ["firing"]
    watcher(store)(START + 2 * HOUR)
    assert (told(store), alert_states(store)) == (["firing", "removed"], [])


def test_a_failed_delivery_is_tried_again_in_order(store, hook, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("HOOK", hook.url)
    hook.faults += [500] * 11
    add_scores(store, START, 0, 40)
    add_scores(store, START + HOUR, 200, over=3 * HOUR)
    look = watcher(store, "failed <= 5%", webhooks=[{"url_env": "HOOK"}])
    watch(look, 1, 2.7)
    assert (told(store), hook.taken) == (["firing", "resolved"], [])
    waiting = repr(store.alerts.undelivered())
    watch(look, 3, 3.5)
    assert [each["status"] for each in hook.taken] == ["firing", "resolved"]
    assert "webhooks[1] answered 500" in caplog.text
    assert "s3cret" not in caplog.text + waiting


def test_users_text_stays_text_in_slack(store, hook):
    add_scores(store, START, 0, 40, question="<!channel> & *hi* \ud83d")
    watcher(store, "failed <= 5%", webhooks=[{"url": hook.url, "format": "slack"}])(START + HOUR)
    (message,) = hook.taken
    assert message["text"].startswith("Alert: failed &lt;= 5%")
    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}
    assert "&lt;!channel&gt; &amp; *hi*" in message["blocks"][1]["text"]["text"]


def test_questions_of_no_named_topic_do_not_escape_a_rule_on_every_scenario(store):
    add_scores(store, START, 500, topic="fees")
    add_scores(store, START, 15, 15, topic=None)
    watcher(store, "failed <= 5% in every scenario")(START + HOUR)
    assert [each.topic for each in recent_notices(store, 9)] == ["no named topic"]


@pytest.mark.parametrize(("hits", "layer"), [((), "retrieval"), (("fees",), "escalation")])
def test_hand_offs_after_empty_searches_are_retrievals_doing(hits, layer):
    handed = trace(search("fees", *hits), answer="I don't know.", escalation_reason="no luck")
    window = Window("escalated", True, {})
    window.add(score_live(handed, Scorer(load_settings())))
    blamed, (sample,) = window.blame(Window("escalated", True, {}))
    assert blamed == (layer,)
    assert sample.reason.endswith("no luck")


def test_layers_that_got_equally_worse_are_all_named(store):
    later = add_scores(store, START, 30, 20, "generation")
    earlier = add_scores(store, START + MINUTE, 30, 20, "rewrite", over=HOUR - MINUTE)
    watcher(store, "failed <= 5%")(START + HOUR)
    (notice,) = recent_notices(store, 9)
    assert notice.summary.endswith("The layers to look at are rewrite and generation.")
    assert notice.layer == "rewrite"
    assert [each.trace_id for each in notice.samples] == [earlier[-1], later[-1], earlier[-2]]


def test_pruning_takes_old_notices_but_none_that_waits_for_a_webhook(store_url):
    with Store.open(store_url) as store:
        for name, year, hooks in ("old", 2020, []), ("waiting", 2020, ["h"]), ("new", 2024, []):
            notice = {"name": name, "at": f"{year}-01-01T00:00:00Z"}
            store.alerts.put(name, 0, {}, notice, hooks)
        assert store.prune(before_ns=START, keep=0, dry_run=True).notices == 1
        assert store.prune(before_ns=START, keep=0).notices == 1
        assert [each["name"] for each in store.alerts.notices(9)] == ["new", "waiting"]


def test_a_run_works_beside_alerts_and_keeps_no_webhook():
    Path("whichlayer.toml").write_text(
        '[[alerts]]\nrule = "failed <= 5%"\n[[webhooks]]\nurl = "http://127.0.0.1:9/s3cret"'
    )
    run = evaluate(lambda question: "Apples.", [{"question": "What?", "must_include": "apples"}])
    assert run.summary.rates["pass_rate"].mean == 1
    assert "s3cret" not in str(run._record.settings)


def test_unmeasured_traces_raise_their_own_alert_and_no_false_one(store):
    add_scores(store, START, 0, 25)
    add_scores(store, START, 475, failed=None, reason="the judge answered 500")
    watcher(store, "failed <= 10%")(START + HOUR)
    [notice] = recent_notices(store, 9)
    assert (notice.rule, notice.value, notice.layer) == ("unmeasured <= 10%", 0.95, None)
    assert notice.samples[0].reason == "the judge answered 500"


def test_unmeasured_traces_do_not_end_an_alert(store):
    add_scores(store, START, 60, 40)
    add_scores(store, START + HOUR, 30, 30, over=2 * HOUR)
    add_scores(store, START + HOUR, 2000, over=2 * HOUR, failed=None)
    watch(watcher(store, "failed <= 10%"), 1, 3)
    assert told(store, "failed <= 10%") == ["firing"]
