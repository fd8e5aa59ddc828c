"""Whether the agent changed what it should have, and nothing else."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._model import Case, Layer, Result, counted, listed, shortened
from whichlayer_evaluators._scoring.checks.arguments import ABSENT, Mismatch, mismatches, tool_key
from whichlayer_evaluators._scoring.checks.tools import arguments_unseen
from whichlayer_evaluators._scoring.checks.visibility import spans_lost

_MOST_TOLD = 3


@dataclass(frozen=True)
class Actions:
    """The writes that succeeded are the expected ones, in any order, and no others.

    Reads, hand-offs and refused calls do not count. The score is the share of the expected and
    the made that agree.
    """

    name: ClassVar[str] = "actions"
    layer: ClassVar[Layer] = Layer.ROUTING

    hints: Hints

    def __call__(self, trace: Trace, case: Case) -> Result:
        if case.expected_actions is None:
            return Result.skipped("the case names no actions", needs="an expected_actions column")
        if trace.ending._is_failure:
            return Result.skipped("the agent crashed")
        if unseen := spans_lost(trace) or _calls_unseen(trace) or self._undeclared(trace):
            return unseen
        writes = _writes(trace, case)
        if unended := next((s for s in writes if s.ending is Ending.CLOSED_EARLY), None):
            return Result.error(f"'{unended.name}' has no result, so it may or may not have run")
        if unrecorded := arguments_unseen(case.expected_actions, writes):
            return unrecorded
        if not (wrong := action_mismatches(trace, case)):
            made = f"made the {counted(len(writes), 'expected write')}"
            return Result.passed(1, made if writes else "changed nothing, as expected")
        right = len(case.expected_actions) - sum(each.wanted is not None for each in wrong)
        more = f"; and {len(wrong) - _MOST_TOLD:,} more" if wrong[_MOST_TOLD:] else ""
        reason = "; ".join(map(_told, wrong[:_MOST_TOLD])) + more
        tools = (call.name for each in wrong if (call := each.wanted or each.step))
        return Result.failed(right / (right + len(wrong)), reason, dict.fromkeys(tools))

    def _undeclared(self, trace: Trace) -> Result | None:
        """Where the settings list the tools that read, the others write."""
        tools = trace.steps_of(StepKind.TOOL)
        unknown = [s.name for s in tools if s.read_only is None and not s.ending._is_failure]
        if not unknown or self.hints.read_only:
            return None
        return Result.error(
            f"it is not known which of {listed(dict.fromkeys(unknown))} write: list the tools"
            " that do in whichlayer.toml, as writes under [traces]"
        )


def action_mismatches(trace: Trace, case: Case) -> list[Mismatch]:
    return mismatches(case.expected_actions or (), _writes(trace, case))


def _writes(trace: Trace, case: Case) -> list[Step]:
    """A tool that the case expects as an action is one, whatever else was declared of it."""
    expected = {tool_key(call.name) for call in case.expected_actions or ()}
    return [
        step
        for step in trace.steps_of(StepKind.TOOL)
        if not step.ending._is_failure
        and (tool_key(step.name) in expected or not (step.read_only or step._hands_off))
    ]


def _calls_unseen(trace: Trace) -> Result | None:
    if trace.reported:
        return Result.error(
            "an answer does not show what the agent did: give its messages or spans"
        )
    if trace.lookups or trace.has_lookups or trace._shows_calls:
        return None
    return Result.error("no tool call is traced, so its actions are unknown: add @wl.tool")


def _told(wrong: Mismatch) -> str:
    if wrong.step is None:
        assert wrong.wanted is not None
        return f"never made {spelled_call(wrong.wanted.name, wrong.wanted.arguments)}"
    if wrong.wanted is None:
        return f"made {spelled_call(wrong.step.name, wrong.step.arguments or {})}, unexpected"
    first = wrong.differences[0]
    return (
        f"gave '{wrong.step.name}' {first.path}={spelled(first.given)}, not {spelled(first.wanted)}"
    )


def spelled(value: object, most: int = 80) -> str:
    if value is ABSENT:
        return "nothing"
    if isinstance(value, str):
        return f"'{shortened(value, most)}'"
    return shortened(json.dumps(value, ensure_ascii=False, default=str), most)


def spelled_call(name: str, arguments: Mapping[str, object]) -> str:
    """With its first two arguments, which mostly say what it acts on."""
    first = list(arguments.items())[:2]
    shown = [f"{k}={spelled(v, 40)}" for k, v in first if len(first) == 1 or len(spelled(v)) <= 40]
    return f"{name}({', '.join([*shown, *(['…'] if len(shown) < len(arguments) else [])])})"
