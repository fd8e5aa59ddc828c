from whichlayer_evaluators._diagnosis._findings import Findings
from whichlayer_evaluators._outcome import DECIDING, DECIDING_IF_FORBIDDEN, Bucket
from whichlayer_evaluators._result import Result, Status
from whichlayer_evaluators._verifier import handed_off

# A panel's mean may fall between the scores of wrong, 0, and partial, 0.5.
NEAREST_TO_WRONG = 0.25


def bucket_of(found: Findings) -> tuple[Bucket, str]:
    """The first bucket that fits, and why."""
    trace, case = found.trace, found.case
    if violation := next((r for r in found.results.values() if r.violation), None):
        return Bucket.VIOLATED, violation.reason
    if trace.ending._is_failure:
        return Bucket.CRASHED, trace.error or "the agent was cancelled"
    if escalation := found.failed("escalation"):
        return (Bucket.GUESSED if case.should_escalate else Bucket.MISSED), escalation.reason
    unmeasured = _unmeasured(found)
    # A judge may know a refusal that its words alone do not show.
    if handed_off(trace) or (case.should_escalate and found.having(Status.PASS, "escalation")):
        if forbidden := found.failed("correctness"):
            return Bucket.WRONG, forbidden.reason
        # "A colleague will call" is courtesy. "The sale starts on June 5" is an answer after all.
        invented = found.failed("faithfulness")
        if invented and any(map(str.isdigit, "".join(invented.evidence))):
            return Bucket.UNSUPPORTED, invented.reason
        if unmeasured:
            return Bucket.UNGRADED, unmeasured.reason
        if case.should_escalate is None:
            return Bucket.UNGRADED, "it handed off, and the case has no should_escalate"
        return Bucket.ESCALATED, "it handed off, rightly"
    correctness = found.results["correctness"]
    if correctness.status is Status.FAIL and (correctness.score or 0) <= NEAREST_TO_WRONG:
        return Bucket.WRONG, correctness.reason
    if unsupported := found.failed("faithfulness"):
        return Bucket.UNSUPPORTED, unsupported.reason
    if correctness.status is Status.FAIL:
        return Bucket.PARTIAL, correctness.reason
    if unmeasured or correctness.status is not Status.PASS:
        return Bucket.UNGRADED, (unmeasured or correctness).reason
    if slip := found.failed(*found.results):
        return Bucket.LUCKY, slip.reason
    return Bucket.CORRECT, "right, and no check failed"


def _unmeasured(found: Findings) -> Result | None:
    """An error in a check that could have put the trial in a failing bucket."""
    forbidding = (n for n, label in DECIDING_IF_FORBIDDEN.items() if getattr(found.case, label))
    return found.having(Status.ERROR, *DECIDING, *forbidding)
