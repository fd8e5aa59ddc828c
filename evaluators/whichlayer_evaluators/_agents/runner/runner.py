"""Making trials, a few at a time, so that none can spoil another or the run."""

import logging
import os
import shlex
from asyncio import AbstractEventLoop
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Self

from pydantic import JsonValue

from whichlayer._guard import guard
from whichlayer._runtime import Capture, Recording, mute
from whichlayer._tracing import state
from whichlayer_collector import Trace
from whichlayer_collector._dialects import NO_HINTS, Hints
from whichlayer_evaluators._agents.recordings import Tape
from whichlayer_evaluators._agents.runner.agent_call import AgentCall
from whichlayer_evaluators._agents.runner.arguments import Arguments
from whichlayer_evaluators._agents.runner.calling import Returned, call_agent
from whichlayer_evaluators._agents.runner.conversation import Attempt, Conversation, Replaying
from whichlayer_evaluators._agents.runner.interruption import deferred_interrupt
from whichlayer_evaluators._agents.runner.loop import SharedLoop
from whichlayer_evaluators._agents.runner.main_thread import MainThread
from whichlayer_evaluators._agents.runner.setup import SetupFailed, entered, manager_of
from whichlayer_evaluators._agents.runner.undeclared import undeclared_error, unguardable_error
from whichlayer_evaluators._agents.runner.unguarded import (
    UnguardedError,
    about_unsafe,
    unsafe_tools,
)
from whichlayer_evaluators._agents.runner.watchdog import Watchdog
from whichlayer_evaluators._agents.runner.workers import AgentThreads
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._model import Case, InputError, counted, is_conversation, listed
from whichlayer_evaluators._scoring.checks import fits
from whichlayer_evaluators._settings import Settings, run_masker

_log = logging.getLogger("whichlayer")

_Call = Callable[[AgentCall], Returned | BaseException]


