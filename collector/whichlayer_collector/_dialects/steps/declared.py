"""What the settings declare of a trace's tools: which write, and which hand off."""

from dataclasses import replace

from whichlayer_collector._dialects.steps.hints import Hints
from whichlayer_collector._dialects.steps.refused_writes import with_refusal
from whichlayer_collector._trace import Step, StepKind, Trace


def with_declared_tools(trace: Trace, hints: Hints) -> Trace:
    is_declared = hints.read_only or hints.writes or hints.hand_offs or hints.stubs
    if not (is_declared or any(step.read_only is False for step in trace.steps)):
        return trace
    trace = replace(trace, steps=tuple(_declared(step, hints) for step in trace.steps))
    handed = [step for step in trace.steps if step._hands_off and not step.ending._is_failure]
    if not handed:
        return trace
    return replace(
        trace,
        escalated=True,
        escalation_reason=trace.escalation_reason or f"called '{handed[0].name}'",
        # A turn that ends in a hand-off often has no reply, so none was withheld.
        content_hidden=trace.content_hidden and trace.question is None,
    )


def _declared(step: Step, hints: Hints) -> Step:
    if step._between_agents:
        return replace(step, _hands_off=hints.hands_off(step.name))
    if step.kind is not StepKind.TOOL:
        return step
    reads = hints.only_reads(step.name, step.read_only)
    # A list of the tools that write says that the others do not.
    if reads is None and hints.writes:
        reads = True
    step = replace(step, read_only=reads, _hands_off=hints.hands_off(step.name))
    writes = reads is False or (reads is None and hints.read_only)
    return with_refusal(step) if writes else step
