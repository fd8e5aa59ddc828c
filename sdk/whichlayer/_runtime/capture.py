"""The recording of a whole evaluation."""

import atexit
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

from opentelemetry.context import attach, get_current

from whichlayer import _attributes as names
from whichlayer._guard import guard, hook_frameworks, note_threads, unhooked, wait_for_late_work
from whichlayer._instrumentation import instrumentation
from whichlayer._providers import (
    record_trials_whatever_the_sampler,
    trial_provider,
    watch_global_provider,
)
from whichlayer._runtime.recording import Recording
from whichlayer._tracing import (
    FOLDER_VARIABLE,
    REPLAY_VARIABLE,
    ActiveRun,
    CallRecorder,
    Invocation,
    Muted,
    Player,
    ToolRules,
    TrialTrace,
    open_trials,
    state,
)

_SECONDS_FOR_LATE_WORK = 1

_lock = threading.Lock()


def replay_until_exit() -> None:
    """Keep a replay's rule from now on, for the agent's imports and its exit handlers too."""
    with _lock:
        state.evaluating = state.child_of_replay = True
        os.environ[REPLAY_VARIABLE] = "1"
    hook_frameworks()


def _guard_exit_handlers(run: ActiveRun) -> None:
    """The agent may have left writes for the end of a process that did nothing but evaluate."""
    state.guarded_threads[threading.current_thread()] = run
    hook_frameworks()


def mute() -> None:
    """Record no step in this context outside a trial, and count none as a stray."""
    attach(Muted(get_current()).context)


class Capture:
    """While it is open, only tools declared to read run, in every thread and child process.

    `allow_writes` lets all run, except with `replays`. The libraries that trials use are traced.
    """

    def __init__(
        self,
        *,
        allow_writes: bool = False,
        replays: bool = False,
        strict: bool = False,
        declared: ToolRules | None = None,
    ) -> None:
        self._run = ActiveRun(
            allow_writes and not replays, replays, strict, declared or ToolRules()
        )
        self._provider = trial_provider()
        self._tracer = self._provider.get_tracer(names.SCOPE)

    @property
    def strays(self) -> int:
        """Our steps that ran outside every trial, and the writes that came after a reply."""
        return self._run.strays

    @property
    def undeclared_tools(self) -> set[str]:
        """The tools that were called, and that nothing declares."""
        return self._run.undeclared_tools.copy()

    @property
    def unguardable_tools(self) -> set[str]:
        """The tools that a model was about to be offered, and that no hook could have stopped."""
        return self._run.unguardable_tools.copy()

    @property
    def missing_packages(self) -> set[str]:
        """The requirements that would trace the libraries which the trials used."""
        return self._run.missing_packages.copy()

    @property
    def unhooked(self) -> set[str]:
        """The frameworks' modules whose tools are not guarded, since their version is unknown."""
        return unhooked.copy()

    def __enter__(self) -> "Capture":
        watch_global_provider()
        record_trials_whatever_the_sampler()
        self._threads_before = set(threading.enumerate())
        self._ready = ExitStack()
        self._ready.enter_context(guard.ready())
        self._ready.enter_context(instrumentation.in_evaluation())
        self._run.folder = os.environ.get(FOLDER_VARIABLE)
        guard.collect()
        with _lock:
            state.evaluating = True
            state.runs = (*state.runs, self._run)
            if self._run.replays:
                os.environ[REPLAY_VARIABLE] = "1"
            guard.publish()
        return self

    def __exit__(self, *error: object) -> None:
        run = self._run
        guard.collect()
        unfinished = any(trial.run is run for trial in open_trials.copy().values())
        born = set(threading.enumerate()) - self._threads_before
        if guard.ends_process and not run.allow_writes:
            state.guarded_threads.update(dict.fromkeys(born, run))
            # The last to be registered runs first.
            atexit.register(_guard_exit_handlers, run)
        if (run.cut_off or unfinished or guard.ends_process) and not run.allow_writes:
            note_threads(born)
        with _lock:
            state.runs = tuple(other for other in state.runs if other is not run)
            if not (state.child_of_replay or any(other.replays for other in state.runs)):
                os.environ.pop(REPLAY_VARIABLE, None)
            guard.publish()
        self._ready.close()

    def await_late_work(self) -> None:
        """So that a write just after the last reply is a stray, as one after any other is."""
        wait_for_late_work(self._run, _SECONDS_FOR_LATE_WORK)
        guard.collect()

    def trial(
        self,
        question: str,
        history: Sequence[Mapping[str, object]],
        tags: Mapping[str, str],
        recorder: Callable[[Invocation], CallRecorder] | None = None,
        player: Player | None = None,
        after: Recording | None = None,
    ) -> Recording:
        guard.collect()
        trial = TrialTrace(self._run, self._provider, self._tracer)
        trial.make_recorder, trial.player = recorder, player
        return Recording(trial, question, history, tags, after)
