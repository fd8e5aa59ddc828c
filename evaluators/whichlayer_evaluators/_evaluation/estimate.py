"""What a run would ask of its judges, found without calling them or the agent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from whichlayer import Document
from whichlayer_collector import Citation, Trace
from whichlayer_evaluators._model import Case, JudgeUsage, RecordedAnswer, Result, by_judge
from whichlayer_evaluators._runs import Run, all_runs, reported_trace, stored_trace
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import metered
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

ASSUMED_DOCUMENTS = 5
ASSUMED_WORDS = 200
_SENTENCE = "Refunds reach the original card within five working days there. "

Planned = tuple[Case, Trace, Mapping[str, Result]]
"""A trace to score, and the results that it keeps."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    trials: int
    judges: tuple[JudgeUsage, ...]
    max_cost: float | None
    calls_agent: bool = False
    like_run: str | None = None
    """The earlier run whose traces stood in for the agent's."""
    assumed: int = 0
    """Trials for which an answer and documents were made up."""
    agent_cost: float | None = None

    @property
    def judge_cost(self) -> float | None:
        costs = [usage.cost for usage in self.judges if usage.cost is not None]
        return sum(costs) if len(costs) == len(self.judges) else None


def estimate(planned: Iterable[Planned], settings: Settings) -> Estimate:
    """Build the real prompts, and count those that the cache cannot answer."""
    scorer = Scorer(settings, dry_run=True)
    totals = by_judge(JudgeUsage(judge=judge.name) for judge in scorer.judges)
    trials = 0
    for case, trace, kept in planned:
        trials += 1
        if scorer.judges:
            with metered() as used:
                scorer.score(trace, case, kept)
            totals = by_judge([*totals, *used])
    return Estimate(trials=trials, judges=totals, max_cost=settings.judging.max_cost)


def estimate_target(
    target: str, cases: Sequence[Case], settings: Settings, store: "Store"
) -> Estimate:
    """The target's last run stands in for its answers. New ones may differ, so none is cached."""
    earlier = (run for run in all_runs(store) if run.finished and run._details.target == target)
    last = next(earlier, None)
    assumed = 0

    def planned() -> Iterator[Planned]:
        nonlocal assumed
        for case in cases:
            trace = last and _earlier_trace(last, case, settings)
            assumed += settings.trials * (trace is None)
            yield from [(case, trace or _assumed_trace(case), {})] * settings.trials

    uncached = settings.judging.model_copy(update={"cache": False})
    made = estimate(planned(), settings.model_copy(update={"judging": uncached}))
    each = last.summary.cost.mean if last else None
    return replace(
        made,
        calls_agent=True,
        like_run=last.name if last else None,
        assumed=assumed,
        agent_cost=None if each is None else each * made.trials,
    )


def _earlier_trace(run: Run, case: Case, settings: Settings) -> Trace | None:
    answered = (trial for trial in run.trials(case.id) if trial.answer and not trial.error)
    trial = next(answered, None)
    return stored_trace(run._store, trial, case, settings.hints) if trial else None


def _assumed_trace(case: Case) -> Trace:
    text = _SENTENCE * (ASSUMED_WORDS // len(_SENTENCE.split()))
    documents = tuple(Document(f"d{n}", f"{n}. {text}") for n in range(ASSUMED_DOCUMENTS))
    # With the required facts, since an answer that lacks them fails before any judge is asked.
    answer = " ".join([*case.expected_answer[:1], *case.must_include, _SENTENCE])
    row = RecordedAnswer(
        case_id=case.id,
        trial=0,
        answer=answer,
        documents=documents,
        citations=(Citation(document_id="d0"),),
    )
    return reported_trace(row, case)
