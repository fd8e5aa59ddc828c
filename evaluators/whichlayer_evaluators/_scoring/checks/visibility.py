"""Whether a trace shows enough of what the agent did to be judged on it."""

from dataclasses import replace

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Result, Status
from whichlayer_evaluators._scoring.verifier import lost_evidence


def spans_lost(trace: Trace) -> Result | None:
    """The error for a check that missing spans could sway."""
    return Result.error(f"the trace is incomplete: {trace.gap}") if trace.gap else None


def evidence_lost(trace: Trace) -> Result | None:
    """The error for a check that evidence which was not recorded could sway."""
    why = lost_evidence(trace)
    return Result.error(f"the evidence is incomplete: {why}") if why else None


def with_content_switch(result: Result, trace: Trace) -> Result:
    """An error about text that was not recorded, with what would record it."""
    advice = trace._content_switch
    is_about_text = result.status is Status.ERROR and "not recorded" in result.reason
    if not advice or not is_about_text:
        return result
    return replace(result, reason=f"{result.reason.rstrip('.')}. To record text, {advice}")


def lookups_needed(trace: Trace) -> str:
    """What would make the agent's documents show, as a skip's `needs`."""
    return "a documents column" if trace.reported else "@wl.retriever or @wl.tool"


def lookups_unseen(trace: Trace) -> Result | None:
    """A skip where searches and tools are not traced, an error where some may be lost."""
    if lost := spans_lost(trace):
        return lost
    if trace.lookups or trace.has_lookups:
        return None
    if trace.reported:
        return Result.skipped("no documents came with the answer", needs=lookups_needed(trace))
    return Result.skipped("no search or tool call is traced", needs=lookups_needed(trace))


def route_unseen(trace: Trace) -> Result | None:
    """As `lookups_unseen`, for checks that need the calls and not only what they returned."""
    if trace.reported:
        return Result.skipped(
            "an answer and its documents do not show the route", needs="a traced agent"
        )
    return lookups_unseen(trace)
