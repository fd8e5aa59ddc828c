"""The searches and tools in a trace that went past the guard."""

from collections.abc import Collection, Iterator

from whichlayer_collector import Step, StepKind, Trace
from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._model import InputError, listed


class UnguardedError(InputError):
    """The agent has a tool that may write, and that nothing can keep from running."""


def unintercepted(trace: Trace) -> list[Step]:
    """A framework's span around a decorated function of the same name is that function's.

    A call known only from a model's messages is not, whatever its name: ours leave a span.
    """
    ours = [step for step in trace.lookups if step._intercepted]
    wrappers = {(above.span_id, step.name) for step in ours for above in ancestors(trace, step)}
    return [s for s in trace.lookups if not s._intercepted and (s.span_id, s.name) not in wrappers]


def ancestors(trace: Trace, step: Step) -> Iterator[Step]:
    steps = trace.turns[step.turn - 1].steps if trace.turns else trace.steps
    by_id = {each.span_id: each for each in steps if each.span_id} if step.parent_id else {}
    while (above := by_id.pop(step.parent_id or "", None)) is not None:
        yield (step := above)


def unsafe_tools(trace: Trace, hints: Hints) -> set[str]:
    tools = (step for step in unintercepted(trace) if step.kind is StepKind.TOOL)
    return {step.name for step in tools if not hints.only_reads(step.name)}


def about_unsafe(tools: Collection[str]) -> str:
    return (
        f"{listed(sorted(tools))}, which whichlayer cannot keep from running. Decorate each with"
        " @wl.tool, or list those that only read in the settings, as read_only under [traces]."
    )
