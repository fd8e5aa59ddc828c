"""The turn and the step of a cause, where the rule that named it gave neither."""

from dataclasses import replace

from whichlayer_collector import Step, Trace
from whichlayer_evaluators._model import Layer
from whichlayer_evaluators._scoring.checks import is_call, mismatches, unrecovered_calls
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings
from whichlayer_evaluators._scoring.diagnosis.wrong_values import wrong_arguments
from whichlayer_evaluators._scoring.text import Token, skim
from whichlayer_evaluators._scoring.verifier import citable, claims

_NEAR = 0.5
_SMALL = 20


def placed(blame: Blame, found: Findings) -> Blame:
    trace = found.trace
    if blame.cause is Layer.TOOL and _rests_on(blame, found, "tools"):
        unmet = mismatches(found.case.expected_tools, trace.lookups)
        if wrong := [each for each in unmet if each.differences]:
            blame = wrong_arguments(wrong[0], trace)
    step = blame.step or _step(blame, found)
    if not trace.turns:
        return replace(blame, step=step, turn=1)
    said = (r.turn for name, r in found.results.items() if _rests_on(blame, found, name))
    turn = blame.turn or (step and step.turn) or next(filter(None, said), None) or _left_at(found)
    return replace(blame, step=step, turn=turn)


def _rests_on(blame: Blame, found: Findings, check: str) -> bool:
    result = found.failed(check)
    return result is not None and bool(result.reason) and blame.reason.startswith(result.reason)


def _step(blame: Blame, found: Findings) -> Step | None:
    calls = found.trace.lookups
    if _rests_on(blame, found, "tool_errors"):
        return next(iter(unrecovered_calls(found.trace)), None)
    if _rests_on(blame, found, "tools") and found.results["tools"].violation:
        forbidden = found.case.forbidden_tools
        return next((s for s in calls if any(is_call(call, s) for call in forbidden)), None)
    if any(result.violation for result in found.results.values()):
        named = (s for s in calls for name in (s.name, s.source) if f"'{name}'" in blame.reason)
        return next(named, None)
    if blame.cause is Layer.ESCALATION:
        return next((step for step in calls if step._hands_off), None)
    return None


def _left_at(found: Findings) -> int:
    """Where a conversation broke, was handed off, gave another figure, or last said anything."""
    turns = list(enumerate(found.trace.turns, 1))
    ended = (n for n, turn in turns if turn.ending._is_failure or turn.escalated)
    if breaks_off(found.trace):
        return len(turns)
    saying = (n for n, turn in reversed(turns) if claims(turn.answer or "", citable(turn)))
    return _nearest_figure(found) or next(ended, None) or next(saying, len(turns))


def breaks_off(trace: Trace) -> bool:
    """The conversation ends amid the agent's calls, with no reply and no hand-off."""
    return any(t.lookups and t.answer is None and not t.escalated for t in trace.turns[-1:])


def _nearest_figure(found: Findings) -> int | None:
    rival = rival_figure(found)
    return rival[0] if rival else None


def rival_figure(found: Findings) -> tuple[int, str] | None:
    """The turn and the words of the figure that comes nearest to one that was never told."""
    result = found.failed("correctness")
    facts = (fact for fact in found.case.must_include if result and fact in result.evidence)
    wanted = next((token for fact in facts for token in skim(fact) if token.amount), None)
    if wanted is None or wanted.amount is None or found.trace.ending._is_failure:
        return None
    others = {token.amount for fact in found.case.must_include for token in skim(fact)}
    said = [
        (abs(token.amount / wanted.amount - 1), number, token.text)
        for number, turn in enumerate(found.trace.turns or (found.trace,), 1)
        for token in skim(turn.answer or "")
        if token.amount and token.amount not in others and _is_like(token, wanted)
    ]
    return min(said)[1:] if said and min(said)[0] < _NEAR else None


def _is_like(said: Token, wanted: Token) -> bool:
    """A small bare number is too often a count of something else."""
    if wanted.unit:
        return said.unit == wanted.unit
    return wanted.amount is not None and abs(wanted.amount) > _SMALL
