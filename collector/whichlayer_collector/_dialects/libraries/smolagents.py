"""smolagents, as OpenInference records it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer_collector._dialects.libraries.openinference import read_openinference
from whichlayer_collector._dialects.reading import Reading, mapping, parsed, plumbing, string
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_SCOPE = "openinference.instrumentation.smolagents"
_FINAL_ANSWER = "final_answer"
"""The tool through which the model replies. What it returns is the model's own words."""


def read_smolagents(span: Span) -> Reading | None:
    if span.scope != _SCOPE or not (reading := read_openinference(span)):
        return None
    step, given = reading.step, mapping(span.attributes.get("input.value"))
    if step.kind is StepKind.TOOL:
        if step.name == _FINAL_ANSWER:
            return plumbing(span)
        arguments = _arguments(given, mapping(span.attributes.get("tool.parameters")))
        return replace(reading, step=replace(step, arguments=arguments)) if given else reading
    if step.kind is StepKind.MODEL:
        # One observation holds the results of all the calls of a step, so it is no call's result.
        asked = (c for c in reading.calls if not c.is_result and c.name != _FINAL_ANSWER)
        return replace(reading, calls=tuple(asked), question=None, history=(), offers_tools=False)
    tools = parsed(span.attributes.get("smolagents.tools_names"))
    return replace(
        reading,
        question=string(given.get("task")),
        offers_tools=isinstance(tools, list) and any(name != _FINAL_ANSWER for name in tools),
    )


def _arguments(given: Mapping[str, Any], parameters: Mapping[str, Any]) -> Mapping[str, Any]:
    """Code may pass them by position, or as one object."""
    by_position, by_name = given.get("args"), mapping(given.get("kwargs"))
    if not isinstance(by_position, list):
        return given
    names = list(mapping(parameters.get("properties")) or parameters)
    match by_position:
        case [dict() as only] if only.keys() <= set(names) and not by_name:
            return only
    names += map(str, range(len(names), len(by_position)))
    return {**dict(zip(names, by_position, strict=False)), **by_name}
