"""Calling an agent of any kind, and following what it returns to the end."""

import asyncio
import inspect
from collections.abc import AsyncIterable, Iterator
from dataclasses import dataclass
from itertools import islice

from whichlayer_evaluators._agents.runner.agent_call import AgentCall

# An endless stream would fill the memory long before its time was up.
_MOST_ITEMS = 1_000_000


@dataclass(frozen=True, slots=True)
class Returned:
    value: object
    streamed: bool = False

    @property
    def needs_loop(self) -> bool:
        return inspect.isawaitable(self.value) or isinstance(self.value, AsyncIterable)


def call_agent(trial: AgentCall) -> Returned:
    """All that can be done without an event loop. Run it in the trial's context."""
    value = trial.call()
    if isinstance(value, Iterator) and not Returned(value).needs_loop:
        return _drained(value)
    return Returned(value)


async def await_agent(trial: AgentCall, value: object) -> None:
    """Follow an awaitable or an async stream, and end the trial."""
    try:
        while inspect.isawaitable(value):
            value = await value
        if isinstance(value, AsyncIterable):
            items = []
            async for item in value:
                items.append(item)
                if len(items) > _MOST_ITEMS:
                    break
            returned = _streamed(items)
        elif isinstance(value, Iterator):
            returned = await asyncio.to_thread(_drained, value)
        else:
            returned = Returned(value)
    # SystemExit too: out of a task, it would stop the loop that other trials are using.
    except BaseException as error:
        trial.failed(error)
    else:
        trial.returned(returned.value, streamed=returned.streamed)


def _drained(stream: Iterator[object]) -> Returned:
    return _streamed(list(islice(stream, _MOST_ITEMS + 1)))


def _streamed(items: list[object]) -> Returned:
    if len(items) > _MOST_ITEMS:
        raise ValueError(f"the agent's stream went on past {_MOST_ITEMS:,} items")
    return Returned(items, streamed=True)
