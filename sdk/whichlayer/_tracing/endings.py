"""Recording how a span ended, when it did not simply return."""

import sys
import traceback
from typing import Any

from opentelemetry.trace import Span, StatusCode

from whichlayer import _attributes as names
from whichlayer._content import ValueWriter


def is_cancellation(error: object) -> bool:
    # Looked up, not imported: a program that never loaded asyncio has no cancelled tasks.
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", KeyboardInterrupt)
    return isinstance(error, cancelled | KeyboardInterrupt)


def write_error(
    span: Span, into: dict[str, Any], error: BaseException | str, writer: ValueWriter
) -> None:
    if isinstance(error, str):
        span.set_status(StatusCode.ERROR, writer.text(error))
        return
    if isinstance(error, GeneratorExit):
        into[names.ENDING] = names.CLOSED_EARLY
        return
    if is_cancellation(error):
        into[names.ENDING] = names.CANCELLED
        return
    kind = type(error).__name__
    into[names.ERROR_TYPE] = kind
    event = {"exception.type": kind}
    description = kind
    if writer.shows_content:
        if message := writer.text(_message(error)):
            description = f"{kind}: {message}"
        event["exception.message"] = message
        event["exception.stacktrace"] = writer.text(_stack(error))
    span.set_status(StatusCode.ERROR, description)
    span.add_event("exception", event)


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _stack(error: BaseException) -> str:
    try:
        return "".join(traceback.format_exception(error, limit=-30))
    except Exception:
        return ""
