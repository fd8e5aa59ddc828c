"""Chat logs in an answers file: reading them, and the evidence that each reply is held to."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chats import call, reply, row, scored, scored_rows, status, system, trials_in, user
from whichlayer_collector import Turn
from whichlayer_collector._dialects import MOST_TURNS, NO_HINTS, LogError, turns_of_log

ORDER = {"order_id": "W95", "status": "pending", "total": "$395.00"}
LOOKUP = user("Where is my order?"), call("get_order", ORDER, order_id="W95")
SOUND = row(*LOOKUP, reply("The total is $395.00."), must_include="$395")


def faithful(*parts):
    return status(scored(*parts), "faithfulness")


def test_a_log_is_one_trial_whose_facts_any_reply_may_tell():
    trial = scored(
        *LOOKUP,
        reply("The total is $395.00."),
        user("Thanks."),
        reply("You're welcome!"),
        must_include="$395",
    )
    assert (trial.question, trial.turns, trial.bucket) == ("Where is my order?", 2, "correct")


def test_a_forbidden_fact_is_placed_in_the_turn_that_said_it():
    later = user("Total?"), reply("The total is $395.00."), user("Thanks."), reply("Bye!")
    trial = scored(*LOOKUP, reply("It is pending."), *later, must_not_include="$395")
    assert (trial.bucket, trial.turn) == ("wrong", 2)


def test_a_reply_is_held_to_the_evidence_up_to_then_and_no_later():
    total = reply("The total is $395.00.")
    assert faithful(*LOOKUP, reply("It is pending."), user("And the total?"), total) == "pass"
    trial = scored(user("What is my total?"), total, *LOOKUP, total)
    assert (trial.bucket, trial.cause, trial.turn) == ("unsupported", "generation", 1)


def test_evidence_from_long_ago_is_still_found():
    filler = [
        part
        for n in range(60)
        for part in (
            user(f"And parcel P{n}?"),
            call("track", {"parcel": f"P{n}"}),
            reply("Thank you."),
        )
    ]
    start = *LOOKUP, reply("Thank you."), *filler, user("My first total?")
    assert faithful(*start, reply("The total is $395.00.")) == "pass"
    assert faithful(*start, reply("The total is $359.00.")) == "fail"


def test_an_invention_does_not_support_its_own_repeat():
    fee = reply("The restocking fee is $25.")
    verdicts = scored(*LOOKUP, fee, user("How much again?"), fee).checks["faithfulness"].verdicts
    assert [(v.turn, v.support) for v in verdicts] == [(1, "unsupported"), (2, "unsupported")]


def test_an_agent_may_correct_its_own_earlier_figure():
    first = user("My balance?"), call("balance", {"balance": "$5"}), reply("Your balance is $5.")
    assert (
        faithful(*first, user("Now?"), call("add", "55.0"), reply("Your balance is $55.")) == "pass"
    )


def test_the_system_prompt_is_evidence():
    prompt = system("A refund takes 5 business days."), user("How long does a refund take?")
    assert faithful(*prompt, reply("A refund takes 5 business days.")) == "pass"
    assert faithful(*prompt, reply("A refund takes 9 business days.")) == "fail"


def test_a_calls_arguments_support_an_account_of_it_and_never_a_fact():
    asked = user("Please sort it out.")
    refund = call("refund", "ok", order="W95", amount="$40")
    assert faithful(asked, refund, reply("I have refunded $40.")) == "pass"
    assert faithful(asked, refund, reply("I have refunded $70.")) == "fail"
    for made in (
        call("refund", "ok", note="A refund takes 30 days"),
        call("think", "", thought="A refund takes 30 days"),
    ):
        assert faithful(asked, made, reply("A refund takes 30 days.")) == "fail"
    refused = call("refund", "Error: over the limit", amount="$40")
    assert faithful(asked, refused, reply("I have refunded $40.")) == "fail"


@pytest.mark.parametrize("result", ["Error: order not found", {"error": "not found"}, "Not found"])
def test_that_an_order_was_not_found_is_supported_by_the_tool_saying_so(result):
    lookup = user("Where is my last one?"), call("get_order", result, order_id="#W95")
    assert faithful(*lookup, reply("Order #W95 was not found.")) == "pass"
    assert faithful(*lookup, reply("Order #W96 was not found.")) == "fail"


@pytest.mark.parametrize("result", [ORDER | {"status": "refunded"}, {"ok": True}, "Done"])
@pytest.mark.parametrize("between", [[], [reply("Shall I refund it?"), user("Yes.")]])
def test_the_latest_state_of_a_row_counts(result, between):
    refund = call("refund", result, order_id="W95")
    assert faithful(*LOOKUP, *between, refund, reply("Order W95 has been refunded.")) == "pass"
    assert faithful(*LOOKUP, *between, reply("Order W95 has been refunded.")) == "fail"


def test_a_status_that_a_write_changed_no_longer_holds():
    cancel = call("cancel_order", ORDER | {"status": "cancelled"}, order_id="W95")
    assert faithful(*LOOKUP, cancel, reply("Order W95 is pending.")) == "fail"


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ({"error": "503 Service Unavailable"}, True),
        ({"error": {"code": 503}}, True),
        ({"isError": True, "content": [{"type": "text", "text": "down"}]}, True),
        ("Error: 503", True),
        ({"error": None, "rows": []}, False),
        ({"error": "", "isError": False}, False),
        ("Errors found: 0", False),
    ],
)
def test_a_tool_that_returns_an_error_has_failed(result, failed):
    trial = scored(user("Where is it?"), call("get_order", result), reply("Thank you."))
    assert status(trial, "tool_errors") == ("fail" if failed else "pass")


@pytest.mark.parametrize(
    ("said", "bucket"),
    [
        ("I'm sorry, I can't look that up right now.", "missed"),
        ("Our order system is down. Please try again later.", "missed"),
        ("It is on its way with FedEx.", "wrong"),
    ],
)
def test_an_apology_after_a_failed_call_is_a_miss_by_the_tool(said, bucket):
    failed = call("get_order", {"error": "503"})
    trial = scored(user("Who carries it?"), failed, reply(said), must_include="UPS")
    assert (trial.bucket, trial.cause, trial.step) == (bucket, "tool", failed[1]["tool_call_id"])


def test_the_ceiling_on_steps_holds_for_each_turn():
    def turn(calls):
        return (
            user("More?"),
            *(call("track", {"n": n}, n=n) for n in range(calls)),
            reply("Thanks."),
        )

    assert status(scored(*turn(2), *turn(2), max_steps=2), "budget") == "pass"
    over = scored(*turn(2), *turn(3), max_steps=2).checks["budget"]
    assert over.reason == "turn 2: max_steps is 2, and it took 3"


@pytest.mark.parametrize(
    ("log", "problem"),
    [
        ("hello", "is no list of messages"),
        ([], "no message from the user"),
        (reply("Hello!"), "no message from the user"),
        ([*user("Hi"), {"content": "Hello"}], "message 2"),
        ([*user("Hi"), {"role": "narrator", "content": "Hello"}], "the role 'narrator'"),
        ([*user("Hi"), call("get", "1")[1]], "message 2 is a tool's result with no call"),
        ([*user("Hi"), {"role": "assistant", "tool_calls": [{"id": "1"}]}], "with no name"),
        ([*user("Hi"), {"role": "assistant", "tool_calls": "get"}], "no list of tool calls"),
        ([*user("Hi"), *reply("Hi")] * (MOST_TURNS + 1), "more than 2,000 turns"),
    ],
)
def test_a_bad_log_is_an_error_for_its_row_and_the_rest_go_on(log, problem):
    before, bad, after = scored_rows(SOUND, {"messages": log, "expected_actions": []}, SOUND)
    assert (before.bucket, bad.bucket, after.bucket) == ("correct", "ungraded", "correct")
    assert "line 2" in bad.reason
    assert problem in bad.reason


def test_a_line_that_was_cut_off_loses_only_its_own_log():
    lines = [json.dumps({"id": id, **SOUND}) for id in "abc"]
    Path("logs.jsonl").write_text("\n".join([lines[0], lines[1][:90], lines[2]]))
    found = [(trial.case, trial.bucket) for trial in trials_in("logs.jsonl")]
    assert found == [("a", "correct"), ("b", "ungraded"), ("c", "correct")]


def test_logs_may_be_gzipped_and_have_pictures_and_older_calls():
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    log = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "My total?"}, picture]},
        {"role": "assistant", "function_call": {"name": "get_order", "arguments": "{}"}},
        {"role": "function", "name": "get_order", "content": ORDER},
        *reply("The total is $395.00."),
    ]
    data = json.dumps({"messages": log, "must_include": "$395"}).encode()
    Path("logs.jsonl.gz").write_bytes(gzip.compress(data))
    [trial] = trials_in("logs.jsonl.gz")
    assert (trial.question, trial.lookups, trial.bucket) == ("My total?", 1, "correct")


MESSAGES = st.one_of(
    st.builds(Turn, st.sampled_from(["user", "assistant", "system"]), st.just("words")),
    st.sampled_from("ab").map(lambda id: Turn("assistant", "", ({"id": id, "name": "get"},))),
    st.sampled_from(["a", "b", None]).map(lambda id: Turn("tool", "1", tool_call_id=id)),
)


@given(st.lists(MESSAGES, max_size=12))
def test_any_log_is_refused_or_keeps_every_call_once(rest):
    log = [Turn("user", "Hi"), *rest]
    try:
        steps = [step for turn in turns_of_log(log, NO_HINTS) for step in turn.steps]
    except LogError:
        assert any(message.role == "tool" for message in log)
    else:
        assert len({step.span_id for step in steps}) == sum(len(m.tool_calls) for m in log)
        assert sum(step.output is not None for step in steps) == sum(m.role == "tool" for m in log)


@pytest.mark.parametrize(
    ("messages", "why"),
    [
        (None, "the log is empty"),
        ([*user("Hi"), {"role": "assistant", "content": [{"type": "tool_use"}]}], "Anthropic's"),
    ],
)
def test_a_null_log_or_one_in_another_form_leaves_its_own_row_ungraded(messages, why):
    bad, sound = scored_rows({"messages": messages, "must_include": "$395"}, SOUND)
    assert (bad.bucket, sound.bucket) == ("ungraded", "correct")
    assert why in bad.reason


def test_documents_beside_a_log_with_no_call_show_no_route():
    trial = scored(user("Fee?"), reply("It is $5."), documents=["It is $5."], must_include="$5")
    assert (trial.checks["rewrite"].status, trial.checks["faithfulness"].status) == ("skip", "pass")
