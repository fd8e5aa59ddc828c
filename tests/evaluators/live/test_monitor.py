"""What the monitor says of live traces."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from judge_server import JudgeServer, fails
from judging import ranked, verdict, verdicts
from live_traffic import asked, hex_id, in_queue, monitor_of, monitored, send
from whichlayer_collector._store import Store
from whichlayer_evaluators._live.monitor import BatchScorer
from whichlayer_evaluators._live.monitor.sampling import in_sample
from whichlayer_evaluators._model import trial_span_id
from whichlayer_evaluators._settings import Settings


@pytest.fixture
def store():
    with Store.open("sqlite:///store.db") as opened:
        yield opened


def outcomes(store):
    return {int(s.trace_id, 16): (s.failed, s.layer) for s in store.live.between()}


def test_a_failure_is_blamed_on_the_earliest_layer(store):
    invented = "The payout fee for M-4821 is 7.5%."
    send(
        store,
        asked(1),
        asked(2, query="fee"),
        asked(3, answer=invented),
        asked(4, query="fee", answer=invented),
        asked(5, answer=None, error="the index is down"),
        asked(6, answer="I don't have that information."),
    )
    tally = monitored(store)
    assert outcomes(store) == {
        1: (False, None),
        2: (True, "rewrite"),
        3: (True, "generation"),
        4: (True, "rewrite"),
        5: (True, "retrieval"),
        6: (False, None),
    }
    assert (tally.scored, tally.failed, tally.crashed, tally.escalated) == (6, 4, 1, 1)
    [score] = store.live.of(hex_id(2))
    assert score.reason == "query 'fee' dropped 'M-4821'"
    assert " ".join(score.checks) == (
        "constraints rewrite tool_errors no_loop budget faithfulness citations"
    )


def test_trials_and_abandoned_streams_are_left_out(store):
    send(
        store,
        asked(1, case="q1", trial="0"),
        asked(2, parent=trial_span_id(hex_id(2))),
        asked(3, ending="closed early", answer="The pay"),
        asked(4, ending="cancelled", answer="The pay"),
        asked(5, ending="cancelled", answer=None),
        asked(6, case="a ticket's number", parent="ab" * 8),
    )
    assert monitored(store).left_out == {"from evaluation runs": 2, "abandoned by the user": 2}
    assert [(s.trace_id, s.crashed) for s in store.live.between()] == [
        (hex_id(5), True),
        (hex_id(6), False),
    ]


@pytest.mark.parametrize("arrived", [0, 1])
def test_an_incomplete_trace_waits_then_is_errors_then_is_scored_when_whole(store, arrived):
    spans = asked(1, query="fee")
    send(store, [spans.pop(arrived)])
    assert (monitored(store).scored, store.backlog.size()) == (0, 1)
    assert monitored(store, ahead=301).unmeasured == 1
    [score] = store.live.between()
    assert (score.failed, score.layer, score.checks["rewrite"].status) == (None, None, "error")
    assert in_queue(store, "flagged") == set()
    send(store, spans)
    monitored(store)
    assert outcomes(store) == {1: (True, "rewrite")}


def test_a_forbidden_call_fails_even_an_incomplete_trace(store):
    send(store, asked(1)[1:])
    monitored(store, ahead=301, constraints=[{"never_call": ["search"]}])
    assert outcomes(store) == {1: (True, "routing")}


def test_a_round_lets_a_trace_settle_and_outlasts_what_comes_after(store):
    send(store, asked(1))
    counts = []
    for ahead in 0, 61:
        after = lambda _: 1 / 0, lambda _: counts.append(store.live.count())
        monitor_of(store, *after, ahead=ahead, monitor={"settle": 60}).round()
    assert counts == [0, 1]


def test_a_check_that_raises_or_never_ends_costs_only_its_own_trace(store):
    Path("moody_checks.py").write_text(
        "from whichlayer_evaluators import Result\n"
        "def moody(trace, case):\n"
        "    while trace.tags['mood'] == 'spin': pass\n"
        "    return Result.failed(1 / (trace.tags['mood'] != 'raise') - 1, 'too curt')\n"
    )
    send(store, *(asked(n, mood=mood) for n, mood in enumerate(["spin", "raise", "calm"], 1)))
    monitored(store, checks=["moody_checks.py:moody"], monitor={"timeout": 1.5})
    assert outcomes(store) == {1: (None, None), 2: (None, None), 3: (True, "generation")}
    assert "over 1.5 seconds" in store.live.of(hex_id(1))[0].reason
    for thread in threading.enumerate():
        if thread.name == "whichlayer-scoring":
            thread.join(10)
            assert not thread.is_alive()


def test_a_damaged_trace_is_errors_and_the_rest_are_scored(store):
    send(store, asked(1), asked(2))
    with closing(sqlite3.connect("store.db")) as connection, connection:
        connection.execute("UPDATE fragments SET data = x'00' WHERE trace_key = 1")
    monitored(store)
    assert outcomes(store) == {1: (None, None), 2: (False, None)}


def test_whole_conversations_are_sampled_however_they_did(store):
    talks = {n: f"talk-{n // 2}" for n in range(2, 122)}
    send(
        store, *(asked(n, session=t, query="M-4821" if n % 2 else "fee") for n, t in talks.items())
    )
    monitored(store, monitor={"review_share": 0.5})
    sampled = in_queue(store, "sampled")
    assert 30 < len(sampled) < 90
    assert {n ^ 1 for n in sampled} == sampled
    assert in_queue(store, "flagged") == set(range(2, 122, 2))


@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_a_sample_has_its_share_and_is_independent_of_another(share):
    review, judge = (
        {n for n in range(20_000) if in_sample(purpose, f"talk-{n}", share)}
        for purpose in ("review", "judge")
    )
    assert len(review) == pytest.approx(20_000 * share, rel=0.07)
    assert len(review & judge) == pytest.approx(20_000 * share**2, rel=0.25)


def judged_by(server, **monitor):
    return {
        "judges": [{"model": "judge-a", "base_url": server.url, "retries": 0}],
        "judging": {"cache": False},
        "relevance": {"when": "never"},
        "monitor": {"judge_share": 1, **monitor},
    }


def test_the_judges_cap_holds_across_restarts_and_starts_anew_each_day(store):
    with JudgeServer(verdicts(verdict("c1"))) as server:
        judged = []
        for first, ahead in (1, 0), (3, 0), (5, 0), (7, 86_400):
            send(store, asked(first), asked(first + 1))
            tally = monitored(store, ahead=ahead, **judged_by(server, judge_daily_cap=3))
            judged.append(tally.judged)
    assert judged == [2, 1, 0, 2]
    assert len(server.requests) == 5
    assert all(score.failed == score.judged for score in store.live.between())


def test_the_judges_see_only_their_share(store):
    send(store, *map(asked, range(1, 61)))
    with JudgeServer(verdicts(verdict("c1"))) as server:
        tally = monitored(store, **judged_by(server, judge_share=0.1))
    assert 0 < len(server.requests) == tally.judged < 15


def test_scoring_goes_on_offline_when_the_judge_refuses_the_key(store, caplog):
    send(store, asked(1), asked(2, query="fee"))
    with JudgeServer(fails(401)) as server:
        assert monitored(store, **judged_by(server)).judged == 0
    assert outcomes(store) == {1: (False, None), 2: (True, "rewrite")}
    assert "without the judges" in caplog.text


def test_a_broken_judge_neither_passes_a_trace_nor_hides_a_failure(store):
    send(store, asked(1), asked(2, answer="The payout fee for M-4821 is 7.5%."))
    with JudgeServer("no JSON") as server:
        monitored(store, **judged_by(server))
    assert outcomes(store) == {1: (None, None), 2: (True, "generation")}


def test_irrelevant_results_fail_an_answer_and_not_a_hand_off(store):
    send(store, asked(1), asked(2, answer="I don't have that information."))
    with JudgeServer(ranked(0)) as server:
        settings = judged_by(server) | {"relevance": {}, "judging": {"claims": "none"}}
        monitored(store, **settings)
    assert outcomes(store) == {1: (True, "retrieval"), 2: (False, None)}
    assert "relevance" in BatchScorer(store, Settings(**settings)).checks


def test_a_running_monitor_warns_once_of_what_it_cannot_measure(store, caplog):
    Path("own.py").write_text("def broken(trace, case):\n    raise KeyError('plan')")
    monitor = monitor_of(store, ahead=60, checks=["own.py:broken"])
    for number in 1, 2:
        send(store, asked(number))
        monitor.round()
    [said] = caplog.messages
    assert said.startswith("1 trace could not be measured")
    assert "KeyError" in said
