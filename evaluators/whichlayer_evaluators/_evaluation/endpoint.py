"""Making the trials of a target that is reached over HTTP."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from whichlayer_evaluators._agents.endpoints import Conversed, Endpoint, EndpointStopped, Template
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._evaluation.writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._model import Case, InputError, KeptTurn
from whichlayer_evaluators._runs import Details, Run, trace_of_turns
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import JudgeStopped

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

Work = Iterable[tuple[Case, int]]


def endpoint_trials(
    details: Details, cases: Sequence[Case], scorer: Scorer, store: "Store"
) -> Callable[[Run, Work, OnStart | None, OnTrial | None], Run]:
    """Refuse what is sure to fail, before there is a run. What is returned makes the trials."""
    name, settings = details.target, scorer.settings
    if (target := settings.endpoint(name)) is None:
        raise InputError(f"the settings have no HTTP target '{name}'.")
    template = Template(name, target, details.values)
    template.check(cases)
    users = Users(settings, scorer.judges)
    users.prepare(cases)
    endpoint = Endpoint(name, target, template, settings, store, scorer.judges, users)
    return partial(_make, endpoint, scorer)


def _make(
    endpoint: Endpoint,
    scorer: Scorer,
    run: Run,
    work: Work,
    on_start: OnStart | None,
    on_trial: OnTrial | None,
) -> Run:
    if on_start is not None:
        on_start(run)
    stop = None
    with RunWriter(run, scorer, on_trial) as writer, closing(endpoint.ask_all(work)) as trials:
        try:
            for asked in trials:
                _add(asked, run, writer)
        except EndpointStopped as stopped:
            # Raised from here, it would cut off the trials that judges are still scoring.
            stop = stopped
        except JudgeStopped as stopped:
            if scorer.judges:
                raise
            stop = EndpointStopped(f"in the synthesis or the simulated user, {stopped}")
    if stop is not None:
        raise EndpointStopped(f"{stop} {writer.way_on()}")
    return writer.finish()


def _add(trial: Conversed, run: Run, writer: RunWriter) -> None:
    case, turns, cut_short = trial.case, list(trial.turns), trial.user.cut_short
    if turns and (last := turns[-1].exchange).fault == "ours":
        cut_short = f"turn {len(turns)}: {last.problem}" if turns[1:] else last.problem
        turns.pop()
    if not turns:
        exchange = trial.turns[0].exchange if trial.turns else None
        writer.add_missing(case, trial.trial, cut_short or "", exchange)
        return
    first, *later = (
        KeptTurn(
            question=turn.case.question if number else None,
            recorded=turn.recorded,
            exchange=turn.exchange,
        )
        for number, turn in enumerate(turns)
    )
    trace = trace_of_turns(run._store, [first, *later], case, run._details.settings.hints)
    assert trace is not None
    writer.add(
        case,
        trial.trial,
        trace,
        recorded=first.recorded,
        exchange=first.exchange,
        later_turns=later,
        cut_short=cut_short,
        simulator=trial.user.usage,
    )
