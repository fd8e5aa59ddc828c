"""Making a read that the agent skipped, with a framework's own tool.

A framework's tool may need the run's context or an open session, so the read is made in a replay,
at the moment when the framework has its tools on offer. That replay then has no more to do.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from whichlayer._content import OPEN, ValueWriter
from whichlayer._guard.dispatch import Arguments, Tool, dispatch
from whichlayer._tracing import (
    ReplayRefused,
    SkippedRead,
    current_trial,
    declared_for,
    unwrapped,
)


class CallableTool(NamedTuple):
    tool: Tool
    call: Callable[[Arguments], Any]
    """It passes the guard, like any call of the agent's."""


def wanted_reads() -> Sequence[SkippedRead]:
    """Those that the current trial is replayed to make."""
    trial = current_trial()
    return () if trial is None or trial.player is None else trial.player.wanted_reads()


def make_reads(tools: Iterable[CallableTool], reads: Sequence[SkippedRead]) -> None:
    for read, call in _matched(tools, reads):
        with _outcome_noted(read):
            if inspect.iscoroutine(result := call(dict(read.arguments))):
                import asyncio

                result = asyncio.run(result)
            read.result = ValueWriter(OPEN).plain(unwrapped(result))


async def make_reads_async(tools: Iterable[CallableTool], reads: Sequence[SkippedRead]) -> None:
    for read, call in _matched(tools, reads):
        with _outcome_noted(read):
            read.result = ValueWriter(OPEN).plain(unwrapped(await call(dict(read.arguments))))


def stop_once_read() -> None:
    """End the replay before a model is paid for an answer that nobody would look at."""
    trial = current_trial()
    if trial is not None and all(read.tool is not None for read in wanted_reads()):
        trial.refusal = trial.refusal or "it was replayed only to make a skipped read"
        raise ReplayRefused(trial.refusal)


def record_read(read: SkippedRead) -> None:
    """Put a read that an earlier replay made in the trace of this one."""
    dispatch(Tool(read.tool or "", role="search"), dict(read.arguments), lambda _: read.result)


def _matched(
    tools: Iterable[CallableTool], reads: Sequence[SkippedRead]
) -> Iterator[tuple[SkippedRead, Callable[[Arguments], Any]]]:
    for tool, call in tools:
        for read in reads:
            if read.tool is None and tool.role != "hand-off" and read.is_of(tool.name):
                read.tool = tool.name
                if declared_for(tool.name, tool.declared):
                    yield read, call
                else:
                    read.problem = f"'{tool.name}' is not declared to only read"


@contextmanager
def _outcome_noted(read: SkippedRead) -> Iterator[None]:
    try:
        yield
    except ReplayRefused as refusal:
        read.problem = str(refusal)
        raise
    except BaseException as error:
        read.problem = f"'{read.tool}' raised {type(error).__name__} when it was called"
        if not isinstance(error, Exception):
            raise
