"""The faults of a golden set's conversations and actions."""

from collections.abc import Iterator, Sequence

from whichlayer_collector._dialects import MOST_TURNS, TOO_MANY_TURNS, Hints
from whichlayer_evaluators._curation.audit.finding import AuditFinding, Severity
from whichlayer_evaluators._model import Case, listed
from whichlayer_evaluators._scoring.checks import is_same_tool


def conversation_findings(case: Case) -> Iterator[AuditFinding]:
    if len(case.follow_ups) >= MOST_TURNS:
        yield AuditFinding(Severity.ERROR, "turns", case.id, f"{TOO_MANY_TURNS}.", "Split it.")
    if any(each.should_ask and each.should_escalate for each in (case, *case.follow_ups)):
        message = "it should both ask a clarifying question and hand off."
        yield AuditFinding(Severity.ERROR, "asks", case.id, message, "Keep one of the two.")
    if case.max_turns is not None and not case.simulated_user:
        message = "max_turns stops a simulated_user, and it has none."
        yield AuditFinding(Severity.WARNING, "max_turns", case.id, message, "Empty the cell.")
    of_turns = (call for each in case.follow_ups for call in each.expected_actions or ())
    if case.expected_actions is not None and (
        unlisted := [
            call.name
            for call in of_turns
            if not any(is_same_tool(call.name, own.name) for own in case.expected_actions)
        ]
    ):
        message = (
            f"a follow-up expects {listed(unlisted)}, and the case's expected_actions lack it."
        )
        remedy = "The case's list is for the whole conversation, so add it there."
        yield AuditFinding(Severity.ERROR, "actions", case.id, message, remedy)


def tool_findings(cases: Sequence[Case], hints: Hints) -> Iterator[AuditFinding]:
    """An expected action is a write, so the settings must not call it something else."""
    for case in cases:
        parts = (case, *case.follow_ups)
        for name in dict.fromkeys(c.name for each in parts for c in each.expected_actions or ()):
            if hints.hands_off(name):
                message = f"the action '{name}' is a hand-off, by the settings."
                remedy = "Take it out, and set should_escalate to yes."
            elif hints.only_reads(name) or (hints.writes and hints.only_reads(name) is None):
                message = f"the action '{name}' is not among the settings' writes."
                remedy = "Check its spelling, then add it to writes or move it to expected_tools."
            else:
                continue
            yield AuditFinding(Severity.WARNING, "no write", case.id, message, remedy)
