"""Making stored trials again, each with its own correction."""

from asyncio import AbstractEventLoop
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from pydantic import JsonValue

from whichlayer_collector import Trace
from whichlayer_evaluators._agents.replay.archive import Archive, Original
from whichlayer_evaluators._agents.replay.correction import Correction, Part, Shortfall
from whichlayer_evaluators._agents.replay.foreign import vetted
from whichlayer_evaluators._agents.replay.player import Player
from whichlayer_evaluators._agents.runner import Runner, UnguardedError
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._settings import load

if TYPE_CHECKING:
    from whichlayer_evaluators._model import Trial
    from whichlayer_evaluators._runs import Run


@dataclass(frozen=True, eq=False)
class Request:
    case: Case
    trial: "Trial"
    correction: Correction | None = None
    """None for a control."""
    live: bool = False
    """Retrievers run even where there is a recording."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Replay:
    """It has a trace, or else a refusal."""

    request: Request
    trace: Trace | None = None
    refusal: str | None = None
    """Why the trial could not be replayed, or not to its end."""
    applied: frozenset[Part] = frozenset()
    """The parts of the correction that changed something."""
    shortfall: Shortfall = field(default_factory=Shortfall)
    simulator_cost: float = 0.0


class Replayer:
    """A context manager, which holds the run's setup open. Nothing that it makes is stored.

    Open it once the runner that made the run is closed.
    """

    def __init__(
        self,
        agent: Callable[..., object],
        run: "Run",
        *,
        loop: AbstractEventLoop | None = None,
        users: Users | None = None,
        values: Mapping[str, JsonValue] | None = None,
    ) -> None:
        details = run._details
        self._strict = details.strict
        settings = details.settings
        self._archive = Archive(run, settings)
        self._open: dict[int, tuple[Request, Original]] = {}
        trial_setup = settings.trial_setup
        self._runner = Runner(
            agent,
            concurrency=settings.concurrency,
            timeout=settings.timeout,
            values=details.values if values is None else values,
            setup=load(settings.setup, details.settings_folder) if settings.setup else None,
            trial_setup=load(trial_setup, details.settings_folder) if trial_setup else None,
            users=users,
            allow_writes=False,
            loop=loop,
            hints=settings.hints,
            player=self._player,
            strict=details.strict,
        )

    def __enter__(self) -> Self:
        self._runner.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._runner.__exit__(*exception)

    def replay(self, requests: Iterable[Request]) -> Generator[Replay, None, None]:
        """Yield one replay for each request, as they end. Requests are read as they are needed."""
        refused: list[Replay] = []

        def work() -> Generator[tuple[Case, int], None, None]:
            for number, request in enumerate(requests):
                original = self._archive.original(request.trial)
                if isinstance(original, str):
                    refused.append(Replay(request=request, refusal=original))
                else:
                    self._open[number] = request, original
                    yield request.case, number

        waiting = work()
        try:
            yield from self._made(waiting)
        except UnguardedError as error:
            # No replay starts after this one, in this call or a later one.
            self._archive.refusal = why = str(error)
            refused += [Replay(request=request, refusal=why) for request, _ in self._open.values()]
            self._open.clear()
            deque(waiting, maxlen=0)
        yield from refused

    def _made(self, work: Iterable[tuple[Case, int]]) -> Generator[Replay, None, None]:
        with closing(self._runner.attempts(work)) as attempts:
            for attempt in attempts:
                request, _ = self._open.pop(attempt.trial)
                trace = vetted(attempt.trace, strict=self._strict)
                player = attempt.player
                assert isinstance(player, Player)
                yield Replay(
                    request=request,
                    trace=None if trace._refusal else trace,
                    refusal=trace._refusal,
                    applied=player.applied,
                    shortfall=player.shortfall,
                    simulator_cost=sum(usage.cost or 0 for usage in attempt.user.usage),
                )

    def _player(self, case: Case, number: int) -> Player:
        request, original = self._open[number]
        return Player(self._archive, original, request.correction, live=request.live)
