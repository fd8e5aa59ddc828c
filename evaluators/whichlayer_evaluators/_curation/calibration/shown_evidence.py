"""A trace's evidence for a person to read: as it was recorded, not as the verifier reworks it."""

from collections.abc import Iterator
from dataclasses import replace

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.checks import spelled
from whichlayer_evaluators._scoring.verifier import OWN_REPLY, SYSTEM_PROMPT, USER

_LONGEST_CALL = 300


def shown_evidence(trace: Trace) -> tuple[Document, ...]:
    """Each text once. The user's messages and the agent's replies are shown apart."""
    found = [
        Document(None, each.content, source=each.name or each.role)
        for each in trace.history
        if each.role not in (USER, OWN_REPLY)
    ]
    for turn in trace.turns or (trace,):
        found += (*turn.given, *(each for step in turn.steps for each in _returned(step)))
    found += (Document(None, text, source=SYSTEM_PROMPT) for text in trace.instructions)
    return tuple({(d.id, d.source, d.text): d for d in found if d.text and d.text.strip()}.values())


def _returned(step: Step) -> Iterator[Document]:
    if step.kind is not StepKind.TOOL:
        yield from step.documents or ()
        return
    given = ", ".join(f"{name}={spelled(value)}" for name, value in (step.arguments or {}).items())
    call = f"{step.name}({shortened(given, _LONGEST_CALL)})"
    if step.error:
        yield Document(None, f"It failed: {step.error}", source=call)
    elif step.output and (not step.documents or step.output.startswith("{")):
        yield Document(None, step.output, source=call)
    else:
        yield from (replace(each, source=call) for each in step.documents or ())
