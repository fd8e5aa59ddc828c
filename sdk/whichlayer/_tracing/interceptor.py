"""The one place that decides whether a tool, a decorated function or a `with` block may run."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from whichlayer import _attributes as names
from whichlayer._tracing.call import Inputs, Muted, StepCall
from whichlayer._tracing.origin import HOST, ORIGIN, own_trial, started_by
from whichlayer._tracing.process_state import KNOWN_AS, ActiveRun, state, warn_once
from whichlayer._tracing.processes import inherited_runs, report
from whichlayer._tracing.replaying import Function, Invocation, Player
from whichlayer._tracing.step import NO_STUB, DeclaredStep
from whichlayer._tracing.trial import TrialTrace, open_trials

_HANDED_OFF = "The conversation was handed to a person."


class WriteBlocked(BaseException):
    """A tool that may write was called in a run that allows no writes.

    It is no `Exception`, so that an agent's retry loop does not swallow it.
    """


class ReplayRefused(BaseException):
    """A replay has no recording of a call, and may not run it."""


class BlockedInChild(WriteBlocked, Exception):
    """A `multiprocessing.Pool` passes on only an `Exception`, and hangs on any other."""


class RefusedInChild(ReplayRefused, Exception):
    pass


def intercept(
    step: DeclaredStep,
    begun: StepCall | Muted | None,
    function: Function | None,
    inputs: Inputs,
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
) -> Function | None:
    """What to call in place of the step's own code, or None to let that run.

    A `with` block has no `function`. What is decided goes on the span, and a refusal ends it.
    """
    if not state.evaluating:
        return None
    trial = own_trial()
    runs = _runs(trial)
    call = begun if isinstance(begun, StepCall) else None
    if call is not None and step.kind != "step":
        call.mark_recordings_inexact(f"it calls {step.name}, which the checks must see")
    if step.dispatch is not None and step.dispatch.passes_on:
        return None
    step = _as_declared(step, call, runs, can_be_stubbed=function is not None)
    if call is not None:
        call.step = step
    if step.kind in names.LOOKUPS and runs and not state.runs:
        report("called", step.name)
    invocation = call and function and Invocation(call, function, inputs, args, kwargs)
    try:
        if trial is not None and trial.player is not None and invocation:
            return _played(trial, trial.player, invocation)
        if trial is not None and invocation:
            _start_recorder(trial, invocation)
        if not _in_replay(trial, runs):
            return _in_run(step, call, trial, runs)
        if step.kind not in names.LOOKUPS:
            return None
        why = "it is a `with` block" if function is None else "it was called outside every trial"
        return _unrecorded(step, call, trial, why)
    except (WriteBlocked, ReplayRefused) as refusal:
        if begun is not None:
            begun.end(error=refusal)
        raise


def is_guarded() -> bool:
    """Whether a call made here and now may be working for an evaluation."""
    return state.evaluating and (_is_replay_process() or bool(_runs(own_trial())))


def declared_for(tool: str, declared: bool | None) -> bool | None:
    """Whether the tool only reads, by what it `declared` and the settings of the runs."""
    for run in _runs(own_trial()):
        declared = run.declared.only_reads(tool, declared)
    return declared


def refuse_unguardable(*tools: str) -> None:
    """Stop the run, unless these tools that no hook can keep from running may run."""
    runs = _runs(own_trial())
    unsafe = [tool for tool in tools if not declared_for(tool, None)]
    if not unsafe or all(run.allow_writes for run in runs):
        return
    for run in runs:
        run.unguardable_tools.update(unsafe)
    _block(own_trial(), f"{unsafe[0]} cannot be guarded, and is not declared to only read.")


def _runs(trial: TrialTrace | None) -> tuple[ActiveRun, ...]:
    """A thread or process with no trial could be working for any run in progress."""
    if trial is not None and not trial.finished:
        return (trial.run,)
    runs = (state.runs or inherited_runs()) if trial is None else (trial.run,)
    origin = started_by()
    return runs if origin is None or origin in runs else (*runs, origin)


def _is_replay_process() -> bool:
    return state.child_of_replay and ORIGIN.get() != HOST


def _as_declared(
    step: DeclaredStep, call: StepCall | None, runs: tuple[ActiveRun, ...], *, can_be_stubbed: bool
) -> DeclaredStep:
    """The tool as it and the runs' settings declare it together, under each of its names."""
    if step.kind != "tool":
        return step
    known_as = [step.name]
    own, alias = KNOWN_AS.get()
    if own is step and alias != step.name:
        known_as.append(alias)
        if call is not None:
            call.attributes[names.KNOWN_AS] = alias
    reads, stub = step.read_only, step.stub
    for run in runs:
        for name in known_as:
            reads = run.declared.only_reads(name, reads)
            stub = run.declared.stub(name, stub)
            if stub is NO_STUB and run.declared.hands_off(name):
                stub = _HANDED_OFF
    if reads is step.read_only and stub is step.stub:
        return step
    if call is not None and len(known_as) > 1 and reads is not None:
        call.attributes[names.READ_ONLY] = reads
    return replace(step, read_only=reads, stub=stub if can_be_stubbed else NO_STUB)


