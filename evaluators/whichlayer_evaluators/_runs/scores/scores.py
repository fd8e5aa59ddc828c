"""The small view of a run, held in memory, that comparisons and gates work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import cast

from pydantic import JsonValue

from whichlayer_evaluators._model import DEFAULT_COSTS, Bucket, InputError, Layer
from whichlayer_evaluators._model.metrics import Metric, run_metrics
from whichlayer_evaluators._runs.details import FIRST_VERIFIER
from whichlayer_evaluators._runs.run import Run, documents_of, reference_of
from whichlayer_evaluators._runs.scorecards import Scorecard, TrialScores, scores_of, unpacked
from whichlayer_evaluators._runs.scores.origin import Origin
from whichlayer_evaluators._runs.verdicts import KeptVerdict, verdict_of
from whichlayer_evaluators._statistics import Grouped


@dataclass(frozen=True, kw_only=True)
class Scores:
    name: str
    finished: bool = True
    golden_set: str = ""
    """Its fingerprint."""
    documents: Mapping[str, str] = field(default_factory=dict)
    """The fingerprint of each document that the run saw."""
    layers: Mapping[str, Layer]
    """Each check with its layer, in report order."""
    verifier: str = FIRST_VERIFIER
    """Its version."""
    graded_by_people: int = 0
    origin: Origin = field(default_factory=Origin, compare=False)
    judges: tuple[str, ...] = ()
    """Their models."""
    prompt_versions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each judged check."""
    settings: Mapping[str, JsonValue] = field(default_factory=dict)
    """As the JSON report has them."""
    narrowed: bool = False
    """Whether it was asked for some scenarios only."""
    all_scenarios: tuple[str, ...] | None = None
    """Those of the whole golden set, where they are known."""
    self_labelled_cases: frozenset[str] = frozenset()
    """Their labels are what the agent once did, and nobody has reviewed them."""
    strays: int = 0
    served: int = 0
    """The searches and tool calls that a replay served."""
    misspelt_names: Mapping[str, str] = field(default_factory=dict)
    verdict: KeptVerdict | None = field(default=None, compare=False)
    confirmed: bool = False
    """Whether its causes were tested by replay."""
    reference: str | None = None
    """What to type for the run. None for a report, whose run may be in no store."""
    trials: Sequence[TrialScores]

    @classmethod
    def of(cls, run: Run) -> "Scores":
        details, checks = run._details, run.summary.checks
        return cls(
            name=run.name,
            finished=run.finished,
            golden_set=details.golden_set,
            documents=documents_of(run),
            layers=dict(details.layers),
            verifier=details.verifier,
            graded_by_people=run.summary.graded_by_people,
            origin=Origin(
                id=run.id,
                created_at=run.created_at,
                kind=details.kind,
                target=details.target,
                values=details.values,
                only_scenarios=details.scenarios,
                commit=details.commit,
                golden_file=details.golden_file,
                is_stored=True,
            ),
            judges=tuple(judge.model for judge in details.settings.judges),
            prompt_versions={n: c.prompt_versions for n, c in checks.items() if c.prompt_versions},
            settings=details.settings.model_dump(mode="json"),
            narrowed=bool(details.scenarios),
            all_scenarios=details.all_scenarios,
            self_labelled_cases=frozenset(details.self_labelled_cases),
            strays=run.summary.strays,
            served=run.summary.served,
            misspelt_names=run.summary.misspelt_names,
            verdict=verdict_of(run),
            confirmed=run.summary.confirmation is not None,
            reference=reference_of(run),
            trials=scorecard_of(run),
        )

    @cached_property
    def card(self) -> Scorecard:
        """The trials, by column."""
        return Scorecard.of(self.trials)

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        return run_metrics(self.layers, self.costs)

    @property
    def scenarios(self) -> tuple[str, ...]:
        return tuple(name for name in self.card.scenario.used() if name is not None)

    @property
    def costs(self) -> dict[Bucket, float]:
        """What each bucket costs, before a case's weight."""
        return DEFAULT_COSTS | cast(dict[Bucket, float], self.settings.get("costs", {}))

    def metric(self, name: str) -> Metric:
        if name not in self.metrics:
            near = get_close_matches(name, self.metrics, 1)
            hint = f" Did you mean '{near[0]}'?" if near else ""
            raise InputError(f"run '{self.name}' has no metric '{name}'.{hint}")
        return self.metrics[name]

    def values(self, metric: str) -> Grouped:
        """By case, the metric's value in each trial that has one."""
        return self.card.values(self.metric(metric))


def scorecard_of(run: Run) -> Scorecard:
    """The one that was kept when the run finished, or else from a pass over its trials."""
    kept = run._store.runs.scorecard(run.id)
    if kept is not None and (card := unpacked(kept)) is not None:
        return card
    threshold = run._details.settings.verifier.threshold
    return Scorecard.of(scores_of(trial, threshold) for trial in run.trials())
