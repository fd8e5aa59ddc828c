"""Making the trials of a target that is reached over HTTP."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._endpoints import Asked, Endpoint, EndpointStopped, Template, joined
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._judges import JudgeStopped
from whichlayer_evaluators._runs._details import Details
from whichlayer_evaluators._runs._making._writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._runs._run import Run
from whichlayer_evaluators._runs._traces import reported_trace
from whichlayer_evaluators._scoring import Scorer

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
    return partial(_make, Endpoint(name, target, template, settings, store, scorer.judges), scorer)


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
            stop = EndpointStopped(f"in the synthesis, {stopped}")
    if stop is not None:
        raise EndpointStopped(f"{stop} {writer.way_on()}")
    return writer.finish()


def _add(asked: Asked, run: Run, writer: RunWriter) -> None:
    case, exchange, recorded = asked.case, asked.exchange, asked.recorded
    if exchange.fault == "ours":
        writer.add_missing(case, recorded.trial, exchange.problem or "", exchange)
    else:
        hints = run._details.settings.hints
        trace = joined(reported_trace(recorded, case), exchange, run._store, hints)
        writer.add(case, recorded.trial, trace, recorded=recorded, exchange=exchange)
