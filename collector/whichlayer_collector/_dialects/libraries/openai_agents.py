"""The OpenAI Agents SDK, as OpenInference records it."""

from dataclasses import replace

from whichlayer_collector._dialects.libraries.openinference import read_openinference
from whichlayer_collector._dialects.reading import Reading, as_hand_off
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_SCOPE = "openinference.instrumentation.openai_agents"
_HAND_OFF = "handoff to "
"""No tool can have such a name, since it has spaces."""
_SWITCH = "set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true, and no OPENINFERENCE_HIDE_ variable"


def read_openai_agents(span: Span) -> Reading | None:
    hands_off = span.name.startswith(_HAND_OFF)
    if not (hands_off or span.scope == _SCOPE) or not (reading := read_openinference(span)):
        return None
    if hands_off and reading.step.kind is StepKind.TOOL:
        return as_hand_off(replace(reading, step=replace(reading.step, arguments=None)))
    return replace(reading, content_switch=_SWITCH)
