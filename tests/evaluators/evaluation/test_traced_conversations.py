"""Conversations that come as one trace a turn: scored against a golden set, and live."""

import json
import time
from itertools import count

import pytest

from chats import TOOLS, action, call, reply, row, scored_rows, system, user
from collector.otlp_requests import request, span
from live_traffic import monitored
from traces import search, tool, trace
from whichlayer_collector._store import Store
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._evaluation import RunOptions, make_run
from whichlayer_evaluators._evaluation.sources import TracesSource
from whichlayer_evaluators._live.alerts.window import Window
from whichlayer_evaluators._live.monitor.score import score_live
from whichlayer_evaluators._runs import story_of
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

_numbers = count(1)

CASES = [
    {"id": "refund", "question": "Refund W-1.", "expected_actions": [action("refund", to="P-7")]},
    {"id": "fee", "question": "What is the fee?", "must_include": "$15"},
]


@pytest.fixture
def store():
    with Store.open() as opened:
        yield opened


def messages(*pairs):
    return json.dumps([{"role": r, "parts": [{"type": "text", "content": c}]} for r, c in pairs])


def turn(question, answer, *calls, session="s", before=(), key="gen_ai.conversation.id", **more):
    """The spans of one turn. `before` are the user's earlier messages, if it recorded any."""
    number = next(_numbers)
    history = [pair for said in before for pair in (("user", said), ("assistant", "Thanks."))]
    agent = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "support",
        "gen_ai.input.messages": messages(*history, ("user", question)),
        **({"gen_ai.output.messages": messages(("assistant", answer))} if answer else {}),
        key: session,
    }
    spans = [span(number, 1, start=number * 100, **agent, **more)]
    for at, (asked, result) in enumerate(calls, 2):
        function = asked["tool_calls"][0]["function"]
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": function["name"],
            "gen_ai.tool.call.arguments": function["arguments"],
            "gen_ai.tool.call.result": result["content"],
        }
        spans.append(span(number, at, parent=1, start=number * 100 + at, **attributes))
    return spans


def run_of(store, *turns, cases=CASES):
    store.add_spans(request(*(each for spans in reversed(turns) for each in spans)))
    settings = Settings(traces=TOOLS)
    return make_run(
        TracesSource("store", read_cases(cases)), RunOptions(settings=settings, store=store)
    )


def outcomes(store, *turns, **options):
    trials = run_of(store, *turns, **options).trials()
    return [(t.case, t.turns, str(t.bucket)) for t in trials if not t.missing]


def refund(to="P-7", **options):
    return (
        turn("Refund W-1.", "Where to?", **options),
        turn("To P-7.", "Thank you.", call("refund", "ok", to=to), **options),
    )


@pytest.mark.parametrize("key", ["gen_ai.conversation.id", "session.id"])
def test_traces_of_one_conversation_are_one_trial_and_two_conversations_are_two(store, key):
    first, second = refund(key=key, session="a"), refund("C-1", key=key, session="b")
    assert outcomes(store, *first, *second) == [("refund", 2, "correct"), ("refund", 2, "wrong")]


def test_a_session_that_a_script_keeps_for_all_its_cases_is_split_again(store):
    fee = ("What is the fee?", "It is $15.", call("fees", "It is $15."))
    found = outcomes(store, *refund(), turn(*fee), turn(*fee), *refund())
    assert found == [("refund", 2, "correct")] * 2 + [("fee", 1, "correct")] * 2


def test_a_later_turn_may_ask_what_another_case_opens_with(store):
    first, second = refund()
    third = turn("What is the fee?", "Thank you.", before=["Refund W-1.", "To P-7."])
    assert outcomes(store, first, second, third) == [("refund", 3, "correct")]


def test_another_case_id_begins_another_conversation(store):
    cases = [{"id": id, "question": "Hi.", "expected_actions": []} for id in "ab"]
    turns = [
        turn("Hi.", "Hello!", call("get", "1"), case_id="a"),
        turn("Bye.", "Thank you.", case_id="a"),
        turn("Hello.", "Hello!", call("refund", "ok"), case_id="not in the set"),
        turn("Hey.", "Hello!", case_id="b"),
    ]
    assert outcomes(store, *turns, cases=cases) == [("a", 2, "correct"), ("b", 1, "correct")]


def test_a_turn_whose_trace_was_lost_leaves_the_actions_unmeasured(store):
    first, _ = refund()
    third = turn("Thanks.", "Thank you.", call("get", "1"), before=["Refund W-1.", "To P-7."])
    [trial, _] = run_of(store, first, third).trials()
    assert trial.bucket == "ungraded"
    assert "an earlier turn never arrived" in trial.reason


def test_spans_and_a_log_of_one_conversation_get_one_verdict(store):
    wrong, handed = call("refund", "ok", to="C-1"), call("transfer_to_human", "ok")
    turns = (
        turn("Refund W-1.", "Where to?"),
        turn("To P-7.", "Done.", wrong),
        turn("No!", None, handed),
    )
    traced, _ = run_of(store, *turns).trials()
    log = (
        user("Refund W-1."),
        reply("Where to?"),
        user("To P-7."),
        wrong,
        reply("Done."),
        user("No!"),
        handed,
    )
    [logged] = scored_rows(
        row(system("Help."), *log, expected_actions=CASES[0]["expected_actions"])
    )
    assert (traced.bucket, traced.cause, traced.turn, traced.reason) == (
        "wrong",
        "tool",
        2,
        logged.reason,
    )
    assert traced.step == f"{2:016x}"
    assert {n: r.status for n, r in traced.checks.items()} == {
        n: r.status for n, r in logged.checks.items()
    }


def test_pruning_spares_every_turn_of_a_trial(store):
    run = run_of(store, *refund(), turn("Unrelated.", "Yes.", session="other"))
    pruned = store.prune(before_ns=time.time_ns(), keep=0)
    assert (pruned.traces, pruned.spared) == (1, 2)
    assert len(story_of(run, "refund").trace.turns) == 2


@pytest.mark.parametrize("together", [True, False])
def test_the_monitor_holds_a_turn_to_its_conversations_evidence_so_far(store, together):
    total, fee, other = "The total is $395.", "The fee is $25.", call("get_time", {"open": True})
    turns = [
        turn("My order?", fee, call("get_order", {"total": "$395"})),
        turn("The total?", total, other),
        turn("The fee?", fee, other),
        turn("The total?", total, other, session="another"),
    ]
    for batch in [turns[::-1]] if together else [[each] for each in turns]:
        store.add_spans(request(*(each for spans in batch for each in spans)))
        monitored(store, ahead=3600)
    assert [score.failed for score in store.live.between()] == [True, False, True, True]


def test_a_hand_off_after_empty_searches_is_retrievals_doing_whatever_other_tools_gave():
    steps = search("fees"), tool("get_account", {"id": 1}, "account")
    window = Window("escalated", True, {})
    window.add(score_live(trace(*steps, answer="I don't know."), Scorer(Settings())))
    assert window.blame(Window("escalated", True, {}))[0] == ("retrieval",)
