"""The searches and tools that other libraries trace, which a replay cannot intercept."""

from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector import Step, Trace
from whichlayer_evaluators._agents.runner import ancestors, unintercepted


def served_and_live(trace: Trace) -> tuple[int, int]:
    """How many searches and tool calls of a replay came from the recording, and how many ran."""
    marks = [step._replayed for step in trace.lookups]
    return marks.count(names.SERVED), marks.count(names.LIVE) + len(_ran_unasked(trace))


def vetted(trace: Trace, *, strict: bool) -> Trace:
    """A replay's trace, refused if it shows what the replay would have stopped if it could."""
    if strict and not trace._refusal and (live := _ran_unasked(trace)):
        why = f"{live[0].name} cannot be served, so it ran, and --strict forbids live calls."
        return replace(trace, _refusal=why)
    return trace


def _ran_unasked(trace: Trace) -> list[Step]:
    """Those inside a decorated call are counted with it."""
    return [
        step
        for step in unintercepted(trace)
        if not any(above._replayed for above in ancestors(trace, step))
    ]
