"""A trial as the built-in checks see it, and each of its turns as a question of its own."""

from collections.abc import Sequence, Set
from dataclasses import replace

from whichlayer_collector import Trace, Turn
from whichlayer_collector._dialects import with_refusal
from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._model import Case, has_labels
from whichlayer_evaluators._scoring.checks import tool_key
from whichlayer_evaluators._scoring.verifier import (
    abstains,
    affirms,
    asks_to_clarify,
    citable,
    claims,
    with_words_for_answer,
    without_reasoning,
)

_TURNS_OF_HISTORY = 3
"""Enough to tell what a follow-up is about. Evidence comes from all the turns."""


def as_graded(trace: Trace, case: Case) -> Trace:
    """With only the words that each answer has for the user, and whether it handed off."""
    if case.history and not trace.content_hidden:
        # The case has it whole, where a span may have cut it.
        trace = replace(trace, history=case.history)
    if trace.history:
        trace = replace(trace, history=tuple(map(_as_told, trace.history)))
    labels_of = (each.expected_actions or () for each in (case, *case.follow_ups))
    if actions := {tool_key(call.name) for calls in labels_of for call in calls}:
        trace = _with_refusals(trace, actions)
    if not trace.turns:
        return _one_turn(trace, case)
    labels, _ = labelled_turns(trace, case)
    turns = [_one_turn(t, labels.get(n, case)) for n, t in enumerate(trace.turns, 1)]
    turns[0] = replace(turns[0], history=trace.history)
    # A hand-off that a turn's own label asks for says nothing of the rest.
    others = [t for n, t in enumerate(turns, 1) if not (n in labels and labels[n].should_escalate)]
    escalated = any(turn.escalated for turn in others) or _gave_up(others, case)
    last = next((turn for turn in reversed(turns) if turn.answer is not None), turns[-1])
    return replace(trace, turns=tuple(turns), answer=last.answer, escalated=escalated)


def _as_told(message: Turn) -> Turn:
    """What the agent only thought in an earlier turn is no evidence."""
    if message.role != "assistant":
        return message
    return replace(message, content=without_reasoning(message.content))


def _with_refusals(trace: Trace, actions: Set[str]) -> Trace:
    """A tool that the case expects as an action is a write, whatever else was declared of it."""
    steps = (
        with_refusal(step) if step.read_only and tool_key(step.name) in actions else step
        for step in trace.steps
    )
    turns = (_with_refusals(turn, actions) for turn in trace.turns)
    return replace(trace, steps=tuple(steps), turns=tuple(turns))


def _one_turn(trace: Trace, case: Case) -> Trace:
    trace = with_words_for_answer(trace, case.expected_fields)
    if case.should_ask and trace.escalated is None and asks_to_clarify(trace.answer or ""):
        return replace(trace, escalated=False)
    return trace


def _gave_up(turns: list[Trace], case: Case) -> bool:
    """The last reply that says anything abstains, and not after the case's facts were told."""
    replies = [turn for turn in turns if turn.answer and turn.escalated is None]
    facts = () if case.should_escalate else case.must_include
    if facts and all(any(affirms(t.answer or "", fact) for t in replies) for fact in facts):
        return False
    for turn in reversed(replies):
        if abstains(turn.answer or "", citable(turn)):
            return True
        if claims(turn.answer or "", citable(turn)):
            break
    return False


def as_a_later_turn(trace: Trace, earlier: Sequence[Trace]) -> Trace:
    """A live trace, with the last of the earlier turns as history if it recorded none."""
    return replace(trace, history=trace.history or _as_history(earlier[-_TURNS_OF_HISTORY:]))


def _as_history(turns: Sequence[Trace]) -> tuple[Turn, ...]:
    pairs = ((Turn("user", t.question or ""), Turn("assistant", t.answer or "")) for t in turns)
    return tuple(message for pair in pairs for message in pair)


def labelled_turns(trace: Trace, case: Case) -> tuple[dict[int, Case], list[Case]]:
    """By turn, the follow-ups that have labels. Then those that the trace has no turn for.

    A log may word a follow-up in its own way, so one that is not found is taken by its place.
    """
    if not any(map(has_labels, case.follow_ups)):
        return {}, []
    asked = [question_key(turn.question or "") for turn in trace.turns]
    keys = [question_key(follow_up.question) for follow_up in case.follow_ups]
    scripted, said = set(keys), set(asked)
    found, absent, at = {}, [], 1
    for key, follow_up in zip(keys, case.follow_ups, strict=True):
        later = (n for n in range(at, len(asked) if key in said else 0) if asked[n] == key)
        index = next(later, at if at < len(asked) and asked[at] not in scripted else None)
        if index is not None:
            at = index + 1
        if has_labels(follow_up) and index is None:
            absent.append(follow_up)
        elif has_labels(follow_up):
            found[at] = follow_up
    return found, absent


def turn_view(trace: Trace, case: Case, number: int, labels: Case | None) -> tuple[Trace, Case]:
    """Turn `number`, from 1, with its last few turns as history and with these labels."""
    turn = trace.turns[number - 1]
    history = [*trace.history[-2 * _TURNS_OF_HISTORY :]] if number <= _TURNS_OF_HISTORY else []
    history += _as_history(trace.turns[max(0, number - 1 - _TURNS_OF_HISTORY) : number - 1])
    labels = labels or Case(question="")
    own = {
        "id": case.id,
        "question": turn.question or labels.question,
        "history": tuple(history),
        "inputs": case.inputs,
        "scenario": case.scenario,
        "max_steps": case.max_steps if labels.max_steps is None else labels.max_steps,
    }
    return replace(turn, history=tuple(history)), labels.model_copy(update=own)
