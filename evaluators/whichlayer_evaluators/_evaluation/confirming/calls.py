"""The calls of a tool loop that a replay can correct."""

from collections.abc import Mapping
from typing import Any

from whichlayer_collector import StepKind
from whichlayer_evaluators._model import ToolCall
from whichlayer_evaluators._scoring.checks import (
    Mismatch,
    action_mismatches,
    mismatch,
    mismatches,
    tool_key,
)
from whichlayer_evaluators._scoring.diagnosis import Findings


def wrong_calls(found: Findings) -> tuple[tuple[ToolCall, ToolCall], ...]:
    """Each call that had wrong arguments, as it was made and as the label has it."""
    wrong = _unmet_tools(found)
    if found.failed("actions"):
        wrong += (_or_refused(each, found) for each in action_mismatches(found.trace, found.case))
    return tuple(
        (_as_made(each.wanted, each.step.arguments or {}), each.wanted)
        for each in wrong
        if each.wanted and each.step and each.differences
    )


def skipped_reads(found: Findings) -> tuple[ToolCall, ...]:
    """The expected tools that were never called, where no router chose for the agent."""
    if found.trace.steps_of(StepKind.ROUTE) or found.failed("routing"):
        return ()
    actions = {tool_key(call.name) for call in found.case.expected_actions or ()}
    unmade = (each.wanted for each in _unmet_tools(found) if each.step is None)
    return tuple(call for call in unmade if call and tool_key(call.name) not in actions)


def _unmet_tools(found: Findings) -> list[Mismatch]:
    if not found.failed("tools"):
        return []
    return [m for m in mismatches(found.case.expected_tools, found.trace.lookups) if m.wanted]


def _or_refused(wrong: Mismatch, found: Findings) -> Mismatch:
    """An action that was never made may have been tried, and refused for its arguments."""
    if wrong.step is not None or wrong.wanted is None:
        return wrong
    name = tool_key(wrong.wanted.name)
    tries = (s for s in found.trace.lookups if s.ending._is_failure and tool_key(s.name) == name)
    return mismatch(wrong.wanted, next(tries, None))


def _as_made(label: ToolCall, arguments: Mapping[str, Any]) -> ToolCall:
    """With only the arguments that the label names, since a model rewords the others."""
    named = {name: arguments[name] for name in label.arguments if name in arguments}
    return ToolCall(name=label.name, arguments=named)
