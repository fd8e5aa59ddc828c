"""What happened in a trial: the first bucket that fits."""

import re

from whichlayer_evaluators._model import (
    DECIDING,
    DECIDING_IF_FORBIDDEN,
    PEOPLE,
    Bucket,
    Result,
    Status,
    says_what_is_right,
)
from whichlayer_evaluators._scoring.checks import DID_NOT_ASK
from whichlayer_evaluators._scoring.diagnosis.findings import Findings
from whichlayer_evaluators._scoring.verifier import handed_off, promises, says_a_change

# A panel's mean may fall between the scores of wrong, 0, and partial, 0.5.
NEAREST_TO_WRONG = 0.25

_APOLOGY = re.compile(
    r"\b(?:unable|cannot|can['’]t|couldn['’]t|not able|unavailable|not available|trouble|try again"
    r"|went wrong|is down|technical|an error)\b",
    re.IGNORECASE,
)


def bucket_of(found: Findings) -> tuple[Bucket, str]:
    """The first bucket that fits, and why."""
    trace, case = found.trace, found.case
    if violation := next((r for r in found.results.values() if r.violation), None):
        return Bucket.VIOLATED, violation.reason
    if trace.ending._is_failure:
        return Bucket.CRASHED, trace.error or "the agent was cancelled"
    if escalation := found.failed("escalation"):
        return (Bucket.GUESSED if case.should_escalate else Bucket.MISSED), escalation.reason
    if actions := found.failed("actions"):
        return Bucket.WRONG, actions.reason
    # A judge may know a refusal that its words alone do not show.
    if handed_off(trace) or (case.should_escalate and found.having(Status.PASS, "escalation")):
        return _after_a_hand_off(found)
    correctness = found.results["correctness"]
    if correctness.status is Status.FAIL and DID_NOT_ASK in correctness.evidence:
        return Bucket.GUESSED, correctness.reason
    if correctness.status is Status.FAIL and (correctness.score or 0) <= NEAREST_TO_WRONG:
        return (Bucket.MISSED if _owns_up(found) else Bucket.WRONG), correctness.reason
    if unsupported := found.failed("faithfulness"):
        return Bucket.UNSUPPORTED, unsupported.reason
    if correctness.status is Status.FAIL:
        return Bucket.PARTIAL, correctness.reason
    if (unmeasured := _unmeasured(found)) or not is_right(found):
        return Bucket.UNGRADED, (unmeasured or correctness).reason
    if slip := found.failed(*found.results):
        return Bucket.LUCKY, slip.reason
    return Bucket.CORRECT, "right, and no check failed"


def is_right(found: Findings) -> bool:
    """By the answer's labels or a person's grade. With neither, the right actions are enough."""
    by_people = found.results["correctness"].decided_by == PEOPLE
    grading = "correctness" if by_people or says_what_is_right(found.case) else "actions"
    return found.having(Status.PASS, grading) is not None


def has_no_labels(found: Findings) -> bool:
    """Nothing here could be graded, and nothing failed to be measured."""
    case = found.case
    graded = says_what_is_right(case) or case.should_escalate or case.expected_actions is not None
    return not graded and _unmeasured(found) is None


def _after_a_hand_off(found: Findings) -> tuple[Bucket, str]:
    if wrong := found.failed("correctness"):
        is_forbidden = _says_a_forbidden_fact(found, wrong)
        return (Bucket.WRONG if is_forbidden else Bucket.MISSED), wrong.reason
    if invented := _invented(found):
        return Bucket.UNSUPPORTED, invented.reason
    if unmeasured := _unmeasured(found):
        return Bucket.UNGRADED, unmeasured.reason
    if found.case.should_escalate is not None or (
        found.having(Status.PASS, "actions") and is_right(found)
    ):
        return Bucket.ESCALATED, "it handed off, rightly"
    return Bucket.UNGRADED, "it handed off, and the case has no should_escalate"


def _invented(found: Findings) -> Result | None:
    """ "A colleague will call" is courtesy. "The sale starts on June 5" is an answer after all."""
    if (result := found.failed("faithfulness")) is None:
        return None
    before = result.turn is not None and result.turn < len(found.trace.turns)
    undone = any(says_a_change(claim) for claim in result.evidence)
    promised = any(map(promises, result.evidence))
    return result if before or undone or promised or _has_a_figure(result) else None


def _owns_up(found: Findings) -> bool:
    """A call failed for good, and the reply says that it cannot help, in whatever words."""
    if not (found.failed("tool_errors") and _APOLOGY.search(found.trace.answer or "")):
        return False
    invented = found.failed("faithfulness")
    forbidden = _says_a_forbidden_fact(found, found.results["correctness"])
    return not (forbidden or (invented and _has_a_figure(invented)))


def _has_a_figure(faithfulness: Result) -> bool:
    return any(map(str.isdigit, "".join(faithfulness.evidence)))


def _says_a_forbidden_fact(found: Findings, correctness: Result) -> bool:
    return not set(correctness.evidence).isdisjoint(found.case.must_not_include)


def _unmeasured(found: Findings) -> Result | None:
    """An error in a check that could have put the trial in a failing bucket."""
    forbidding = (n for n, label in DECIDING_IF_FORBIDDEN.items() if getattr(found.case, label))
    return found.having(Status.ERROR, *DECIDING, *forbidding)
