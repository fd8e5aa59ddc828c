"""How a span ended, and why it failed."""

from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.reading import string
from whichlayer_collector._dialects.steps.returned_errors import error_in
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Ending, Step, StepKind


def with_ending(step: Step, span: Span) -> Step:
    """What another library's tool gave as it failed may say why, and is no evidence."""
    if not span.failed and names.ENDING not in span.attributes:
        return step
    is_foreign_tool = step.kind is StepKind.TOOL and names.KIND not in span.attributes
    ending, error = ending_of(span, step.output if is_foreign_tool else None)
    return replace(
        step, ending=ending, error=error, output=None if is_foreign_tool else step.output
    )


def ending_of(span: Span, result: str | None = None) -> tuple[Ending, str | None]:
    marked = span.attributes.get(names.ENDING)
    if marked == names.CANCELLED:
        return Ending.CANCELLED, span.status_message or "cancelled"
    if span.failed:
        return Ending.ERROR, _reason(span, result)
    return (Ending.CLOSED_EARLY if marked == names.CLOSED_EARLY else Ending.OK), None


def _reason(span: Span, result: str | None) -> str:
    """A status is often empty, or only repeats the error's type."""
    kind = string(span.attributes.get(names.ERROR_TYPE))
    if span.status_message not in ("", kind):
        return span.status_message
    returned = result and (error_in(result) or result)
    return _raised(span) or returned or span.status_message or kind or "failed"


def _raised(span: Span) -> str | None:
    for event in reversed(span.events):
        if message := string(event.attributes.get("exception.message")):
            kind = string(event.attributes.get("exception.type"))
            return f"{kind.rpartition('.')[2]}: {message}" if kind else message
    return None
