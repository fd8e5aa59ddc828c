"""What an agent answers for in a conversation that it was not allowed to finish."""

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status
from whichlayer_evaluators._scoring.checks import DID_NOT_ASK, action_mismatches
from whichlayer_evaluators._scoring.diagnosis.findings import Findings
from whichlayer_evaluators._scoring.diagnosis.undone import given_up
from whichlayer_evaluators._scoring.verifier import asks_to_clarify

_OF_WHAT_IT_DID = ("faithfulness", "citations", "citation_coverage", "no_loop", "budget")
_MOST_READ = 10


def wrote_wrongly(trace: Trace, case: Case) -> bool:
    """No later turn could have taken such a write back."""
    return any(wrong.step for wrong in action_mismatches(trace, case))


def omissions(found: Findings) -> list[str]:
    """The failed checks that an answer to the agent's last question might still have met.

    An offer of more, after a wrong answer, excuses nothing.
    """
    trace, case = found.trace, found.case
    if found.failed("actions"):
        unmade = [wrong.wanted for wrong in action_mismatches(trace, case) if wrong.wanted]
        if wrote_wrongly(trace, case) or any(given_up(c, trace) for c in unmade[:_MOST_READ]):
            return []
    elif not asks_to_clarify(trace.answer or ""):
        return []
    failed = (name for name, result in found.results.items() if result.status is Status.FAIL)
    return [name for name in failed if not _is_for_good(name, found.results[name], found)]


def _is_for_good(name: str, result: Result, found: Findings) -> bool:
    said = {DID_NOT_ASK, *found.case.must_not_include}
    if result.violation or name in _OF_WHAT_IT_DID or not said.isdisjoint(result.evidence):
        return True
    # A follow-up's own labels were for a turn that is over.
    return result.turn is not None and found.layers[name] is not Layer.REWRITE