def _in_replay(trial: TrialTrace | None, runs: tuple[ActiveRun, ...]) -> bool:
    if _is_replay_process() or any(run.replays for run in runs):
        return True
    # A worker thread may still carry the trial that started it, and serve later ones.
    if trial is not None and not trial.finished:
        return False
    return any(run.replays for run in state.runs)


def _in_run(
    step: DeclaredStep, call: StepCall | None, trial: TrialTrace | None, runs: tuple[ActiveRun, ...]
) -> Function | None:
    if step.kind != "tool" or step.read_only:
        return None
    if trial is not None and trial.finished and not trial.was_stopped:
        # It comes after the reply, so no check will see it.
        trial.run.strays += 1
    if step.read_only is None:
        for run in runs:
            run.undeclared_tools.add(step.name)
        if runs and not state.runs:
            report("undeclared", step.name)
    if all(run.allow_writes for run in runs):
        return None
    if not (state.runs or state.parent_folder):
        warn_once(
            f"{step.name} did not run: it was called after an evaluation, by work that one of its"
            " trials started. Start a worker that the program also needs before the evaluation"
        )
    if step.read_only is None:
        _block(trial, f"{step.name} is not declared to read or to write, so it did not run.")
    if step.stub is NO_STUB:
        _block(
            trial,
            f"{step.name} is declared to write, so it did not run. "
            "Give it a stub under [stubs] in the settings, or pass --allow-writes.",
        )
    return _stub(step, call)


def _block(trial: TrialTrace | None, reason: str) -> NoReturn:
    if state.parent_folder and not state.runs:
        report("blocked", reason)
        raise BlockedInChild(reason)
    blocked = WriteBlocked(reason)
    if trial is not None and trial.blocked is None:
        trial.blocked = blocked
    raise blocked


def _played(trial: TrialTrace, player: Player, invocation: Invocation) -> Function:
    invocation = player.asked(invocation)
    call, step = invocation.call, invocation.call.step
    give: Callable[[], Any] = partial(invocation.function, *invocation.args, **invocation.kwargs)
    if step.kind in names.LOOKUPS:
        _start_recorder(trial, invocation)
        recorded = player.recorded(invocation, call.recorder.key if call.recorder else None)
        if not isinstance(recorded, str):
            call.attributes[names.REPLAYED] = names.SERVED
            give = recorded
        elif (stub := _unrecorded(step, call, trial, recorded)) is not None:
            return lambda *_, **__: stub(*invocation.args, **invocation.kwargs)
    corrected = player.corrected(invocation, give)
    return lambda *_, **__: corrected()


def _unrecorded(
    step: DeclaredStep, call: StepCall | None, trial: TrialTrace | None, why: str
) -> Function | None:
    """In a replay, only a retriever or a read-only tool gets None."""
    problem = f"{step.name} has no exact recording ({why})"
    if call is not None:
        call.attributes[names.REPLAYED] = names.WITHHELD
    if step.kind == "tool" and step.read_only is not True:
        if step.stub is not NO_STUB:
            return _stub(step, call)
        remedy = "Give it a stub under [stubs]"
        if step.read_only is None:
            remedy = f"{remedy}, or if it only reads, list it as read_only under [traces]"
        _refuse(trial, f"{problem}, and a replay runs no tool that may write. {remedy}.")
    runs = [each.run for each in _concerned(trial)] if state.runs else _runs(trial)
    if any(run.strict for run in runs):
        _refuse(trial, f"{problem}, and --strict forbids live calls.")
    if call is not None:
        call.attributes[names.REPLAYED] = names.LIVE
    return None


def _concerned(trial: TrialTrace | None) -> list[TrialTrace]:
    """The replayed trials that a call may be for. A stray one could be for any that is open."""
    if trial is not None and trial.run.replays:
        return [trial]
    return [each for each in open_trials.copy().values() if each.run.replays]


def _refuse(trial: TrialTrace | None, reason: str) -> NoReturn:
    if state.parent_folder and not state.runs:
        report("refused", reason)
        raise RefusedInChild(reason)
    for each in _concerned(trial):
        each.refusal = each.refusal or reason
    raise ReplayRefused(reason)


def _stub(step: DeclaredStep, call: StepCall | None) -> Function:
    if call is not None:
        call.attributes[names.STUBBED] = True
    stub = step.stub
    if callable(stub):
        return stub  # type: ignore[no-any-return]
    # One trial's changes to the value must not reach the next.
    return lambda *_, **__: deepcopy(stub) if isinstance(stub, dict | list | set) else stub


def _start_recorder(trial: TrialTrace, invocation: Invocation) -> None:
    if trial.make_recorder is not None and invocation.call.step.kind in names.LOOKUPS:
        invocation.call.recorder = trial.make_recorder(invocation)
