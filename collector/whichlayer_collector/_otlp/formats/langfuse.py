"""Langfuse's exports: a trace's download, and observations from its API, tables or blob storage.

They become the spans that its SDKs would have sent, which the dialect of Langfuse then reads.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from whichlayer_collector._otlp.formats.fields import (
    first_of,
    parent_id_of,
    span_id_of,
    time_ns_of,
    trace_id_of,
)
from whichlayer_collector._otlp.parse import OtlpError
from whichlayer_collector._span import Span

_TYPE = "langfuse.observation.type"
_CALLS = ("generation", "retriever", "tool")


def read_langfuse(item: dict[str, Any]) -> list[Span] | None:
    if isinstance(item.get("trace"), dict) and "observations" in item:
        item = {**item["trace"], "observations": item["observations"]}
    record = _in_snake_case(item)
    if record.keys() >= {"id", "trace_id", "type", "start_time"} and "attributes" not in record:
        return [_observation(record, {})]
    if not record.keys() >= {"id", "timestamp", "input"} or "trace_id" in record:
        return None
    observations = record.get("observations")
    if not isinstance(observations, list) or any(isinstance(each, str) for each in observations):
        # Read as traces with no steps, they would pass every check on what an agent did.
        raise OtlpError(
            "it has a Langfuse trace without its steps. Export the observations, or download "
            "the trace from its own page"
        )
    return _trace(record, [_in_snake_case(each) for each in observations])


def _trace(trace: dict[str, Any], observations: list[dict[str, Any]]) -> list[Span]:
    """A trace has its own input and output, which go on its root. It gets one if it has none."""
    spans = [_observation({"trace_id": trace["id"], **each}, trace) for each in observations]
    roots = [span for span in spans if span.parent_id is None]
    of_trace = {
        f"langfuse.trace.{part}": _content(trace, part) for part in ("input", "output")
    } | _tags(trace)
    if len(roots) == 1 and _stands_for(roots[0], trace):
        root = replace(roots[0], attributes={**roots[0].attributes, **of_trace})
        return [root if span is roots[0] else span for span in spans]
    start_ns = time_ns_of(trace["timestamp"])
    root = Span(
        trace_id=trace_id_of(trace["id"]),
        span_id=span_id_of(f"trace {trace['id']}"),
        name=trace.get("name") or "",
        start_ns=min([start_ns, *(span.start_ns for span in spans)]),
        end_ns=max([start_ns, *(span.end_ns for span in spans)]),
        attributes={_TYPE: "span", **of_trace},
    )
    return [root, *(replace(span, parent_id=span.parent_id or root.span_id) for span in spans)]


def _stands_for(root: Span, trace: dict[str, Any]) -> bool:
    """Whether an observation is the whole trace, and not merely its only step."""
    same_input = _content(trace, "input") in (None, root.attributes["langfuse.observation.input"])
    return root.attributes[_TYPE] not in _CALLS and (same_input or root.name == trace.get("name"))


def _observation(given: dict[str, Any], trace: dict[str, Any]) -> Span:
    own = {
        "type": given["type"].lower(),
        "input": _content(given, "input"),
        "output": _content(given, "output"),
        "metadata": _object(given.get("metadata")) or None,
        "model.name": first_of(given, "model", "provided_model_name"),
        "usage_details": _object(given.get("usage_details")) or _object(given.get("usage")) or None,
        "cost_details": _object(given.get("cost_details")) or None,
    }
    attributes = {f"langfuse.observation.{name}": value for name, value in own.items()}
    parent_id = parent_id_of(given.get("parent_observation_id"))
    if parent_id is None and not trace:
        attributes |= _tags(given)
    start_ns = time_ns_of(given["start_time"])
    return Span(
        trace_id=trace_id_of(given["trace_id"]),
        span_id=span_id_of(given["id"]),
        parent_id=parent_id,
        name=given.get("name") or "",
        start_ns=start_ns,
        end_ns=time_ns_of(given.get("end_time")) or start_ns,
        failed=given.get("level") == "ERROR",
        status_message=given.get("status_message") or "",
        attributes=attributes,
    )


def _tags(record: dict[str, Any]) -> dict[str, Any]:
    metadata = _object(record.get("metadata"))
    return {
        "session.id": first_of(record, "session_id"),
        "user.id": first_of(record, "user_id"),
        "langfuse.trace.tags": record.get("tags") or None,
        **{
            f"langfuse.trace.metadata.{name}": value
            for name, value in metadata.items()
            if not isinstance(value, dict | list)
        },
    }


def _content(record: dict[str, Any], part: str) -> Any:
    """A download writes even plain text as JSON, in quotes."""
    value = first_of(record, part)
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _object(value: Any) -> dict[str, Any]:
    """A download holds objects as JSON text."""
    with suppress(TypeError, ValueError):
        value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _in_snake_case(record: dict[str, Any]) -> dict[str, Any]:
    """The API writes `traceId`, and blob storage `trace_id`."""
    return {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in record.items()}
