from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import orjson

from whichlayer._content import has_mark, may_stand_for
from whichlayer_collector import Ending, Step, Trace
from whichlayer_evaluators._model import Case, Layer, Result, ToolCall, listed, shortened
from whichlayer_evaluators._scoring.checks.arguments import (
    differences,
    is_call,
    is_same_tool,
    mismatches,
    tool_key,
    unparsed_arguments,
)
from whichlayer_evaluators._scoring.checks.visibility import route_unseen


@dataclass(frozen=True)
class Tools:
    """Every expected tool was called with the arguments named, and no forbidden one.

    Order does not matter. A tool that is expected twice must be called twice.
    """

    name: ClassVar[str] = "tools"
    layer: ClassVar[Layer] = Layer.ROUTING

    def __call__(self, trace: Trace, case: Case) -> Result:
        labelled = (*case.expected_tools, *case.forbidden_tools)
        if not labelled:
            return Result.skipped("the case names no tools", needs="an expected_tools column")
        calls = () if trace.reported else trace.lookups
        forbidden = (call for call in case.forbidden_tools if not has_mark(call.arguments))
        used = [call.name for call in forbidden if any(is_call(call, s) for s in calls)]
        if used:
            reason = f"called {listed(used)}, which is forbidden"
            return Result.failed(0, reason, used, violation=True)
        if unseen := route_unseen(trace):
            return unseen
        if unrecorded := arguments_unseen(labelled, calls):
            return unrecorded
        if missing := [m.wanted for m in mismatches(case.expected_tools, calls) if m.wanted]:
            score = 1 - len(missing) / len(case.expected_tools)
            reason = "; ".join(dict.fromkeys(_miss(call, calls) for call in missing))
            return Result.failed(score, reason, (call.name for call in missing))
        return Result.passed()


@dataclass(frozen=True)
class ToolErrors:
    """No search or tool call failed without a later success of the same one."""

    name: ClassVar[str] = "tool_errors"
    layer: ClassVar[Layer] = Layer.TOOL

    def __call__(self, trace: Trace, case: Case) -> Result:
        if unseen := route_unseen(trace):
            return unseen
        if not trace.lookups:
            return Result.skipped("the agent called no tool")
        if failures := unrecovered_calls(trace):
            reason = "; ".join(dict.fromkeys(_failure(step) for step in failures))
            score = 1 - len(failures) / len(trace.lookups)
            return Result.failed(score, reason, dict.fromkeys(step.name for step in failures))
        return Result.passed()


def unrecovered_calls(trace: Trace) -> list[Step]:
    """The failed calls that no later call made good. One running beside it is not later."""
    # A log has no clock, so of calls that were asked for together, the results give the order.
    is_log = trace._shows_calls and trace.seconds is None
    last_success: dict[tuple[str, str | None], int] = {}
    for step in trace.lookups:
        if not step.ending._is_failure:
            last_success[step.name, step.source] = step.end_ns if is_log else step.start_ns
    return [
        step
        for step in trace.lookups
        if step.ending._is_failure and last_success.get((step.name, step.source), -1) < step.end_ns
    ]


def _failure(step: Step) -> str:
    if step.ending is Ending.CANCELLED:
        return f"'{step.name}' was cancelled"
    return f"'{step.name}' failed: {shortened(step.error or 'no message')}"


def arguments_unseen(labels: Sequence[ToolCall], calls: Sequence[Step]) -> Result | None:
    """The error for a label whose arguments the trace cannot be held to."""
    named = {tool_key(c.name) for c in labels if c.arguments.keys() - {"input"}}
    for step in calls:
        text = None if step.ending._is_failure else unparsed_arguments(step)
        if text and tool_key(step.name) in named:
            return Result.error(f"the arguments of '{step.name}' are not JSON: {shortened(text)}")
    for step in (step for step in calls if has_mark(step.arguments)):
        if any(_may_be(call, step) for call in labels):
            return Result.error(f"an argument of '{step.name}' that the case names was masked")
    unclear = [step for step in calls if step.arguments is None or "0" in step.arguments]
    for call in labels if unclear else ():
        same = [step for step in unclear if is_same_tool(step.name, call.name)]
        if call.arguments and any(step.arguments is None for step in same):
            return Result.error(f"the arguments of '{call.name}' were not recorded")
        if any(_may_hide(call, step) for step in same):
            return Result.error(
                f"'{call.name}' got arguments by position, and their names were not recorded."
                " Pass them by name"
            )
    return None


def _may_be(call: ToolCall, step: Step) -> bool:
    """Whether masked text alone decides if this is the call."""
    if not is_same_tool(step.name, call.name):
        return False
    wrong = list(differences(call.arguments, step.arguments or {}))
    if not all(has_mark(d.given) and may_stand_for(d.given, d.wanted) for d in wrong):
        return False
    return bool(wrong) or has_mark(call.arguments)


def _may_hide(call: ToolCall, step: Step) -> bool:
    """An argument that the label names may be among those recorded only as "0", "1" and so on."""
    given = step.arguments or {}
    return "0" in given and not call.arguments.keys() <= given.keys()


def _miss(call: ToolCall, calls: Sequence[Step]) -> str:
    same_name = [step for step in calls if is_same_tool(step.name, call.name)]
    if not same_name:
        return f"never called '{call.name}'"
    if any(is_call(call, step) for step in same_name):
        return f"called '{call.name}' fewer times than expected"
    arguments = same_name[-1].arguments or {}
    given = {key: arguments[key] for key in call.arguments if key in arguments} or arguments
    return f"called '{call.name}' with {_json(given)}, not {_json(call.arguments)}"


def _json(arguments: Mapping[str, object]) -> str:
    return shortened(orjson.dumps(dict(arguments), default=str).decode())
