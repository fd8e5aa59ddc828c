"""Replaying a conversation, and proving the causes of a tool loop."""

import gc
import json
from pathlib import Path

import pytest

import whichlayer as wl
from chats import PROFILE, action
from judge_server import JudgeServer
from making import run_agent
from whichlayer_app._reports.wording.run import worth_of_fixes
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._decisions.gates import gate
from whichlayer_evaluators._settings import GateSettings, load_settings

REFUND = {
    "question": "Refund order W-95.",
    "follow_ups": ["To PayPal."],
    "expected_actions": [action("refund", order="W-95", to="paypal_7730")],
}


@pytest.fixture
def ran():
    """Each call that really ran."""
    return []


def refunder(ran, *, stub="ok", then=lambda: None, closing="Thank you."):
    @wl.tool(read_only=True)
    def get_profile():
        ran.append("get_profile")
        return PROFILE

    @wl.tool(read_only=False, **{"stub": stub} if stub else {})
    def refund(order, to):
        ran.append("refund")
        return "ok"

    @wl.agent
    def agent(question, history):
        if not history:
            return "Where should the money go?"
        refund("W-95", to=get_profile()["methods"][0]["method"])
        then()
        return closing

    return agent


def confirmed(agent, case, **options):
    [trial] = evaluate(agent, [case], confirm=True, **options).trials()
    return trial


def replay(run, agent, case, **options):
    again = run_agent(
        agent,
        read_cases([case]),
        load_settings(),
        run._store,
        name=None,
        target="a",
        replay=run.id,
        **options,
    )
    [trial] = again.trials()
    return trial


def test_a_replay_serves_the_calls_of_every_turn(ran):
    agent = refunder(ran)
    run = evaluate(agent, [REFUND], allow_writes=True)
    trial = replay(run, agent, REFUND, strict=True)
    assert (trial.turns, trial.served, trial.live, trial.cause) == (2, 2, 0, "tool")
    assert ran == ["get_profile", "refund"]


def test_a_simulated_user_is_served_for_as_long_as_the_replies_are_the_same():
    case = {"question": "one", "simulated_user": "Count."}

    def count(request):
        turns = json.dumps(request).count("Heard")
        return {"message": ["two", "three", ""][turns - 1], "done": turns == 3}

    def changed(question):
        return "Heard it!" if question == "two" else f"Heard {question}."

    with JudgeServer(count) as server:
        model = f'[simulator]\nmodel = "m"\nbase_url = "{server.url}"\n[judging]\ncache = false'
        Path("whichlayer.toml").write_text(model)
        run = evaluate(lambda question: f"Heard {question}.", [case])
        assert len(server.requests) == 3
        assert replay(run, lambda question: f"Heard {question}.", case).answer == "Heard three."
        assert len(server.requests) == 3
        assert replay(run, changed, case).answer == "Heard three."
        assert len(server.requests) == 5
        strict = replay(run, changed, case, strict=True)
    assert (strict.bucket, strict.turns) == ("ungraded", 2)
    assert "had not replied as recorded" in strict.reason


def test_corrected_arguments_prove_the_cause_and_no_write_runs(ran):
    trial = confirmed(refunder(ran), REFUND)
    assert (trial.cause, trial.turn, trial.confirmed, trial.proof.cure) == (
        "tool",
        2,
        True,
        ("tool",),
    )
    assert ran == ["get_profile"]


def test_a_write_with_no_stub_is_not_run_for_a_proof_even_where_the_run_allowed_it(ran):
    trial = confirmed(refunder(ran, stub=None), REFUND, allow_writes=True)
    assert (trial.confirmed, trial.proof.gap) == (None, "not replayable")
    assert ran.count("refund") == 1


def test_corrected_arguments_prove_nothing_if_the_trial_still_fails(ran):
    cancel = wl.tool("cancel", read_only=False, stub="ok")(lambda: ran.append("cancel"))
    trial = confirmed(refunder(ran, then=cancel), REFUND)
    assert (trial.cause, trial.confirmed, trial.also_confirmed) == ("tool", False, ())
    assert "cancel" not in ran


