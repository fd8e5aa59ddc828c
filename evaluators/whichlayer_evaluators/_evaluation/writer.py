"""Scoring trials and saving each as it comes."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._agents.replay import served_and_live, vetted
from whichlayer_evaluators._evaluation.finishing import TotalsSoFar, finish_run
from whichlayer_evaluators._evaluation.misspelt import consulted_names
from whichlayer_evaluators._evaluation.threads import ScoringThreads
from whichlayer_evaluators._model import (
    Bucket,
    Case,
    Exchange,
    JudgeUsage,
    KeptTurn,
    RecordedAnswer,
    Result,
    Trial,
    by_judge,
)
from whichlayer_evaluators._runs import TRIAL, Run, doubted, marks_of, masked_trial, text_of
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import JudgeStopped, metered

if TYPE_CHECKING:
    from whichlayer_collector._store import TrialRecord

OnStart = Callable[[Run], object]
OnTrial = Callable[[Trial], object]


def replace_trial(run: Run, trial: Trial) -> None:
    """`revise_totals` must follow."""
    run._store.runs.put_trials(run.id, [record_of(masked_trial(trial, run))], {})


def record_of(trial: Trial) -> "TrialRecord":
    from whichlayer_collector._store import TrialRecord

    return TrialRecord(
        case_id=trial.case,
        trial=trial.trial,
        trace_id=trial.trace_id,
        bucket=str(trial.bucket),
        cause=trial.cause and str(trial.cause),
        scenario=trial.scenario,
        data=TRIAL.dump_python(trial, mode="json"),
        marks=marks_of(trial),
        text=text_of(trial),
        later_traces=tuple(
            {t.trace_id for t in trial.later_turns if t.trace_id} - {trial.trace_id}
        ),
    )


class RunWriter:
    """A context manager. With a judge, trials are scored in threads, and leaving waits for them."""

    def __init__(self, run: Run, scorer: Scorer, on_trial: OnTrial | None) -> None:
        self._run = run
        self._store = run._store
        self._scorer = scorer
        self._on_trial = on_trial
        self._saving = threading.Lock()
        self._so_far = TotalsSoFar(run)
        width = run._details.settings.judging.concurrency
        self._threads = ScoringThreads(width) if scorer.judges else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._stop_scoring(error)
        finally:
            self.flush()
        if isinstance(error, KeyboardInterrupt):
            self._so_far.keep()

    def flush(self) -> None:
        """Save the trials that wait to be. Here none does."""

    def _stop_scoring(self, error: BaseException | None) -> None:
        if self._threads is None:
            return
        try:
            if error is None:
                self.wait()
        except JudgeStopped as stopped:
            error = stopped
        finally:
            for judge in self._scorer.judges:
                judge.halt()
            self._threads.close()
        if isinstance(error, JudgeStopped):
            raise JudgeStopped(f"{error} {self.way_on()}") from None

    def wait(self) -> None:
        """Until every trial that was added is scored."""
        if self._threads is not None:
            self._threads.wait()

    def add(
        self,
        case: Case,
        number: int,
        trace: Trace,
        *,
        spans: bytes | None = None,
        recorded: RecordedAnswer | None = None,
        exchange: Exchange | None = None,
        strays: int = 0,
        kept: Mapping[str, Result] | None = None,
        later_turns: Sequence[KeptTurn] = (),
        cut_short: str | None = None,
        simulator: Sequence[JudgeUsage] = (),
        secrets: tuple[str, ...] = (),
    ) -> None:
        """The arguments after `spans`, but for `kept` and `secrets`, go into the trial."""
        unscored = _unscored(
            case,
            number,
            recorded=recorded,
            exchange=exchange,
            strays=strays,
            later_turns=tuple(later_turns),
            cut_short=cut_short,
            judges=tuple(simulator),
        )
        trace = replace(trace, _refusal=cut_short) if cut_short else trace
        work = partial(self._score, unscored, case, trace, spans, kept, secrets)
        if self._threads is None:
            work()
        else:
            self._threads.start(work)

    def _score(
        self,
        unscored: Trial,
        case: Case,
        trace: Trace,
        spans: bytes | None,
        kept: Mapping[str, Result] | None,
        secrets: tuple[str, ...],
    ) -> None:
        trace = doubted(trace, case, self._run._details.searching_agents)
        details, served, live = self._run._details, 0, 0
        if details.replay_of is not None:
            trace = vetted(trace, strict=details.strict)
            served, live = served_and_live(trace)
        with metered() as used:
            outcome = self._scorer.score(trace, case, kept, made_elsewhere=details.made_elsewhere)
        tools = trace.steps_of(StepKind.TOOL)
        trial = replace(
            unscored,
            trace_id=trace.id or None,
            span_id=trace.span_id or None,
            answer=trace.answer,
            error=trace.error,
            checks=outcome.checks,
            bucket=outcome.bucket,
            cause=outcome.cause,
            turn=outcome.turn,
            step=outcome.step,
            patterns=outcome.patterns,
            turns=len(trace.turns) or 1,
            also=outcome.also,
            reason=outcome.reason,
            outcome_cost=outcome.cost,
            seconds=trace.seconds,
            input_tokens=trace.input_tokens,
            output_tokens=trace.output_tokens,
            cost=trace.cost,
            judges=by_judge([*unscored.judges, *used]),
            lookups=len(trace.lookups),
            consulted=consulted_names(trace),
            undeclared_tools=tuple(sorted({tool.name for tool in tools if tool.read_only is None})),
            served=served,
            live=live,
        )
        trial = masked_trial(trial, self._run, case.inputs, secrets)
        self.save(trial, spans, _fingerprints(trace, self._run._details.settings.id_key))

    def add_missing(
        self, case: Case, number: int, reason: str, exchange: Exchange | None = None
    ) -> None:
        """Keep a case with nothing to score in sight: ungraded, and an error in every check."""
        checks = dict.fromkeys(self._scorer.layers, Result.error(reason))
        trial = _unscored(case, number, reason=reason, exchange=exchange)
        self.save(masked_trial(replace(trial, checks=checks), self._run, case.inputs), None, {})

    def add_again(
        self, case: Case, old: Trial, trace: Trace, kept: Mapping[str, Result] | None = None
    ) -> None:
        """Score the trace of an earlier run's trial."""
        self.add(
            case,
            old.trial,
            trace,
            recorded=old.recorded,
            exchange=old.exchange,
            kept=kept,
            later_turns=old.later_turns,
            cut_short=old.cut_short,
        )

    def finish(self, *, strays: int = 0, undeclared_tools: Iterable[str] = ()) -> Run:
        # Frees its memory before the last pass, which takes the trials in the golden set's order.
        self._so_far = TotalsSoFar(self._run)
        return finish_run(self._run, strays=strays, undeclared_tools=undeclared_tools)

    def save(self, trial: Trial, spans: bytes | None, documents: dict[str, str]) -> None:
        with self._saving:
            self._store.runs.add_trial(self._run.id, record_of(trial), spans, documents)
            self._saved([trial])

    def _saved(self, trials: Sequence[Trial]) -> None:
        self._so_far.add(trials)
        if self._on_trial is not None:
            for trial in trials:
                self._on_trial(trial)

    def way_on(self) -> str:
        run, details = self._run, self._run._details
        saved = f"{len(self._store.runs.done(run.id)):,} of {details.planned_trials:,} trials"
        if details.resumable:
            return f"{saved} are saved. To finish: whichlayer run --resume {run.id}"
        cached = " Replies so far come from the cache." if details.settings.judging.cache else ""
        return f"{saved} are saved in '{run.name}'. To finish, start it again.{cached}"


def _unscored(case: Case, number: int, **fields: Any) -> Trial:
    return Trial(
        case=case.id,
        trial=number,
        question=case.question,
        scenario=case.scenario,
        weight=case.weight,
        should_escalate=case.should_escalate,
        checks={},
        bucket=Bucket.UNGRADED,
        **fields,
    )


def _fingerprints(trace: Trace, id_key: str | None) -> dict[str, str]:
    """A hash of each document's text, under `source:id`. One with no id goes under its hash."""
    found = {}
    for document in (*trace.documents, *trace.given):
        if document.text is None:
            continue
        digest = hashlib.sha256(document.text.encode(errors="replace")).hexdigest()[:16]
        name = document.id or (id_key and document.metadata.get(id_key)) or digest
        found[f"{document.source}:{name}" if document.source else str(name)] = digest
    return found
