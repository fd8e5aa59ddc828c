"""The checks see what a model said to the user, and not what it thought."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traces import case, outcome, search, trace
from whichlayer import Document
from whichlayer_collector import Turn
from whichlayer_evaluators._scoring.verifier import without_reasoning

LOCKERS = Document("lockers", "A locker costs $4 a day. Padlocks are sold at reception.")
FACT = "A locker costs $4 a day."
FORMS = [
    "<think>{thought}</think>{reply}",
    "<Thinking>\n{thought}\n</Thinking>\n\n<answer>{reply}</answer>",
    '<reasoning effort="low">{thought}</reasoning> {reply}',
    "<seed:think>{thought}</seed:think>{reply}",
    "<think>Hm. <reflection>No.</reflection> ``` {thought}</think>{reply}",
    "<think>Hm.</think>{reply}\n<think>{thought}</think>",
    "{thought}\n</think>\n\n{reply}",
    "{reply}\n<think>{thought}",
    "[THINK]{thought}[/THINK]{reply}",
    "◁think▷{thought}◁/think▷{reply}",
    "<|channel|>analysis<|message|>{thought}<|end|>"
    "<|start|>assistant<|channel|>final<|message|>{reply}<|return|>",
    "{thought}<|end|><|start|>assistant<|channel|>final<|message|>{reply}",
    "analysis{thought}assistantfinal{reply}",
    '<think>{thought}</think>{{"answer": "{reply}"}}',
    '{{"answer": "<think>{thought}</think>{reply}"}}',
]


def graded(answer, **labels):
    return outcome(trace(search("locker", LOCKERS), answer=answer), case(**labels))


@pytest.mark.parametrize("form", FORMS)
def test_only_the_reply_is_graded(form):
    def bucket(thought, reply, **labels):
        return graded(form.format(thought=thought, reply=reply), **labels).bucket

    labels = {"must_include": ["$4"], "must_not_include": ["$11"]}
    assert bucket("Maybe $11? I don't know.", FACT, **labels) == "correct"
    assert bucket(FACT, "Padlocks are sold at reception.", **labels) == "wrong"
    assert bucket("Parking may be $11.", "I don't know.", should_escalate=True) == "escalated"


@pytest.mark.parametrize("opening", ["<think>", "<|channel|>analysis<|message|>"])
def test_an_answer_that_never_stops_reasoning_says_nothing(opening):
    assert without_reasoning(opening + FACT) == ""
    assert graded(opening + FACT, must_include=["$4"]).bucket == "wrong"


@pytest.mark.parametrize(
    "answer",
    [
        "The model writes between <think> and </think> tags.",
        "Strip `</think>` first.",
        "Like this:\n```\n<think>a</think>\n```",
        "It starts with `<|channel|>analysis<|message|>`.",
        "I think 3 < 4, and <b>so</b> on.",
    ],
)
def test_a_tag_that_is_spoken_of_is_part_of_the_reply(answer):
    assert without_reasoning(answer) == answer


def test_a_closing_tag_in_one_field_leaves_the_other_fields():
    answer = json.dumps({"fee": 4, "answer": f"Maybe $11.</think>{FACT}"})
    assert graded(answer, expected_fields={"fee": 4}).bucket == "correct"


def test_what_an_earlier_turn_only_thought_is_no_evidence():
    def faithfulness(earlier):
        history = (Turn("user", "Hello"), Turn("assistant", earlier))
        later = trace(search("towel", LOCKERS), answer="A towel costs $11.", history=history)
        return outcome(later, case()).checks["faithfulness"].status

    assert faithfulness("A towel costs $11.") == "pass"
    assert faithfulness("<think>A towel costs $11.</think>Hello!") == "fail"


@settings(derandomize=True)
@given(st.text("ab `<>/\n."), st.text("cd \n."))
def test_whatever_is_thought_the_reply_is_what_remains(thought, reply):
    assert without_reasoning(f"<think>{thought}</think>{reply}") == reply.strip()
