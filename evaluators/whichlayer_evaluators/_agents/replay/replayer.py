"""Making stored trials again, each with its own correction."""

from asyncio import AbstractEventLoop
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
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
class ReplayRequest:
    case: Case
    trial: "Trial"
    correction: Correction | None = None
    """None for a control."""
    live: bool = False
    """Retrievers run even where there is a recording."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Replay:
    """It has a trace, or else a refusal."""

    request: ReplayRequest
    trace: Trace | None = None
    refusal: str | None = None
    """Why the trial could not be replayed, or not to its end."""
    applied: frozenset[Part] = frozenset()
    """The parts of the correction that changed something."""
    shortfall: Shortfall = field(default_factory=Shortfall)
    other_cost: float = 0.0
    """Of the simulated user, and of a replay that came first to make a skipped read."""


@dataclass(frozen=True, eq=False)
class _Pending:
    request: ReplayRequest
    original: Original
    reader: Player | None = None
    """That of the replay which made its skipped reads."""
    cost: float = 0.0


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
        self._open: dict[int, _Pending] = {}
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

    def replay(self, requests: Iterable[ReplayRequest]) -> Generator[Replay, None, None]:
        """Yield one replay for each request, as they end. Requests are read as they are needed."""
        unmade: list[Replay] = []
        after_reads: list[_Pending] = []

        def first_round() -> Generator[_Pending, None, None]:
            for request in requests:
                original = self._archive.original(request.trial)
                if isinstance(original, str):
                    unmade.append(Replay(request=request, refusal=original))
                else:
                    yield _Pending(request, original)

        def second_round() -> Generator[_Pending, None, None]:
            for each in after_reads.copy():
                if each.reader and (why := each.reader.finish_reads()):
                    after_reads.remove(each)
                    unread = Shortfall(unread=why)
                    unmade.append(
                        Replay(
                            request=each.request,
                            refusal=why,
                            shortfall=unread,
                            other_cost=each.cost,
                        )
                    )
            while after_reads:
                yield after_reads.pop()

        waiting = first_round()
        try:
            yield from self._made(waiting, after_reads)
            if after_reads:
                yield from self._made(second_round(), [])
        except UnguardedError as error:
            # No replay starts after this one, in this call or a later one.
            self._archive.refusal = why = str(error)
            stopped = [*self._open.values(), *after_reads]
            unmade += [Replay(request=each.request, refusal=why) for each in stopped]
            self._open.clear()
            deque(waiting, maxlen=0)
        yield from unmade

    def _made(
        self, pending: Iterable[_Pending], after_reads: list[_Pending]
    ) -> Generator[Replay, None, None]:
        """A replay that only made a framework's reads goes to `after_reads`, to be made again."""

        def work() -> Generator[tuple[Case, int], None, None]:
            for number, each in enumerate(pending):
                self._open[number] = each
                yield each.request.case, number

        with closing(self._runner.attempts(work())) as attempts:
            for attempt in attempts:
                made = self._open.pop(attempt.trial)
                trace = vetted(attempt.trace, strict=self._strict)
                player = attempt.player
                assert isinstance(player, Player)
                cost = made.cost + sum(usage.cost or 0 for usage in attempt.user.usage)
                if player.wanted_reads():
                    after_reads.append(replace(made, reader=player, cost=cost + (trace.cost or 0)))
                    continue
                yield Replay(
                    request=made.request,
                    trace=None if trace._refusal else trace,
                    refusal=trace._refusal,
                    applied=player.applied,
                    shortfall=player.shortfall,
                    other_cost=cost,
                )

    def _player(self, case: Case, number: int) -> Player:
        """A new one each time, since a trial that another held up is made again."""
        pending = self._open[number]
        request = pending.request
        player = Player(self._archive, pending.original, request.correction, live=request.live)
        if pending.reader is not None:
            player.take_reads_of(pending.reader)
        return player
