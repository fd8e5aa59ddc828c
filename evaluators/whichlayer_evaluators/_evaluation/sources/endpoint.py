"""The trials of a target that is reached over HTTP."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._agents.endpoints import Conversed, Endpoint, EndpointStopped, Template
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._evaluation.plan import MakeTrials, PendingTrial, SourceStopped
from whichlayer_evaluators._model import Case, InputError, KeptTurn
from whichlayer_evaluators._runs import Details, trace_of_turns
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import JudgeStopped

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


@contextmanager
def open_endpoint(
    details: Details, cases: Sequence[Case], store: "Store", scorer: Scorer
) -> Iterator[MakeTrials]:
    name, settings = details.target, scorer.settings
    if details.replay_of is not None:
        raise InputError(
            f"'{name}' is reached over HTTP, so its tools can be neither served nor"
            " stopped. Replay the agent as file.py:function."
        )
    if (target := settings.endpoint(name)) is None:
        raise InputError(f"the settings have no HTTP target '{name}'.")
    template = Template(name, target, details.values)
    template.check(cases)
    users = Users(settings, scorer.judges)
    users.prepare(cases)
    endpoint = Endpoint(name, target, template, settings, store, scorer.judges, users)

    def make_trials(work: Iterator[tuple[Case, int]]) -> Generator[PendingTrial, None, None]:
        try:
            with closing(endpoint.ask_all(work)) as trials:
                for asked in trials:
                    yield _pending(asked, store, settings.hints)
        except EndpointStopped as stopped:
            raise SourceStopped(str(stopped)) from None
        except JudgeStopped as stopped:
            if scorer.judges:
                raise
            raise SourceStopped(f"in the synthesis or the simulated user, {stopped}") from None

    yield make_trials


def _pending(trial: Conversed, store: "Store", hints: Hints) -> PendingTrial:
    case, turns, cut_short = trial.case, list(trial.turns), trial.user.cut_short
    if turns and (last := turns[-1].exchange).fault == "ours":
        cut_short = f"turn {len(turns)}: {last.problem}" if turns[1:] else last.problem
        turns.pop()
    if not turns:
        exchange = trial.turns[0].exchange if trial.turns else None
        return PendingTrial(
            case=case, number=trial.trial, why_missing=cut_short or "", exchange=exchange
        )
    first, *later = (
        KeptTurn(
            question=turn.case.question if number else None,
            recorded=turn.recorded,
            exchange=turn.exchange,
        )
        for number, turn in enumerate(turns)
    )
    trace = trace_of_turns(store, [first, *later], case, hints)
    assert trace is not None
    return PendingTrial(
        case=case,
        number=trial.trial,
        trace=trace,
        recorded=first.recorded,
        exchange=first.exchange,
        later_turns=later,
        cut_short=cut_short,
        simulator=trial.user.usage,
    )
