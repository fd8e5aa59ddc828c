"""CrewAI, as OpenInference records it."""

import re
from dataclasses import replace

from whichlayer_collector._dialects.libraries.openinference import read_openinference
from whichlayer_collector._dialects.reading import (
    Reading,
    as_hand_off,
    mapping,
    read_question,
    string,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_SCOPE = "openinference.instrumentation.crewai"
_DELEGATIONS = ("Delegate work to coworker", "Ask question to coworker")
_RUN_ID = re.compile(r"_[0-9a-f-]{36}(?=\.)")
"""In the name of a crew that was given none. It differs from run to run."""


def read_crewai(span: Span) -> Reading | None:
    if span.scope != _SCOPE or not (reading := read_openinference(span)):
        return None
    step = reading.step
    if step.kind is StepKind.TOOL and step.name in _DELEGATIONS:
        return as_hand_off(reading)
    if step.kind is not StepKind.STEP:
        return reading
    # A crew and a task each give a record, which has the reply under "raw".
    record = mapping(span.attributes.get("output.value"))
    answer = string(record.get("raw")) or step.output
    if reading.is_agent:
        name = string(span.attributes.get("graph.node.id")) or step.name
        # The task stands for the question where the crew's inputs name none.
        task = string(record.get("description"))
        if asked := mapping(span.attributes.get("input.value")).get("messages"):
            task = read_question(asked)[0]
        return replace(reading, step=replace(step, name=name, output=answer), question=task)
    return replace(reading, step=replace(step, name=_RUN_ID.sub("", step.name), output=answer))
