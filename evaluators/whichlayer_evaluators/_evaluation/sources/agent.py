"""The trials of an agent that is called in this process."""

from asyncio import AbstractEventLoop
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from whichlayer_evaluators._agents.runner import Attempt, Runner
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._evaluation.agent import Agent
from whichlayer_evaluators._evaluation.plan import MakeTrials, OutsideTrials, PendingTrial
from whichlayer_evaluators._evaluation.replaying import players
from whichlayer_evaluators._model import Case, KeptTurn
from whichlayer_evaluators._runs import Details
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import load

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


@contextmanager
def open_agent(
    agent: Agent,
    loop: AbstractEventLoop | None,
    outside: OutsideTrials,
    details: Details,
    cases: Sequence[Case],
    store: "Store",
    scorer: Scorer,
) -> Iterator[MakeTrials]:
    settings, folder = details.settings, details.settings_folder
    player = players(store, details, cases)
    users = Users(settings, scorer.judges)
    users.prepare(cases, recorded=player is not None)
    runner = Runner(
        agent,
        concurrency=settings.concurrency,
        timeout=settings.timeout,
        values=details.values,
        setup=load(settings.setup, folder) if settings.setup else None,
        trial_setup=load(settings.trial_setup, folder) if settings.trial_setup else None,
        users=users,
        allow_writes=details.allow_writes,
        loop=loop,
        hints=settings.hints,
        player=player,
        strict=details.strict,
    )

    def make_trials(work: Iterator[tuple[Case, int]]) -> Generator[PendingTrial, None, None]:
        counted = 0
        with closing(runner.attempts(work)) as attempts:
            for attempt in attempts:
                pending = _pending(attempt, runner.strays - counted)
                counted += pending.strays
                yield pending
        outside.strays, outside.undeclared_tools = runner.strays - counted, runner.undeclared_tools

    with runner:
        runner.check(cases)
        yield make_trials


def _pending(attempt: Attempt, strays: int) -> PendingTrial:
    case, number, user = attempt.case, attempt.trial, attempt.user
    if not attempt.turns:
        return PendingTrial(case=case, number=number, why_missing=user.cut_short or "")
    turns = zip(user.said, attempt.turns, strict=False)
    kept = [KeptTurn(question=said, trace_id=t.id, span_id=t.span_id) for said, t in turns]
    return PendingTrial(
        case=case,
        number=number,
        trace=attempt.trace,
        spans=attempt.spans,
        strays=strays,
        later_turns=kept[1:],
        cut_short=user.cut_short,
        simulator=user.usage,
        secrets=attempt.secrets,
    )
