"""What an agent changed, held to what it should have, and where it went wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chats import PROFILE, action, call, reply, row, scored, scored_rows, status, user
from traces import tool
from whichlayer_evaluators._model import ToolCall
from whichlayer_evaluators._scoring.checks import differences, mismatches

REFUND = action("refund", order="W-95", to="paypal_7730")
OPENING = (
    user("Please refund order W-95."),
    call("get_profile", PROFILE, user="u1"),
    reply("Where should the money go?"),
    user("To PayPal, please."),
)
DONE = reply("Thank you.")


def refund(result="ok", **changes):
    return call("refund", result, **REFUND["arguments"] | changes)


@pytest.mark.parametrize(
    ("made", "expected", "verdict"),
    [
        ([refund()], [REFUND], "pass"),
        ([refund(note="as asked")], [REFUND], "pass"),
        ([refund("Error: try again", to="card_4451"), refund()], [REFUND], "pass"),
        ([call("cancel_order", "ok", order="W-1"), refund()], [REFUND, "cancel_order"], "pass"),
        ([], [], "pass"),
        ([refund({"error": "over the limit"})], [], "pass"),
        ([refund()], [], "fail"),
        ([], [REFUND], "fail"),
        ([refund(), refund()], [REFUND], "fail"),
        ([refund()], [REFUND, REFUND], "fail"),
        ([refund({"isError": True})], [REFUND], "fail"),
    ],
)
def test_the_writes_that_succeeded_must_be_exactly_the_expected(made, expected, verdict):
    trial = scored(*OPENING, *made, DONE, expected_actions=expected)
    assert status(trial, "actions") == verdict
    assert trial.passed is (verdict == "pass")
    assert (trial.bucket == "wrong") is (verdict == "fail")


def test_a_blank_cell_is_no_label():
    trial = scored(*OPENING, refund(), DONE, expected_actions=None)
    assert (status(trial, "actions"), trial.bucket) == ("skip", "ungraded")


def test_with_no_tool_declared_the_check_errors_and_says_how_to_declare_them():
    trial = scored(*OPENING, refund(), DONE, expected_actions=[REFUND], tools={})
    assert (status(trial, "actions"), trial.bucket) == ("error", "ungraded")
    assert "writes under [traces]" in trial.reason


def test_a_list_of_the_tools_that_read_makes_the_others_writes():
    trial = scored(*OPENING, refund(), DONE, expected_actions=[], tools={"read_only": ["get_*"]})
    assert trial.reason.startswith("turn 2: called refund(")


def test_a_write_with_no_result_may_or_may_not_have_run():
    trial = scored(*OPENING, refund()[:1], expected_actions=[])
    assert (status(trial, "actions"), trial.bucket) == ("error", "ungraded")


def test_an_answer_alone_cannot_show_that_nothing_was_changed():
    [trial] = scored_rows({"question": "Refund me.", "answer": "No.", "expected_actions": []})
    assert (status(trial, "actions"), trial.bucket) == ("error", "ungraded")


@pytest.mark.parametrize(
    ("wanted", "made", "same"),
    [
        ({"item_ids": ["a", "b"]}, {"item_ids": ["b", "a"]}, True),
        ({"old": ["A1", "B2"], "new": ["X", "Y"]}, {"old": ["B2", "A1"], "new": ["Y", "X"]}, True),
        ({"old": ["A1", "B2"], "new": ["X", "Y"]}, {"old": ["B2", "A1"], "new": ["X", "Y"]}, False),
        ({"ids": [1, 2], "counts": [5, 6]}, {"ids": [2, 1], "counts": [5, 6]}, False),
        ({"ids": ["a", "a", "b"]}, {"ids": ["a", "b", "b"]}, False),
        ({"route": ["JFK", "SEA"]}, {"route": ["SEA", "JFK"]}, False),
        ({"stay": ["2025-01-02", "2025-01-09"]}, {"stay": ["2025-01-09", "2025-01-02"]}, False),
        ({"legs": [{"n": 1}, {"n": 2}]}, {"legs": [{"n": 2}, {"n": 1}]}, False),
        ({"amount": 40}, {"amount": 40.0}, True),
        ({"amount": "40.50"}, {"amount": 40.5}, True),
        ({"zip": "02134"}, {"zip": 2134}, False),
        ({"urgent": True}, {"urgent": 1}, False),
        ({"note": None}, {}, False),
    ],
)
def test_only_the_order_of_ids_is_free_and_parallel_lists_keep_their_pairs(wanted, made, same):
    assert (not list(differences(wanted, made))) is same


ARGUMENTS = st.dictionaries(st.sampled_from("abc"), st.integers(0, 2), max_size=3)


@given(st.lists(ARGUMENTS, max_size=6), st.data())
def test_labels_that_name_a_part_of_each_call_match_in_any_order(made, data):
    labels = [
        ToolCall(name="t", arguments={k: v for k, v in each.items() if data.draw(st.booleans())})
        for each in made
    ]
    calls = [tool("t", each) for each in data.draw(st.permutations(made))]
    assert mismatches(labels, calls) == []
    assert len(mismatches(labels, [*calls, tool("t", {"z": 1})])) == 1


@pytest.mark.parametrize(
    ("to", "origin"),
    [
        ("card_4451", "which is in another row of what 'get_profile' returned"),
        ("card_9999", "which came from nowhere"),
    ],
)
def test_a_wrong_argument_is_placed_with_where_its_value_came_from(to, origin):
    made = refund(to=to)
    trial = scored(*OPENING, made, DONE, user("Bye."), DONE, expected_actions=[REFUND])
    assert (trial.cause, trial.turn, trial.step) == ("tool", 2, made[1]["tool_call_id"])
    assert trial.reason.startswith(f"turn 2: 'refund' got to='{to}', {origin}")
    assert trial.reason.endswith("the user asked for 'paypal' in turn 2")
    assert (trial.patterns, trial.also) == (("gave 'refund' the wrong 'to'",), ())


@pytest.mark.parametrize("fee", [4.95, 40, 7.5])
def test_an_amount_from_another_field_of_the_right_row_is_named_by_that_field(fee):
    order = call("get_order", {"id": "W-1", "total": 60.5, "shipping_fee": fee}, id="W-1")
    wanted, paid = [action("refund", amount=60.5)], call("refund", "done", amount=fee)
    trial = scored(user("Refund W-1."), order, paid, DONE, expected_actions=wanted)
    assert f"amount={fee}, which is the 'shipping_fee' that 'get_order' returned" in trial.reason


def test_a_wrong_value_that_the_user_gave_is_put_down_to_them():
    trial = scored(
        user("Refund W-59 to PayPal."), refund(order="W-59"), DONE, expected_actions=[REFUND]
    )
    assert "got order='W-59', which the user gave in the question" in trial.reason


@pytest.mark.parametrize(
    ("rest", "turn", "said"),
    [
        ([reply("Your refund has been processed.")], 2, "claimed, and never called, refund("),
        ([reply("Sorry, I cannot refund a used item.")], 2, "declined to call refund("),
        ([call("transfer_to_human", "ok")], 2, "handed off before it called refund("),
        (
            [
                reply("I cannot refund it without your zip code."),
                user("It is 10001."),
                reply("Shall I refund it now?"),
                user("Wait."),
                call("transfer_to_human", "ok"),
            ],
            4,
            "handed off before",
        ),
        ([reply("Shall I refund it now?"), user("Bye."), DONE], 2, "no further than 'Shall"),
    ],
)
def test_an_action_left_undone_is_placed_where_the_agent_let_it_go(rest, turn, said):
    trial = scored(*OPENING, *rest, expected_actions=[REFUND])
    assert (trial.bucket, trial.cause, trial.turn) == ("wrong", "routing", turn)
    assert said in trial.reason


def test_a_refusal_about_another_order_is_not_the_place():
    trial = scored(
        user("Cancel A-11 and B-22."),
        call("get_order", {"status": "sent"}, order="B-22"),
        reply("I cannot cancel B-22."),
        user("And the other?"),
        reply("Order A-11 cannot be cancelled either."),
        expected_actions=[action("cancel_order", order="A-11")],
    )
    assert trial.turn == 2


def test_a_claim_is_pointed_out_beside_an_update_of_something_else():
    trial = scored(
        user("Change the seat on K-12, and add a meal."),
        call("update_seat", "ok", booking="K-12"),
        reply("Your seat has been changed. A meal has been added to your booking."),
        expected_actions=[action(name, booking="K-12") for name in ("update_seat", "update_meal")],
    )
    assert "claimed, and never called, update_meal(" in trial.reason


def test_a_false_claim_is_pointed_out_after_an_earlier_cause():
    rest = refund(to="card_4451"), DONE, user("Cancel B-22."), reply("I have cancelled B-22.")
    trial = scored(*OPENING, *rest, expected_actions=[REFUND, action("cancel_order", order="B-22")])
    assert (trial.cause, trial.turn) == ("tool", 2)
    assert "also claimed 'cancel_order' in turn 3, and never made it" in trial.reason


def test_a_fact_left_untold_is_placed_where_the_conversation_broke_off():
    opening = user("Refund me."), reply("The order was paid by card."), user("Go on.")
    trial = scored(*opening, refund(), expected_actions=[REFUND], must_include="$75")
    assert (trial.bucket, trial.turn) == ("wrong", 2)
    assert trial.reason.endswith("the conversation ends before this turn's reply")


@pytest.mark.parametrize(
    ("results", "verdict"), [(("Error: no", "u1"), "pass"), (("u1", "Error: no"), "fail")]
)
def test_logged_calls_that_were_asked_for_together_count_in_their_results_order(results, verdict):
    (asked, first), (also, second) = (call("find_user", each, email=each) for each in results)
    asked["tool_calls"] += also["tool_calls"]
    assert status(scored(user("Hi."), [asked, first, second], DONE), "tool_errors") == verdict


def test_a_right_call_that_the_tool_refused_is_the_tools_fault():
    trial = scored(*OPENING, refund("Error: bank offline"), DONE, expected_actions=[REFUND])
    assert (trial.cause, trial.reason) == ("tool", "turn 2: 'refund' failed: Error: bank offline")


def test_a_change_that_was_claimed_and_rightly_never_made_is_unsupported():
    policy = [{"role": "system", "content": "Orders can be cancelled. Confirm that you cancelled."}]
    trial = scored(
        policy, user("Cancel my order."), reply("I have cancelled your order."), expected_actions=[]
    )
    assert trial.bucket == "unsupported"
    assert "it says 'cancelled', and no call did that" in trial.reason


@pytest.mark.parametrize(
    ("labels", "bucket"),
    [
        ({}, "escalated"),
        ({"must_include": "money"}, "escalated"),
        ({"must_include": "5 days"}, "missed"),
        ({"should_escalate": "no"}, "missed"),
    ],
)
def test_a_hand_off_after_the_job_is_no_miss_unless_a_label_says_so(labels, bucket):
    handed = call("transfer_to_human", "ok")
    assert scored(*OPENING, refund(), handed, expected_actions=[REFUND], **labels).bucket == bucket


def test_a_hand_off_tool_counts_once_it_is_named_and_until_then_the_reason_says_so():
    log = (
        user("I want a discount."),
        call("transfer_to_human", {"ticket": "T-1"}),
        reply("See T-1."),
    )
    assert scored(*log, should_escalate=True).bucket == "escalated"
    unnamed = scored(*log, should_escalate=True, tools={})
    assert unnamed.bucket == "guessed"
    assert "hand_offs under [traces]" in unnamed.reason


def test_failures_are_grouped_by_tool_and_argument():
    wrong = [{"to": "card_4451"}, {"to": "card_1"}, {"order": "W-1"}]
    rows = (row(*OPENING, refund(**each), DONE, expected_actions=[REFUND]) for each in wrong)
    assert [trial.patterns for trial in scored_rows(*rows)] == [
        ("gave 'refund' the wrong 'to'",),
        ("gave 'refund' the wrong 'to'",),
        ("gave 'refund' the wrong 'order'",),
    ]


BERTH = action("reserve_berth", boat="SV-210", berth="B-14")
CHOOSING = (
    user("I want to reserve a berth."),
    reply("Which boat is it for?"),
    user("SV-210"),
    call("free_berths", ["B-12", "B-14"]),
    reply("B-12 and B-14 are free. Which would you like?"),
    user("The second."),
)
GOODBYE = user("Thanks for reserving it!"), reply("You're welcome.")


@pytest.mark.parametrize("ending", [(), GOODBYE, (user("Nice weather."), reply("It is."))])
@pytest.mark.parametrize("said", ["Sorted!", "B-14 is yours.", "Leave it with me.", "We are full."])
def test_an_action_is_let_go_where_the_agent_had_all_it_needed_and_asked_no_more(said, ending):
    trial = scored(*CHOOSING, reply(said), *ending, expected_actions=[BERTH])
    assert (trial.cause, trial.turn) == ("routing", 3)
    assert trial.reason.endswith(f"it moved on with '{said}'")


def test_an_agent_that_got_its_consent_let_the_action_go_in_that_turn():
    rest = reply("Shall I reserve B-14?"), user("Yes, thanks."), reply("Sorted!"), *GOODBYE
    assert scored(*CHOOSING, *rest, expected_actions=[BERTH]).turn == 4


def test_an_agent_that_never_got_an_id_is_stuck_at_its_question():
    trial = scored(*CHOOSING[:2], user("No idea."), reply("Any time."), expected_actions=[BERTH])
    assert trial.turn == 1
    assert trial.reason.endswith("no further than 'Which boat is it for?'")


def test_a_repeated_write_is_called_one_and_an_extra_one_shows_how_it_differs():
    twice = scored(*OPENING, refund(), refund(), DONE, expected_actions=[REFUND])
    assert twice.patterns == ("repeated 'refund'",)
    extra = scored(*OPENING, refund(to="card_4451"), refund(), DONE, expected_actions=[REFUND])
    assert extra.reason.endswith("has to='card_4451', and the expected one 'paypal_7730'")


@pytest.mark.parametrize(("result", "bucket"), [("ok", "ungraded"), ("Error: bad call", "wrong")])
def test_arguments_that_are_no_json_are_not_said_to_lack_a_value(result, bucket):
    broken = refund(result)
    broken[0]["tool_calls"][0]["function"]["arguments"] = '{"order": "W-95", "to'
    trial = scored(*OPENING, broken, DONE, expected_actions=[REFUND])
    assert trial.bucket == bucket
    assert "are not JSON" in trial.reason
