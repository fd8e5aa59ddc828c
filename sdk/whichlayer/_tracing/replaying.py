"""What an evaluation gives the interceptor, to record a trial's calls and to replay them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from whichlayer._tracing.call import NO_RESULT, Inputs, StepCall

Function = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class Invocation:
    """A decorated function, about to be called in a trial."""

    call: StepCall
    function: Function
    inputs: Inputs
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]


@dataclass(slots=True)
class SkippedRead:
    """A call that the agent should have made, for a framework's tool to make."""

    is_of: Callable[[str], bool]
    """Whether the tool of this name is the one."""
    arguments: Mapping[str, Any]
    tool: str | None = None
    """Its name, once it is found."""
    result: object = NO_RESULT
    problem: str | None = None


class Player(Protocol):
    """The evidence of a replay. It never decides whether a call may run."""

    def wanted_reads(self) -> Sequence[SkippedRead]:
        """Those that this replay is made for. Most have none."""

    def asked(self, invocation: Invocation) -> Invocation:
        """The call, with its arguments corrected."""

    def recorded(self, invocation: Invocation, key: str | None) -> Callable[[], Any] | str:
        """What gives the recorded outcome, or why there is none."""

    def corrected(self, invocation: Invocation, give: Callable[[], Any]) -> Callable[[], Any]:
        """`give`, with its outcome corrected."""
