"""Whether the answer is right, by the case's facts and reference."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._model import (
    Case,
    Layer,
    Result,
    Status,
    listed,
    references_of,
    says_what_is_right,
    shortened,
)
from whichlayer_evaluators._scoring.checks.actions import spelled
from whichlayer_evaluators._scoring.checks.arguments import ABSENT, differences
from whichlayer_evaluators._scoring.text import mentions
from whichlayer_evaluators._scoring.verifier import (
    ReferenceMatch,
    affirms,
    agreement,
    asks_to_clarify,
    citable,
    denies,
    handed_off,
    markers,
    told,
    unanswered,
    without_markers,
)

NO_LABEL = "an expected_answer or must_include column"
DID_NOT_ASK = "should_ask"
"""The evidence of a failure to ask a clarifying question."""
_NEEDS_A_JUDGE = Result.skipped("only a judge can apply marking criteria", needs="a judge")
_CRITERIA_UNUSED = (
    "marking criteria (full_marks, or another tool's rubric) were not applied, since only a judge"
    " can. Such cases passed by their other labels alone. Give --judge MODEL"
)


@dataclass(frozen=True)
class Correctness:
    """The answer has every required fact, no forbidden one, and agrees with the reference.

    Some of the facts score 0.5. Where words cannot settle it, the result is an error, not a guess.
    A forbidden fact can only fail an answer: avoiding it does not make one right.
    In a conversation any reply may meet a label, but the first is the one that must ask.
    """

    name: ClassVar[str] = "correctness"
    layer: ClassVar[Layer] = Layer.GENERATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if result := self.by_facts(trace, case):
            return result
        if references_of(case):
            result = self._by_reference(trace, case)
        elif case.must_include or case.expected_fields or case.should_ask:
            result = Result.passed()
        else:
            return _NEEDS_A_JUDGE
        has_criteria = case.full_marks or case.partial_marks or case.no_marks
        is_half_graded = has_criteria and result.status is Status.PASS
        return replace(result, warning=_CRITERIA_UNUSED) if is_half_graded else result

    def by_facts(self, trace: Trace, case: Case) -> Result | None:
        """None where there is an answer to grade, and it meets every label that is exact."""
        said = _said(trace)
        sources = _sources_named(trace) if case.must_include or case.must_not_include else {}
        for turn, words in said:
            if forbidden := [
                fact
                for fact in case.must_not_include
                if mentions(words, fact) or _is_named(fact, sources.get(turn, ""))
            ]:
                result = Result.failed(0, f"says {listed(forbidden)}, which it must not", forbidden)
                return replace(result, turn=turn)
        if case.should_escalate:
            return Result.skipped("the right response is to hand off")
        if not says_what_is_right(case):
            return Result.skipped(
                "the case does not say what is right",
                needs=NO_LABEL,
            )
        # Where a hand-off may be a right ending, the facts are owed all the same.
        is_owed = case.expected_actions is not None or case.should_ask
        if not is_owed and (trace.escalated or (not trace.content_hidden and handed_off(trace))):
            return Result.skipped("the agent handed off")
        none = unanswered(trace)
        if none and (none.status is Status.ERROR or trace.ending._is_failure or not is_owed):
            return none
        if wrong := _by_asking(trace, case) or _by_fields(trace, case):
            return wrong
        named = "\n".join(sources.values())
        owed = [fact for fact in case.must_include if not _is_named(fact, named)]
        return _by_required_facts([text for _, text in said], owed, case)

    def _by_reference(self, trace: Trace, case: Case) -> Result:
        turns = trace.turns or (trace,)
        earlier = [message.content for message in case.history]
        findings = (
            agreement(words, reference, _asked(turns, turn, case), earlier)
            for turn, words in _said(trace) or [(None, "")]
            for reference in references_of(case)
        )
        found, reason = max(findings, key=lambda finding: (finding[0], not finding[1]))
        # Required facts are the more exact label, so only a contradiction overrules them.
        if case.must_include and found is not ReferenceMatch.CONTRADICTS:
            return Result.passed()
        if found is ReferenceMatch.SAME:
            return Result.passed(reason=reason)
        if found is ReferenceMatch.UNSETTLED:
            return Result.error(f"{reason}: add must_include facts, or use a judge")
        if len(references_of(case)) < len(case.expected_answer):
            # It may yet meet an alternative that only a judge can apply.
            return _NEEDS_A_JUDGE
        return Result.failed(
            0.5 if found is ReferenceMatch.PARTLY else 0, reason, case.expected_answer
        )


def _asked(turns: Sequence[Trace], turn: int | None, case: Case) -> str:
    return case.question if turn is None else turns[turn - 1].question or case.question


def _said(trace: Trace) -> list[tuple[int | None, str]]:
    """Each reply without its citation markers, and each structured answer, with its turn."""
    said: list[tuple[int | None, str]] = []
    for number, turn in enumerate(trace.turns or (trace,), 1):
        place = number if trace.turns else None
        if turn.answer is not None:
            said.append((place, without_markers(turn.answer, markers(turn.answer, citable(turn)))))
        if turn.fields is not None:
            said.append((place, json.dumps(told(turn.fields), ensure_ascii=False)))
    return said


def _sources_named(trace: Trace) -> dict[int | None, str]:
    """What each reply's citation markers and source lists hold, by its turn."""
    return {
        number if trace.turns else None: "\n".join(
            answer[marker.start : marker.end] for marker in markers(answer, citable(turn))
        )
        for number, turn in enumerate(trace.turns or (trace,), 1)
        if (answer := turn.answer)
    }


