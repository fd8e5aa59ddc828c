"""The spans of MCP's clients and servers. They record no arguments and no results."""

from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.libraries.genai import read_genai
from whichlayer_collector._dialects.reading import Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

_CALL = "tools/call"


def read_mcp(span: Span) -> Reading | None:
    if span.attributes.get("mcp.method.name") != _CALL:
        return None
    if names.TOOL_NAME in span.attributes and (call := read_genai(span)):
        advice = "trace the agent's model calls or its framework, since MCP's spans have no text"
        return replace(call, is_inner=True, content_switch=advice)
    # The Python client's span tells of a failure that a framework may not. It cannot stand for
    # the call, since some frameworks leave it in a trace of its own.
    name = span.name.partition(f"{_CALL} ")[2]
    return Reading(step=Step(kind=StepKind.STEP, name=name), is_inner=True)
