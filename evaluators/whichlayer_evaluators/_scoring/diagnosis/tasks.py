"""Causes where the agent is given something to do, and not only something to find."""

from whichlayer_evaluators._model import Bucket, Layer, Status
from whichlayer_evaluators._scoring.checks import (
    Mismatch,
    action_mismatches,
    dropped,
    is_same_tool,
    is_search,
    mismatch,
    spelled,
    spelled_call,
)
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings
from whichlayer_evaluators._scoring.diagnosis.places import breaks_off, rival_figure
from whichlayer_evaluators._scoring.diagnosis.undone import turn_of, undone, with_false_claim
from whichlayer_evaluators._scoring.diagnosis.wrong_values import wrong_arguments
from whichlayer_evaluators._scoring.verifier import evidence_of

_MOST_PLACED = 10
_OF_THE_ANSWER = (Bucket.WRONG, Bucket.PARTIAL, Bucket.UNSUPPORTED, Bucket.MISSED)


def blame_in_a_task(found: Findings, bucket: Bucket, reason: str) -> Blame | None:
    """None where following the evidence is the way to the cause."""
    trace, case = found.trace, found.case
    if bucket in (Bucket.VIOLATED, Bucket.CRASHED):
        return None
    if found.failed("actions"):
        return _first_wrong_action(found)
    if case.should_ask and bucket is Bucket.MISSED and found.failed("correctness"):
        return Blame(Layer.ESCALATION, reason)
    is_task = trace.turns or case.expected_actions is not None or case.expected_fields
    if not is_task or bucket not in _OF_THE_ANSWER or trace.gap:
        return None
    if found.failed("recall", "tools", "routing", "context"):
        return None
    if bucket is Bucket.UNSUPPORTED:
        return Blame(Layer.GENERATION, reason)
    # With no search and no failed call, the model had all that its tools could give.
    if any(map(is_search, trace.lookups)):
        return None
    if not (trace.lookups or case.expected_fields or _was_told(found)):
        called_none = Blame(Layer.ROUTING, f"{reason}, and it called no tool")
        return called_none if trace.has_lookups and bucket is not Bucket.MISSED else None
    if found.failed("tool_errors") and not found.having(Status.PASS, "actions"):
        return None
    if bucket is Bucket.MISSED:
        return Blame(Layer.ESCALATION, reason)
    if breaks_off(trace) and found.failed("correctness"):
        return Blame(Layer.GENERATION, f"{reason}; the conversation ends before this turn's reply")
    rival = rival_figure(found)
    return Blame(Layer.GENERATION, f"{reason}; it says '{rival[1]}'" if rival else reason)


def _was_told(found: Findings) -> bool:
    """Whether the prompt or the user gave it every required fact."""
    facts = found.case.must_include
    return bool(facts) and not dropped(facts, (d.text or "" for d in evidence_of(found.trace)))


def _first_wrong_action(found: Findings) -> Blame | None:
    """Of two in one turn, a call that was made comes before one that was not."""
    wrong = action_mismatches(found.trace, found.case)
    order = {id(step): at for at, step in enumerate(found.trace.steps)}
    made = sorted((m for m in wrong if m.step), key=lambda m: order[id(m.step)])
    blames = [_blame(each, found) for each in made[:1]]
    if missing := [m.wanted for m in wrong if m.step is None and m.wanted][:_MOST_PLACED]:
        blames.append(undone(missing, found.trace))
    return with_false_claim(min(blames, key=turn_of), missing, found.trace) if blames else None


def _blame(wrong: Mismatch, found: Findings) -> Blame:
    if wrong.wanted is not None:
        return wrong_arguments(wrong, found.trace)
    step = wrong.step
    assert step is not None
    made = spelled_call(step.name, step.arguments or {})
    expected = (c for c in found.case.expected_actions or () if is_same_tool(c.name, step.name))
    nearest = min((mismatch(call, step).differences for call in expected), key=len, default=None)
    if nearest == ():
        reason = f"called {made} again, once more than it should have"
        return Blame(Layer.ROUTING, reason, step, patterns=(f"repeated '{step.name}'",))
    reason = f"called {made}, which it should not have"
    if nearest:
        path, given, wanted = nearest[0].path, nearest[0].given, nearest[0].wanted
        reason += f": this extra call has {path}={spelled(given)}, and the expected one"
        reason += f" {spelled(wanted)}"
    return Blame(
        Layer.ROUTING, reason, step, patterns=(f"called '{step.name}' when it should not",)
    )
