"""A trial's expected actions, each beside the call that was made for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._model import Case, Status, ToolCall, Trial
from whichlayer_evaluators._scoring.checks import (
    ArgumentDifference,
    Mismatch,
    action_mismatches,
    is_call,
    is_same_tool,
    mismatch,
)
from whichlayer_evaluators._scoring.conversations import as_graded, labelled_turns
from whichlayer_evaluators._scoring.origins import Origins, ValueOrigin

MOST_ACTIONS = 20
_MOST_DIFFERENCES = 12

_State = Literal["wrong arguments", "refused", "never made", "not expected", "as expected"]


@dataclass(frozen=True, slots=True)
class WrongValue:
    difference: ArgumentDifference
    came_from: ValueOrigin | None
    right_one_in: ValueOrigin | None
    """Where the model could have found the expected value."""


@dataclass(frozen=True, slots=True)
class ComparedAction:
    state: _State
    wanted: ToolCall | None
    step: Step | None
    wrong_values: tuple[WrongValue, ...] = ()
    more_wrong_values: int = 0
    agreeing: tuple[str, ...] = ()
    """The names of the expected arguments that the call has right."""
    expected_in: int | None = None
    """The turn, where the label is a follow-up's own."""

    @property
    def tool(self) -> str:
        return next(call.name for call in (self.step, self.wanted) if call)


def compared_actions(trace: Trace, case: Case, trial: Trial) -> tuple[list[ComparedAction], int]:
    """The first few, from the one at fault to those that are right, and how many more there are.

    There are none where the check `actions` could not tell what was done.
    """
    result = trial.checks.get("actions")
    if result is None or result.status not in (Status.PASS, Status.FAIL):
        return [], 0
    trace = as_graded(trace, case)
    parts: list[tuple[int | None, Trace, Case]] = [(None, trace, case)]
    parts += [(n, trace.turns[n - 1], own) for n, own in labelled_turns(trace, case)[0].items()]
    pairs = [
        (pair, number)
        for number, part, labels in parts
        if labels.expected_actions is not None
        for pair in _pairs(part, labels, trial)
    ]
    pairs.sort(key=lambda each: (not _is_at_fault(each[0].step, trial), _is_right(each[0])))
    shown = [replace(_compared(pair, trace), expected_in=n) for pair, n in pairs[:MOST_ACTIONS]]
    return shown, len(pairs) - len(shown)


def _pairs(trace: Trace, case: Case, trial: Trial) -> Iterator[Mismatch]:
    wrong, calls = action_mismatches(trace, case), trace.steps_of(StepKind.TOOL)
    refused = [step for step in reversed(calls) if step.ending._is_failure]
    refused.sort(key=lambda step: not _is_at_fault(step, trial))
    for each in wrong:
        tried = _attempt(each.wanted, refused) if each.wanted and not each.step else None
        yield mismatch(each.wanted, tried) if each.wanted and tried else each
    taken = {id(call) for each in wrong for call in (each.wanted, each.step)}
    left = [step for step in calls if not step.ending._is_failure and id(step) not in taken]
    met = [call for call in case.expected_actions or () if id(call) not in taken]
    # A label that names fewer arguments fits more calls, and so chooses later.
    for call in sorted(met, key=lambda call: -len(call.arguments)):
        fitting = (at for at, step in enumerate(left) if is_call(call, step))
        if (at := next(fitting, None)) is not None:
            yield Mismatch(call, left.pop(at))
        else:
            yield Mismatch(call, next(step for step in calls if is_call(call, step)))


def _attempt(wanted: ToolCall, refused: list[Step]) -> Step | None:
    """Takes from `refused` the call that was meant as this one, if there is any."""
    own = [at for at, step in enumerate(refused) if is_same_tool(step.name, wanted.name)]
    exact = (at for at in own if is_call(wanted, refused[at]))
    return refused.pop(next(exact, own[0])) if own else None


def _compared(pair: Mismatch, trace: Trace) -> ComparedAction:
    wanted, step = pair.wanted, pair.step
    if wanted is None or step is None:
        return ComparedAction("never made" if wanted else "not expected", wanted, step)
    state: _State = "wrong arguments" if pair.differences else "as expected"
    differing = {each.argument for each in pair.differences}
    return ComparedAction(
        "refused" if step.ending._is_failure else state,
        wanted,
        step,
        tuple(_traced(pair.differences[:_MOST_DIFFERENCES], Origins(trace, step))),
        len(pair.differences[_MOST_DIFFERENCES:]),
        tuple(name for name in wanted.arguments if name not in differing),
    )


def _traced(differences: Sequence[ArgumentDifference], origins: Origins) -> Iterator[WrongValue]:
    for each in differences:
        right = origins.of(each.wanted, each.path)
        yield WrongValue(
            each,
            origins.of(each.given, each.path, each.wanted),
            right if right and right.source != "nowhere" else None,
        )


def _is_at_fault(step: Step | None, trial: Trial) -> bool:
    return step is not None and (step.turn, step.span_id) == (trial.turn or 1, trial.step)


def _is_right(pair: Mismatch) -> bool:
    made = pair.step is not None and not pair.step.ending._is_failure
    return made and pair.wanted is not None and not pair.differences