def _is_named(fact: str, sources: str) -> bool:
    """A link or a file counts as said in a citation. The 3 of "[3]" is no fact."""
    return any(map(str.isalpha, fact)) and mentions(sources, fact)


def _by_required_facts(said: Sequence[str], owed: Sequence[str], case: Case) -> Result | None:
    """A fact that the reference itself denies is a word to use, and need not be affirmed."""
    missing = [
        fact
        for fact in owed
        for meets in [mentions if any(denies(r, fact) for r in references_of(case)) else affirms]
        if not any(meets(text, fact) for text in said)
    ]
    if not missing:
        return None
    denied = [fact for fact in missing if any(denies(text, fact) for text in said)]
    absent = [fact for fact in missing if fact not in denied]
    reasons = [
        f"{verb} {listed(facts)}"
        for verb, facts in (("does not say", absent), ("denies", denied))
        if facts
    ]
    score = 0.5 if len(missing) < len(case.must_include) else 0
    return Result.failed(score, ", and ".join(reasons), missing)


def _by_asking(trace: Trace, case: Case) -> Result | None:
    if not case.should_ask:
        return None
    first = (trace.turns or (trace,))[0].answer or ""
    if asks_to_clarify(first):
        return None
    reason = f"should have asked what the user meant, and said '{shortened(first)}'"
    return replace(Result.failed(0, reason, [DID_NOT_ASK]), turn=1 if trace.turns else None)


def _by_fields(trace: Trace, case: Case) -> Result | None:
    """In a conversation, the last structured answer is the one that stands."""
    if not case.expected_fields:
        return None
    answers = (turn.fields for turn in reversed(trace.turns or (trace,)))
    if (fields := next((each for each in answers if each is not None), None)) is None:
        names = listed(case.expected_fields)
        return Result.failed(
            0, f"the answer is no JSON object, so it lacks {names}", case.expected_fields
        )
    if not (wrong := list(differences(case.expected_fields, fields))):
        return None
    named = dict.fromkeys(each.argument for each in wrong)
    only_lacks = len(named) < len(case.expected_fields) and all(d.given is ABSENT for d in wrong)
    told_of = (f"{d.path} is {spelled(d.given)}, not {spelled(d.wanted)}" for d in wrong[:3])
    return Result.failed(0.5 if only_lacks else 0, "; ".join(told_of), named)
