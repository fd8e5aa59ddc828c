"""Making trials, a few at a time, so that none can spoil another or the run."""

import logging
import os
from asyncio import AbstractEventLoop
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Self

from pydantic import JsonValue

from whichlayer._runtime import Capture, Player, state
from whichlayer_collector._dialects import NO_HINTS, Hints
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._checks import is_same_tool
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._runner._arguments import Arguments, history_of
from whichlayer_evaluators._runner._calling import Returned, call_agent
from whichlayer_evaluators._runner._interruption import deferred_interrupt
from whichlayer_evaluators._runner._loop import SharedLoop
from whichlayer_evaluators._runner._main_thread import MainThread
from whichlayer_evaluators._runner._setup import entered, manager_of
from whichlayer_evaluators._runner._trial import Attempt, Trial
from whichlayer_evaluators._runner._watchdog import Watchdog
from whichlayer_evaluators._runner._workers import Workers
from whichlayer_evaluators._tapes import Tape
from whichlayer_evaluators._wording import counted, listed

_log = logging.getLogger("whichlayer")


class Runner:
    """A context manager, which holds the setup open and captures spans.

    A plain function runs in worker threads, or at concurrency 1 in the main thread. Whatever
    needs an event loop runs on one that all trials share: `loop`, which must be running in
    another thread, or else the runner's own.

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
        loop: AbstractEventLoop | None = None,
        hints: Hints = NO_HINTS,
        player: Callable[[Case, int], Player] | None = None,
        strict: bool = False,
    ) -> None:
        self._player = player
        self._hints = hints
        self._arguments = Arguments(agent, values)
        self._concurrency = concurrency
        self._timeout = timeout
        self._setup = setup
        self._allow_writes = allow_writes and player is None
        self._from_setup: Mapping[str, object] | None = {} if setup is None else None
        self._renews_setup = False
        self._capture = Capture(allow_writes=allow_writes, replays=bool(player), strict=strict)
        self._strays_of_setup = 0
        self._workers = Workers()
        self._main = MainThread()
        self._loop = SharedLoop(self._workers, loop)
        self._running: set[Trial] = set()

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
            self._arguments.check(case, self._from_setup)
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
            if not any(is_same_tool(name, tool) for tool in declared):
                _log.warning(
                    "warning: forbidden_tools names %s, and the declared tools are %s",
                    listed([name]),
                    listed(declared, most=12),
                )

    def attempts(self, work: Iterable[tuple[Case, int]]) -> Generator[Attempt, None, None]:
        """Yield each trial as it ends. A new one starts only when the caller comes back.

        After Ctrl-C, those that had ended are still yielded before KeyboardInterrupt is raised.
        """
        ended: SimpleQueue[Trial | None] = SimpleQueue()
        remaining = iter(work)
        again: list[tuple[Case, int]] = []
        interrupted = False

        def defer() -> bool:
            nonlocal interrupted
            interrupted = True
            ended.put(None)
            return not self._main.is_calling

        try:
            with deferred_interrupt(defer):
                while True:
                    while not interrupted and len(self._running) < self._concurrency:
                        if not (item := again.pop() if again else next(remaining, None)):
                            break
                        self._start(*item, ended.put)
                    if not self._running or (trial := _next_of(ended)) is None:
                        return
                    self._running.remove(trial)
                    if trial.discarded:
                        again.append((trial.case, trial.number))
                    else:
                        yield trial.attempt(self._hints)
        finally:
            self._abandon()

    def _enter_setup(self, stack: ExitStack) -> None:
        manager = manager_of(self._setup)
        self._from_setup = stack.enter_context(entered(manager, self._loop))
        is_async = isinstance(manager, AbstractAsyncContextManager)
        self._renews_setup = is_async and manager is not self._setup

    def _start(self, case: Case, number: int, on_end: Callable[[Trial], None]) -> None:
        if self._loop.lost:
            self._replace_loop()
        from_setup = self._from_setup or {}
        self._arguments.check(case, from_setup)
        call = self._arguments.call(case, from_setup)
        tags = {"case": case.id, "trial": str(number)}
        player = self._player(case, number) if self._player else None
        recorder = partial(Tape, from_setup=from_setup.values())
        recording = self._capture.trial(case.question, history_of(case), tags, recorder, player)
        trial = Trial(case, number, call, recording, on_end, player)
        self._running.add(trial)
        self._watchdog.watch(trial)
        if self._concurrency == 1 and self._main.is_usable():
            self._settle(trial, self._main.call(trial))
        else:
            self._workers.run(partial(self._call_in_worker, trial), trial)

    def _call_in_worker(self, trial: Trial) -> None:
        try:
            returned = trial.context.run(call_agent, trial)
        except BaseException as error:
            self._settle(trial, error)
        else:
            self._settle(trial, returned)

    def _settle(self, trial: Trial, outcome: Returned | BaseException) -> None:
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
            self._running.pop().cut("the run was stopped")


def _next_of(ended: SimpleQueue[Trial | None]) -> Trial | None:
    """Wakes now and then: a Ctrl-C that lands on another thread is handled only when we run."""
    while True:
        with suppress(Empty):
            return ended.get(timeout=0.2)
