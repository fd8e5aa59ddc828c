"""Whether a trace shows enough of the agent's route to be judged on it."""

from whichlayer_collector import Trace
from whichlayer_evaluators._result import Result

LOOKUP_DECORATORS = "@wl.retriever or @wl.tool"


def lookups_unseen(trace: Trace) -> Result | None:
    """A skip where searches and tools are not traced, an error where some may be lost."""
    if trace.gap:
        return Result.error(f"the trace is incomplete: {trace.gap}")
    if trace.lookups or trace.has_lookups:
        return None
    if trace.reported:
        return Result.skipped("no documents came with the answer", needs="a documents column")
    return Result.skipped("no search or tool call is traced", needs=LOOKUP_DECORATORS)


def route_unseen(trace: Trace) -> Result | None:
    """As `lookups_unseen`, for checks that need the calls and not only what they returned."""
    if trace.reported:
        return Result.skipped(
            "an answer and its documents do not show the route", needs="a traced agent"
        )
    return lookups_unseen(trace)
