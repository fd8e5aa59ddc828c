"""A write that says in its result that it was not made."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import whichlayer as wl
from chats import call, reply, scored, status, user
from whichlayer_collector import Ending, Step, StepKind
from whichlayer_collector._dialects import with_refusal
from whichlayer_evaluators import evaluate

REFUSALS = [
    {"success": False},
    {"ok": False, "reason": "the berth is taken"},
    {"Success": "false"},
    {"status": "failed"},
    {"status": "REJECTED", "berth": "B-4"},
    {"status": "error", "message": "busy"},
    {"status": "not_found"},
    {"id": "job-9", "status": "failed"},
    {"status": 409},
    {"statusCode": "503"},
    {"code": 422, "message": "bad dates"},
    {"errors": [{"message": "taken"}], "data": None},
    {"result": {"success": False}},
    {"content": [{"type": "text", "text": '{"ok": false}'}], "isError": False},
    "{'success': False, 'why': None}",
    "Failed to reserve it",
    "Reservation failed: the berth is taken",
    "Could not reach the harbour office",
    "403 Forbidden",
    "false",
]


def trial_of(*calls, name="reserve", tools=None):
    log = user("Do it."), *calls, reply("Thank you.")
    return scored(*log, expected_actions=[name], tools=tools or {"writes": [name]})


@pytest.mark.parametrize("result", REFUSALS, ids=str)
def test_a_refused_write_is_the_tools_fault_and_a_second_try_is_no_duplicate(result):
    refused = call("reserve", result, berth="B-4")
    trial = trial_of(refused)
    assert (trial.bucket, trial.cause) == ("wrong", "tool")
    assert trial_of(refused, call("reserve", {"success": True}, berth="B-4")).bucket == "correct"


@pytest.mark.parametrize("result", REFUSALS, ids=str)
def test_a_read_that_tells_of_a_failure_did_not_fail(result):
    trial = trial_of(call("get_payment", result, payment="P-1"), call("reserve", "ok"))
    assert status(trial, "tool_errors") == "pass"


@pytest.mark.parametrize(
    ("name", "arguments", "result", "verdict"),
    [
        ("reject_claim", {}, {"status": "rejected"}, "pass"),
        ("denyClaim", {}, "Rejected.", "pass"),
        ("reject_claim", {}, {"status": "failed"}, "fail"),
        ("reject_claim", {}, {"success": False, "status": "rejected"}, "fail"),
        ("decide", {"decision": "deny"}, {"status": "rejected"}, "pass"),
        ("decide", {"approve": False}, {"status": "declined"}, "pass"),
        ("decide", {"approve": True}, {"status": "declined"}, "fail"),
        ("mark_failed", {}, {"state": "failed"}, "pass"),
        ("mark_failed", {}, "Failed to save", "fail"),
        ("retry_failed_job", {}, {"state": "failed"}, "fail"),
        ("refund", {"reason": "failed"}, {"status": "failed"}, "fail"),
        ("set_state", {"to": "error"}, {"state": "error"}, "pass"),
        ("log_test", {"success": False}, {"id": 4, "success": False}, "pass"),
        ("tag", {"job": 4, "tag": "x"}, {"id": 4, "tag": "x", "status": "failed"}, "pass"),
        ("retry", {"job": 4}, {"id": 4, "status": "failed"}, "fail"),
        ("cancel", {}, {"status": "cancelled"}, "pass"),
        ("archive", {}, {"success": True, "status": "failed"}, "pass"),
        ("create", {}, {"status": 201, "errors": [], "code": 451}, "pass"),
        ("send", {}, "450 letters sent", "pass"),
        ("send", {}, "Failed: 0, sent: 9", "pass"),
        ("toggle_alarm", {}, "false", "pass"),
    ],
)
def test_a_state_that_the_call_asked_for_is_no_refusal(name, arguments, result, verdict):
    assert status(trial_of(call(name, result, **arguments), name=name), "actions") == verdict


@pytest.mark.parametrize("tools", [{"read_only": ["get_*"]}, {"writes": ["other"]}])
def test_a_refusal_counts_however_the_tool_is_known_to_write(tools):
    assert trial_of(call("reserve", {"ok": False}), tools=tools).cause == "tool"


def test_a_stub_may_refuse():
    reserve = wl.tool("reserve", read_only=False, stub={"success": False})(lambda: None)

    def agent(question):
        reserve()
        return "I have reserved it."

    [trial] = evaluate(agent, [{"question": "Do it.", "expected_actions": ["reserve"]}]).trials()
    assert (trial.bucket, trial.cause) == ("wrong", "tool")


KEYS = st.sampled_from(["id", "status", "ok", "result", "content", "type", "text", "code"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3), st.sampled_from([json.dumps, repr]))
def test_any_result_can_be_read_and_a_false_success_always_refuses(fields, spell):
    def ending(result):
        step = Step(kind=StepKind.TOOL, name="save", arguments={"id": 1}, output=spell(result))
        return with_refusal(step).ending

    assert ending(fields) in (Ending.OK, Ending.ERROR)
    assert ending(fields | {"success": False}) is Ending.ERROR