class Runner:
    """A context manager, which holds the setup open and captures spans.

    A plain function runs in worker threads, or at concurrency 1 in the main thread. Whatever
    needs an event loop runs on one that all trials share: `loop`, which must be running in
    another thread, or else the runner's own.

    The turns of one trial, and its `trial_setup`, share a thread. `timeout` is for each turn.

    With `player`, which gives each trial its recordings, the trials are replays.
    """

    def __init__(
        self,
        agent: Callable[..., object],
        *,
        concurrency: int,
        timeout: float,
        values: Mapping[str, JsonValue],
        setup: object | None,
        allow_writes: bool,
        users: Users | None = None,
        trial_setup: object | None = None,
        loop: AbstractEventLoop | None = None,
        hints: Hints = NO_HINTS,
        player: Callable[[Case, int], Replaying] | None = None,
        strict: bool = False,
    ) -> None:
        if trial_setup is not None and not callable(trial_setup):
            raise InputError(
                "trial_setup is entered for each trial, so it must name a function that gives a"
                " context manager. Decorate one with @contextlib.contextmanager."
            )
        self._player, self._strict = player, strict
        self._users = users or Users(Settings())
        self._trial_setup = trial_setup
        self._main_is_busy = False
        self._hints = hints
        self._arguments = Arguments(agent, values)
        self._values = values
        self._concurrency = concurrency
        self._timeout = timeout
        self._setup = setup
        self._allow_writes = allow_writes and player is None
        self._from_setup: Mapping[str, object] | None = {} if setup is None else None
        self._renews_setup = False
        self._capture = Capture(
            allow_writes=allow_writes, replays=bool(player), strict=strict, declared=hints
        )
        self._strays_of_setup = 0
        self.missing_packages: tuple[str, ...] = ()
        """The requirements that would trace the libraries which the agent used."""
        self._workers = AgentThreads()
        self._main = MainThread()
        self._loop = SharedLoop(self._workers, loop)
        self._running: set[Conversation] = set()

    @property
    def strays(self) -> int:
        return self._capture.strays - self._strays_of_setup

    @property
    def undeclared_tools(self) -> set[str]:
        return self._capture.undeclared_tools

    def __enter__(self) -> Self:
        if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
            raise InputError(
                "OTEL_SDK_DISABLED is true, so no spans would be recorded and nothing could be "
                "scored. Unset it for this run."
            )
        with ExitStack() as stack:
            stack.enter_context(guard.ready())
            stack.callback(self._workers.close)
            stack.callback(self._loop.close)
            self._watchdog = Watchdog(
                self._timeout, self._workers, self._main, self._loop, not self._allow_writes
            )
            stack.callback(self._watchdog.close)
            # Before the capture, the setup may write. In a replay nothing may.
            if self._player is not None:
                stack.enter_context(self._capture)
            if self._setup is not None:
                self._enter_setup(stack)
            if self._player is None:
                stack.enter_context(self._capture)
            self._strays_of_setup = self._capture.strays
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._abandon()
        self._stack.close()

    def check(self, cases: Iterable[Case]) -> None:
        """Refuse cases that the agent cannot be called on. Warn of what it will not be given."""
        unused: dict[str, int] = {}
        forbidden: set[str] = set()
        for case in cases:
            forbidden.update(call.name for call in case.forbidden_tools)
            self._arguments.check(case, None if self._trial_setup else self._from_setup)
            for name in self._arguments.unused(case):
                unused[name] = unused.get(name, 0) + 1
        for name, count in unused.items():
            _log.warning(
                "warning: the agent has no parameter %s, so it will not get that from %s",
                listed([name]),
                counted(count, "case"),
            )
        declared = sorted(state.lookup_names)
        for name in sorted(forbidden) if declared else ():
            if not any(fits(tool, name) for tool in declared):
                _log.warning(
                    "warning: forbidden_tools names %s, and the declared tools are %s",
                    listed([name]),
                    listed(declared, most=12),
                )

    def attempts(self, work: Iterable[tuple[Case, int]]) -> Generator[Attempt, None, None]:
        """Yield each trial as it ends. A new one starts only when the caller comes back.

        After Ctrl-C, those that had ended are still yielded before KeyboardInterrupt is raised.
        """
        ended: SimpleQueue[Conversation | None] = SimpleQueue()
        remaining = iter(work)
        again: list[tuple[Case, int]] = []
        interrupted = False

        def defer() -> bool:
            nonlocal interrupted
            interrupted = True
            ended.put(None)
            return not self._main_is_busy

        try:
            with deferred_interrupt(defer):
                while True:
                    while not interrupted and len(self._running) < self._concurrency:
                        if not (item := again.pop() if again else next(remaining, None)):
                            break
                        self._require_guarded()
                        self._start(*item, ended.put)
                    if not (self._running or interrupted or self._player):
                        self._capture.await_late_work()
                    if not self._running or (trial := _next_of(ended)) is None:
                        return
                    self._running.remove(trial)
                    if trial.discarded:
                        again.append((trial.case, trial.number))
                    else:
                        given = self._values, trial.case.inputs, self._from_setup or {}
                        attempt = trial.attempt(run_masker(*given))
                        self._require_guarded(attempt.turns)
                        self._warn_of_missing_packages()
                        yield attempt
        finally:
            self._abandon()

    def _require_guarded(self, turns: Iterable[Trace] = ()) -> None:
        """Stop the run at the first sign of a tool that is undeclared or cannot be guarded."""
        if self._allow_writes:
            return
        if modules := self._capture.unhooked:
            raise UnguardedError(
                f"this version of {listed(sorted(modules))} calls its tools in a way that"
                " whichlayer does not know, so they could write. Upgrade both, or pass"
                " --allow-writes against a sandbox."
            )
        if ran := {tool for turn in turns for tool in unsafe_tools(turn, self._hints)}:
            raise UnguardedError(f"the run was stopped: the agent called {about_unsafe(ran)}")
        if offered := self._capture.unguardable_tools:
            raise unguardable_error(offered, self._hints)
        if self._player is None and (called := self._capture.undeclared_tools):
            raise undeclared_error(called, self._hints)

    def _warn_of_missing_packages(self) -> None:
        """At once, so that the user can stop a run whose model calls go unseen."""
        missing = tuple(sorted(self._capture.missing_packages))
        if missing != self.missing_packages and self._player is None:
            _log.warning(
                "warning: some of the agent's steps are not recorded. To record them: %s",
                shlex.join(["pip", "install", *missing]),
            )
        self.missing_packages = missing

    def _enter_setup(self, stack: ExitStack) -> None:
        manager = manager_of(self._setup)
        self._from_setup = stack.enter_context(entered(manager, self._loop))
        is_async = isinstance(manager, AbstractAsyncContextManager)
        self._renews_setup = is_async and manager is not self._setup

    def _start(self, case: Case, number: int, on_end: Callable[[Conversation], None]) -> None:
        if self._loop.lost:
            self._replace_loop()
        if player := self._player(case, number) if self._player else None:
            user = self._users.of(case, player.trial, player.said, strict=self._strict)
        else:
            user = self._users.of(case, number)
        trial = Conversation(case, number, user, player, self._hints, on_end)
        self._running.add(trial)
        if user.cut_short is not None:
            trial.end()
        elif self._concurrency == 1 and self._main.is_usable():
            self._main_is_busy = True
            try:
                copy_context().run(self._converse, trial, self._main.call)
            finally:
                self._main_is_busy = False
        else:
            self._workers.run(partial(copy_context().run, self._converse, trial, _call_here), trial)

    def _converse(self, trial: Conversation, call: _Call) -> None:
        """Make the turns. A lone call needs no thread to wait for it, and ends the trial itself."""
        is_lone = self._trial_setup is None and not is_conversation(trial.case)
        try:
            with ExitStack() as stack:
                values = {**(self._from_setup or {}), **self._enter_trial_setup(stack)}
                self._arguments.check(trial.case, values)
                first = self._turn(trial, values, call, None, is_lone)
                while not is_lone and trial.goes_on(self._require_guarded):
                    self._turn(trial, values, call, first, is_lone)
        except SetupFailed as failure:
            trial.user.cut_short = str(failure)
        except Exception as fault:
            trial.fault = fault
        else:
            if is_lone:
                return
        trial.end()

    def _enter_trial_setup(self, stack: ExitStack) -> Mapping[str, object]:
        if self._trial_setup is None:
            return {}
        mute()
        manager = manager_of(self._trial_setup, "trial_setup")
        return stack.enter_context(entered(manager, self._loop, "trial_setup"))

    def _turn(
        self,
        trial: Conversation,
        values: Mapping[str, object],
        call: _Call,
        first: Recording | None,
        is_lone: bool,
    ) -> Recording:
        case, user, player = trial.case, trial.user, trial.player
        tags = {"case": case.id, "trial": str(trial.number)}
        if is_conversation(case):
            tags["session"] = user.conversation_id
        if player is not None:
            player.begin_turn(len(user.said))
        recorder = partial(Tape, from_setup=values.values())
        history = user.history if first is None else ()
        recording = self._capture.trial(user.said[-1], history, tags, recorder, player, first)
        labels = (case, *case.follow_ups[len(user.said) - 2 :][:1])
        recording.keeps_fields = any(each.expected_fields for each in labels)
        if any(each.expected_actions is not None for each in labels):
            recording.expect_lookups()

        def ask() -> object:
            if player is not None and self._arguments.takes_history:
                user.history += player.briefing(values)
            given = user.said[-1], user.history, user.conversation_id
            return self._arguments.call(case, values, *given)()

        turn = AgentCall(ask, recording, (lambda _: trial.end()) if is_lone else trial.turn_ended)
        trial.begin(turn)
        self._watchdog.watch(turn)
        if not turn.ended:
            trial.calling = turn
            outcome = call(turn)
            trial.calling = None
            self._settle(turn, outcome)
        return recording

    def _settle(self, trial: AgentCall, outcome: Returned | BaseException) -> None:
        if isinstance(outcome, BaseException):
            trial.failed(outcome)
        elif outcome.needs_loop:
            self._loop.follow(trial, outcome.value)
        else:
            trial.returned(outcome.value, streamed=outcome.streamed)

    def _replace_loop(self) -> None:
        """What an async setup made belongs to the lost loop, so the setup is entered again."""
        lost, self._loop = self._loop, SharedLoop(self._workers, None)
        self._watchdog.replace_loop(self._loop)
        lost.close()
        self._stack.callback(self._loop.close)
        if self._renews_setup:
            self._enter_setup(self._stack)

    def _abandon(self) -> None:
        while self._running:
            self._running.pop().abandon()


def _call_here(turn: AgentCall) -> Returned | BaseException:
    try:
        return turn.context.run(call_agent, turn)
    except BaseException as error:
        return error


def _next_of(ended: SimpleQueue[Conversation | None]) -> Conversation | None:
    """Wakes now and then: a Ctrl-C that lands on another thread is handled only when we run."""
    while True:
        with suppress(Empty):
            return ended.get(timeout=0.2)
