"""A user's thumb and comment. They travel as a span, and so are as private and as durable."""

import re
from typing import Any
from uuid import UUID

from opentelemetry.context import Context
from opentelemetry.trace import NonRecordingSpan, SpanContext, TraceFlags, set_span_in_context

from whichlayer import _attributes as names
from whichlayer._attributes import Thumb
from whichlayer._content import Masker, ValueWriter
from whichlayer._statements import trace_id as current_trace_id
from whichlayer._tracing import LightSpan, Setup, current_trial, started_by, state, warn_once

_CURRENT: Any = object()
_THUMBS: dict[object, Thumb] = {
    **dict.fromkeys((1, "1", "up"), "up"),
    **dict.fromkeys((0, "0", -1, "-1", "down"), "down"),
    None: "none",
}


class FeedbackError(ValueError):
    """The message repeats nothing that was given, since that may be a user's text."""


def feedback(
    score: bool | float | str | None, comment: str | None = None, trace_id: str | None = _CURRENT
) -> None:
    """Record what the user thought of an answer, at any time after or while it was given.

    A trace has one thumb, the latest. This never raises, and sends in the background. A mistake
    in the arguments is logged. In an evaluation it does nothing.

    Args:
        score: 1, True or "up" for a thumb up. 0, -1, False or "down" for a thumb down. None takes
            the thumb back.
        comment: The user's words. Without it, the same thumb again keeps its earlier comment.
        trace_id: What `wl.trace_id()` gave for the answer. None, which it gives for an answer that
            was not recorded, records nothing. If left out, it is the current trace.

    Example:
        >>> @wl.agent
        ... def support(question):
        ...     return "A refund takes 5 days."
        >>> with wl.step("request"):
        ...     reply = {"answer": support("How long is a refund?"), "trace_id": wl.trace_id()}
        >>> wl.feedback("down", comment="Mine took 9.", trace_id=reply["trace_id"])
    """
    try:
        if trace_id is None or _is_in_an_evaluation():
            return
        if (setup := state.setup) is None:
            if trace_id is not _CURRENT:
                raise FeedbackError("this process has not called wl.init()")
        elif setup.tracer is not None:
            thumb = thumb_of(score)
            if trace_id is _CURRENT and (trace_id := current_trace_id()) is None:
                raise FeedbackError("no trace is being recorded here, and it has no trace_id")
            _send(setup, trace_number(trace_id), _attributes(setup, thumb, comment))
    except Exception as fault:
        why = fault if isinstance(fault, FeedbackError) else type(fault).__name__
        warn_once(f"feedback() recorded nothing: {why}")


def thumb_of(score: object) -> Thumb:
    try:
        return _THUMBS[score.strip().lower() if isinstance(score, str) else score]
    except (KeyError, TypeError):
        raise FeedbackError(
            'the score is 1 or "up" for a thumb up, and 0, -1 or "down" for a thumb down'
        ) from None


def trace_number(trace_id: object) -> int:
    """From hex, also in a UUID's form, or from the number that OpenTelemetry's API gives."""
    if isinstance(trace_id, int) and not isinstance(trace_id, bool):
        trace_id = f"{trace_id:032x}"
    digits = str(trace_id).strip().replace("-", "", 4) if isinstance(trace_id, str | UUID) else ""
    if not re.fullmatch("(?!0{32})[0-9a-fA-F]{32}", digits):
        raise FeedbackError("the trace_id is 32 hex digits, as wl.trace_id() gives them")
    return int(digits, 16)


def _is_in_an_evaluation() -> bool:
    return bool(current_trial() or started_by() or state.child_of_replay)


def _attributes(setup: Setup, thumb: Thumb, comment: object) -> dict[str, str]:
    writer = ValueWriter(setup.privacy, Masker())
    if comment is None or not writer.shows_content:
        return {names.THUMB: thumb}
    text = writer.text(comment) if isinstance(comment, str) else writer.json(comment)
    return {names.THUMB: thumb, names.COMMENT: text}


def _send(setup: Setup, trace: int, attributes: dict[str, str]) -> None:
    provider: Any = setup.provider
    span_id = provider.id_generator.generate_span_id()
    ids = SpanContext(trace, span_id, False, TraceFlags(TraceFlags.SAMPLED))
    if setup.batches is not None:
        span: Any = LightSpan(names.FEEDBACK, ids, None, provider.resource)
        span.finish(attributes)
        setup.batches.add(span, last=True)
    elif state.joined is not None:
        # With export=False. The API puts a span in a given trace only by way of a parent.
        below = set_span_in_context(NonRecordingSpan(ids), Context())
        state.joined.start_span(names.FEEDBACK, below, attributes=attributes).end()
