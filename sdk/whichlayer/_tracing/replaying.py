"""What an evaluation gives the interceptor, to record a trial's calls and to replay them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from whichlayer._tracing.call import Call, Inputs

Function = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class Invocation:
    """A decorated function, about to be called in a trial."""

    call: Call
    function: Function
    inputs: Inputs
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]


class Tape(Protocol):
    """Takes down what one call gives, before the agent can change it. No method raises."""

    @property
    def key(self) -> str | None:
        """Equal for calls that ask the same. None where that cannot be told."""

    def deferred(self, result: object) -> None:
        """The call returned this coroutine or stream, whose outcome follows."""

    def add(self, item: object) -> None: ...

    def spoil(self, why: str) -> None:
        """Serving the result would not do all that the call did."""

    def written(self, result: object, error: object, streamed: bool) -> str: ...


class Player(Protocol):
    """The evidence of a replay. It never decides whether a call may run."""

    def asked(self, invocation: Invocation) -> Invocation:
        """The call, with its arguments corrected."""

    def recorded(self, invocation: Invocation, key: str | None) -> Callable[[], Any] | str:
        """What gives the recorded outcome, or why there is none."""

    def corrected(self, invocation: Invocation, give: Callable[[], Any]) -> Callable[[], Any]:
        """`give`, with its outcome corrected."""
