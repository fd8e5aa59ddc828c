"""Entering and leaving the user's setup, sync or async."""

import asyncio
import inspect
import logging
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from typing import Any

from whichlayer._tracing import ReplayRefused, WriteBlocked
from whichlayer_evaluators._agents.runner.loop import SharedLoop
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._settings import error_line

_log = logging.getLogger("whichlayer")

Manager = AbstractContextManager[Any] | AbstractAsyncContextManager[Any]
_MANAGERS = AbstractContextManager, AbstractAsyncContextManager


class SetupFailed(InputError):
    """The user's own code raised on the way in."""


def manager_of(setup: object, name: str = "setup") -> Manager:
    """The setup itself, or what it returns when called."""
    if callable(setup) and not isinstance(setup, _MANAGERS):
        with _explained(name):
            setup = setup()
    if isinstance(setup, _MANAGERS):
        return setup
    if inspect.iscoroutine(setup):
        setup.close()
    raise InputError(
        f"the {name} gave a {type(setup).__name__}, not a context manager. Decorate it with "
        "@contextlib.contextmanager or @contextlib.asynccontextmanager, and yield a dict of "
        "arguments for the agent, or nothing."
    )


@contextmanager
def entered(
    manager: Manager, loop: SharedLoop, name: str = "setup"
) -> Iterator[Mapping[str, object]]:
    """Give the setup's values. It is left as if all went well, so that its clean-up always runs."""
    if isinstance(manager, AbstractAsyncContextManager):
        manager = _OnLoop(manager, loop)
    with _explained(name):
        values = manager.__enter__()
    try:
        if values is not None and not isinstance(values, Mapping):
            raise InputError(
                f"the {name} yielded a {type(values).__name__}. Yield a dict of arguments for the "
                'agent, such as {"db": connection}, or nothing.'
            )
        yield values or {}
    finally:
        try:
            manager.__exit__(None, None, None)
        except (Exception, SystemExit, ReplayRefused, WriteBlocked) as error:
            # The trials are made and saved, so this is no reason to withhold the report.
            _log.warning("the %s's clean-up raised %s", name, error_line(error))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit, ReplayRefused, WriteBlocked) as error:
        raise SetupFailed(f"the {name} raised {error_line(error)}") from error


class _OnLoop:
    """Holds an async context manager open in one task, as task groups and cancel scopes need."""

    def __init__(self, manager: AbstractAsyncContextManager[Any], loop: SharedLoop) -> None:
        self._manager = manager
        self._loop = loop
        self._entered: Future[object] = Future()
        self._left: Future[None] = Future()
        self._release = asyncio.Event()

    def __enter__(self) -> object:
        self._loop.start(self._hold)
        return self._entered.result()

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon(self._release.set)
        while not self._loop.lost:
            if wait([self._left], timeout=0.1).done:
                return self._left.result()
        return None

    async def _hold(self) -> None:
        try:
            async with self._manager as values:
                self._entered.set_result(values)
                await self._release.wait()
        except BaseException as error:
            (self._left if self._entered.done() else self._entered).set_exception(error)
        else:
            self._left.set_result(None)
