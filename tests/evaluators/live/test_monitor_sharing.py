"""Each trace is scored once, through restarts, deaths and several monitors, on both databases."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from live_traffic import asked, hex_id, in_queue, monitor_of, monitored, send
from whichlayer_collector._store import LiveScore, Scored, Store, StoreError, live


@pytest.fixture
def store(store_url):
    with Store.open(store_url) as opened:
        yield opened


def counted(store):
    """Whether they failed and how many, by the running counts of every width."""
    steps = (minutes * 60 * 10**9 for minutes in (2, 60, 360))
    return {(each.failed, each.traces) for step in steps for each in store.live.counts(0, 1, step)}


def claim_and_die(store, size=200):
    return store.backlog.claim(size, due_ns=time.time_ns(), until_ns=time.time_ns())


def test_two_monitors_share_the_work_and_a_third_finds_none(store, store_url):
    send(store, *map(asked, range(1, 41)))
    both_hold_a_batch = threading.Barrier(2, timeout=30)
    seen = []

    def around(score):
        def together(ids, now_ns):
            both_hold_a_batch.wait()
            seen.extend(ids)
            return score(ids, now_ns)

        return together

    def work(_):
        with Store.open(store_url) as own:
            monitor = monitor_of(own, around=around, batch_size=10, monitor={"settle": 0})
            monitor.round()
            return monitor.tally.scored

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(work, range(2))) == [20, 20]
    assert sorted(seen) == [hex_id(n) for n in range(1, 41)]
    assert (monitored(store).scored, store.live.count()) == (0, 40)


def test_a_lapsed_claim_goes_to_another_and_its_holder_cannot_save(store):
    send(store, asked(1), asked(2), asked(3))
    lapsed = claim_and_die(store, 2)
    assert monitored(store).scored == 3
    late = [Scored(id, (LiveScore(trace_id=id, start_ns=0, failed=True),)) for id in lapsed.keys]
    assert store.backlog.save(lapsed, late) == []
    assert [score.failed for score in store.live.between()] == [False] * 3


def test_a_trace_that_kills_every_monitor_is_given_up_alone(store):
    send(store, asked(1), asked(2))
    assert len(claim_and_die(store).keys) == 2
    [fatal] = (claim := claim_and_die(store)).keys
    store.backlog.renew(claim, 0)
    for _ in range(2):
        claim = claim_and_die(store)
        assert list(claim.keys) == [fatal]
        store.backlog.renew(claim, 0)
    monitored(store)
    assert {score.trace_id == fatal: score.failed for score in store.live.between()} == {
        True: None,
        False: False,
    }


def test_a_batch_whose_scoring_raises_goes_back_whole(store):
    send(store, asked(1), asked(2))
    for _ in range(5):
        with pytest.raises(ZeroDivisionError):
            monitored(store, around=lambda _: lambda *_: 1 / 0)
    assert (monitored(store).scored, monitored(store).scored) == (2, 0)
    assert [score.failed for score in store.live.between()] == [False, False]


def test_a_score_that_cannot_be_saved_holds_up_no_other(store):
    def around(score):
        return lambda *given: [
            replace(each, scores=each.scores * (1 + (each.trace_id == hex_id(1))))
            for each in score(*given)
        ]

    send(store, asked(1), asked(2))
    for ahead in range(100, 700, 100):
        with suppress(StoreError):
            monitor_of(store, around=around, ahead=ahead).round()
    assert [store.live.of(hex_id(n))[0].failed for n in (1, 2)] == [None, False]


def test_a_span_that_arrives_during_or_after_scoring_replaces_the_score_and_its_flag(store):
    def another_search(trace):
        span = asked(trace)[1]
        span.span_id = (3).to_bytes(8)
        return [span]

    def around(score):
        def overtaken(ids, now_ns):
            scored = score(ids, now_ns)
            send(store, another_search(1))
            return scored

        return overtaken

    send(store, asked(1, query="fee"), asked(2, query="fee"))
    monitored(store, around=around)
    assert (store.live.count(), in_queue(store, "flagged")) == (1, {2})
    send(store, another_search(2))
    monitored(store)
    assert [score.failed for score in store.live.between()] == [False, False]
    assert in_queue(store, "flagged") == set()
    assert counted(store) == {(False, 2)}


def test_monitors_at_once_take_no_more_turns_than_the_cap(store):
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: store.live.take_judging_turn(0, 7), range(20))) == 7


def test_windows_are_read_in_pages_and_prune_takes_the_scores(store, monkeypatch):
    def odd_text(score):
        return lambda *given: [
            replace(each, scores=(replace(each.scores[0], question="\0\ud800"),))
            for each in score(*given)
        ]

    monkeypatch.setattr(live, "_PAGE", 2)
    send(store, *map(asked, range(1, 9)))
    monitored(store, around=odd_text, monitor={"review_share": 0})
    assert [s.trace_id for s in store.live.between(2001, 7001)] == [*map(hex_id, range(2, 7))]
    assert store.live.count(2001, 7001) == 5
    assert [s.trace_id for s in store.live.newest(2, until_ns=7001)] == [hex_id(6), hex_id(5)]
    store.prune(before_ns=None, keep=1)
    assert [score.trace_id for score in store.live.between()] == [hex_id(8)]
    assert counted(store) == {(False, 1)}
