"""An action that was never made: the turn in which the agent let it go."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import takewhile

from whichlayer_collector import Step, Trace
from whichlayer_evaluators._model import Layer, ToolCall, shortened
from whichlayer_evaluators._scoring.checks import (
    is_same_tool,
    mismatch,
    spelled,
    spelled_call,
    undeclared_hand_off,
)
from whichlayer_evaluators._scoring.diagnosis.deeds import ClaimedAction
from whichlayer_evaluators._scoring.diagnosis.findings import Blame
from whichlayer_evaluators._scoring.diagnosis.moving_on import let_go, writes_made
from whichlayer_evaluators._scoring.diagnosis.wrong_values import wrong_arguments
from whichlayer_evaluators._scoring.text import sentences
from whichlayer_evaluators._scoring.verifier import awaits_an_answer

_WORD = re.compile(r"#?\w+(?:[-.@]\w+)*")

_Said = tuple[int, str]
"""A turn, and a sentence of its reply."""


def undone(calls: Sequence[ToolCall], trace: Trace) -> Blame:
    """The first of these actions that was given up. Failing that, the last that was let go.

    While the agent was still at work on one of them, nothing had gone wrong for good.
    """
    if blames := [blame for call in calls if (blame := given_up(call, trace))]:
        return min(blames, key=turn_of)
    turns = trace.turns or (trace,)
    for number, turn in enumerate(turns, 1):
        step = next((s for s in turn.lookups if s._hands_off), None) or undeclared_hand_off(turn)
        if turn.escalated or step:
            return _blame(calls[0], number, "handed off before it called {}", step=step)
    places = ((*let_go(call, turns), call) for call in calls)
    number, after, call = max(places, key=lambda place: place[0])
    alike = [
        mismatch(call, step) for step in writes_made(trace) if is_same_tool(step.name, call.name)
    ]
    own = next((m.differences[0] for m in alike if m.differences), None)
    if own and own.argument not in list(call.arguments)[:2]:
        # Its first arguments would read as those of a call that was made.
        after = f" with {own.argument} {spelled(call.arguments[own.argument])}{after}"
    return _blame(call, number, "never called {}", after)


def with_false_claim(blame: Blame, unmade: Sequence[ToolCall], trace: Trace) -> Blame:
    """An action that was only claimed is pointed out even where the cause lies elsewhere."""
    for call in unmade:
        if claim := _claimed(ClaimedAction.of(call), trace.turns or (trace,)):
            if (words := shortened(claim[1])) in blame.reason:
                return blame
            where = f" in turn {claim[0]}" if trace.turns else ""
            also = f". It also claimed '{call.name}'{where}, and never made it: '{words}'"
            return replace(blame, reason=blame.reason + also)
    return blame


def turn_of(blame: Blame) -> int:
    return blame.turn or (blame.step.turn if blame.step else 1)


def _blame(call: ToolCall, turn: int, what: str, more: str = "", step: Step | None = None) -> Blame:
    reason = what.format(spelled_call(call.name, call.arguments)) + more
    return Blame(Layer.ROUTING, reason, step, turn, (what.format(f"'{call.name}'"),))


def given_up(call: ToolCall, trace: Trace) -> Blame | None:
    """It was tried and refused, claimed, or declined."""
    tries = [s for s in trace.lookups if s.ending._is_failure and is_same_tool(s.name, call.name)]
    turns, deed = trace.turns or (trace,), ClaimedAction.of(call)
    if refused := _refused(call, tries, trace):
        return refused
    if claim := _claimed(deed, turns):
        return _blame(call, claim[0], "claimed, and never called, {}", f": '{shortened(claim[1])}'")
    if refusal := _declined(deed, trace):
        return _blame(call, refusal[0], "declined to call {}", f": '{shortened(refusal[1], 160)}'")
    return None


def _refused(call: ToolCall, tries: Sequence[Step], trace: Trace) -> Blame | None:
    """If the tool turned this very action down: the try that began the fault it never mended."""
    subject = next(iter(call.arguments), None)
    is_alone = not any(is_same_tool(step.name, call.name) for step in writes_made(trace))
    own = [
        wrong
        for wrong in (mismatch(call, step) for step in tries)
        if is_alone or all(each.argument != subject for each in wrong.differences)
    ]
    if not own:
        return None
    wrong = own.pop()
    while own and wrong.differences and own[-1].differences[:1] == wrong.differences[:1]:
        wrong = own.pop()
    assert wrong.step is not None
    error = shortened(wrong.step.error or "it was cancelled")
    if not wrong.differences:
        reason = f"'{call.name}' failed: {error}"
        return Blame(Layer.TOOL, reason, wrong.step, patterns=(f"'{call.name}' failed",))
    blame = wrong_arguments(wrong, trace)
    return replace(blame, reason=f"{blame.reason}. The tool refused it: {error}")


def _claimed(deed: ClaimedAction, turns: Sequence[Trace]) -> _Said | None:
    """A sentence that says it was done, and that can be about no call which was made."""
    has_its_like = False
    subjects: set[object] = set()
    for number, turn in enumerate(turns, 1):
        for step in writes_made(turn):
            has_its_like |= deed.is_like(ClaimedAction.of(ToolCall(name=step.name)))
            subjects.update(map(str, (step.arguments or {}).values()))
        for sentence in _sentences(turn):
            names_it = deed.subject not in (None, *subjects) and str(deed.subject) in sentence
            if (names_it or not has_its_like) and deed.is_claimed_in(sentence):
                return number, sentence
    return None


def _declined(deed: ClaimedAction, trace: Trace) -> _Said | None:
    """The first refusal that it never went back on by offering the action."""
    values = ((step.arguments or {}).get(deed.subject_key) for step in trace.lookups)
    ids = {value for value in (deed.subject, *values) if isinstance(value, str) and value}
    first = None
    for number, turn in enumerate(trace.turns or (trace,), 1):
        said = _sentences(turn)
        refusals = (
            sentence
            for at, sentence in enumerate(said)
            if deed.is_declined_in(sentence) and _is_about(deed.subject, ids, said, at)
        )
        if refusal := next(refusals, None):
            first = first or (number, refusal)
        elif any(
            deed.is_in(sentence)
            and awaits_an_answer(sentence)
            and _is_about(deed.subject, ids, said, at)
            for at, sentence in enumerate(said)
        ):
            first = None
    return first


def _is_about(subject: str | None, ids: Set[str], said: Sequence[str], at: int) -> bool:
    """By the ids in the sentence, in the list that it heads, or else the last that were named."""
    below = takewhile(lambda line: not _heads_a_list(line), said[at + 1 :])
    for text in said[at], " ".join(below) if _heads_a_list(said[at]) else "", *reversed(said[:at]):
        if named := ids & set(_WORD.findall(text)):
            return subject in named
    return True


def _heads_a_list(sentence: str) -> bool:
    return sentence.rstrip("* ").endswith(":")


def _sentences(turn: Trace) -> list[str]:
    return [sentence.text for sentence in sentences(turn.answer or "")]