def test_an_action_that_was_never_made_is_not_made_for_the_agent(ran):
    trial = confirmed(refunder(ran), REFUND | {"follow_ups": []})
    assert (trial.cause, trial.confirmed, trial.proof.replays) == ("routing", None, 0)


def tracker(ran, *, asks_for=None, reads_history=True, read_only=True):
    @wl.tool(read_only=read_only)
    def track(order):
        ran.append(order)
        return {"carrier": {"W-95": "UPS"}.get(order, "DHL")}

    @wl.agent
    def agent(question, history):
        if "carrier" not in question:
            return "Hello!"
        results = [json.loads(m["content"]) for m in history if m["role"] == "tool"]
        results = [track(asks_for)] if asks_for else results * reads_history
        return f"The carrier is {results[0]['carrier'] if results else 'FedEx'}."

    agent.tools = [track]
    return agent


CARRIER = {
    "question": "Which carrier has it?",
    "must_include": "UPS",
    "expected_tools": [action("track", order="W-95")],
}


@pytest.mark.parametrize("case", [CARRIER, {"question": "Hi.", "follow_ups": [CARRIER]}])
def test_a_read_with_corrected_arguments_proves_the_cause(ran, case):
    trial = confirmed(tracker(ran, asks_for="W-59"), case)
    assert (trial.cause, trial.confirmed) == ("tool", True)
    assert "got order='W-59'" in trial.reason


@pytest.mark.parametrize(
    "case",
    [
        CARRIER,
        {"question": "Hi.", "follow_ups": [CARRIER]},
        CARRIER | {"question": "Hi.", "follow_ups": [CARRIER["question"]]},
    ],
)
def test_the_result_of_a_skipped_read_proves_the_cause_only_if_the_agent_then_does_right(ran, case):
    trial = confirmed(tracker(ran), case)
    assert (trial.cause, trial.confirmed, trial.proof.cure) == ("routing", True, ("routing",))
    deaf = confirmed(tracker(ran, reads_history=False), case)
    assert (deaf.cause, deaf.confirmed, deaf.also_confirmed) == ("routing", False, ())


@pytest.mark.parametrize(("read_only", "writes"), [(False, []), (None, []), (True, ["track"])])
def test_a_skipped_call_that_may_write_is_never_made(ran, read_only, writes):
    # An earlier test's read-only `track` could be found by its name until it is collected.
    gc.collect()
    Path("whichlayer.toml").write_text(f"[traces]\nwrites = {json.dumps(writes)}")
    trial = confirmed(tracker(ran, read_only=read_only), CARRIER)
    assert (trial.confirmed, ran) == (None, [])


def test_a_failure_that_no_correction_bears_on_is_never_confirmed():
    search = wl.retriever(lambda query: [{"id": "fees", "text": "The fee is $15."}])

    def agent(question):
        return f"Zebras gallop nightly. {search(question)[0]['text']}"

    trial = confirmed(agent, {"question": "Fee?", "must_include": "$15", "relevant_docs": "fees"})
    assert (trial.cause, trial.confirmed, trial.proof.gap) == ("generation", None, "no correction")


def test_a_strict_replay_does_not_blame_the_agent_for_a_simulator_that_had_failed():
    case = {"question": "one", "simulated_user": "Count."}
    with JudgeServer("not JSON") as server:
        model = f'[simulator]\nmodel = "m"\nbase_url = "{server.url}"\nretries = 0'
        Path("whichlayer.toml").write_text(model)
        run = evaluate(lambda question: "Heard.", [case])
        trial = replay(run, lambda question: "Heard.", case, strict=True)
    assert trial.reason.startswith("the stored trial was cut short")


def test_a_worth_below_fix_first_says_that_it_is_of_another_layer_and_a_gate_breaks_ties_alike(ran):
    unmade = [REFUND | {"id": "unmade", "follow_ups": []}]
    run = evaluate(refunder(ran), [REFUND, *unmade], confirm=True)
    assert [total.cause for total in run.summary.causes] == ["routing", "tool"]
    first, second = worth_of_fixes(run.summary)
    assert first.startswith("not measured for routing")
    assert second.startswith("correcting the tool alone cures 1 of 2")
    assert gate(run, GateSettings(rules=["pass_rate >= 1"])).findings[0].layer == "routing"
