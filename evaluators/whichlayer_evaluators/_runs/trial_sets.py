"""Some of a run's trials, such as those behind a missed requirement, and listing them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from whichlayer_evaluators._model import Trial, passes
from whichlayer_evaluators._runs.browsing import marks_of, text_of
from whichlayer_evaluators._runs.run import TRIAL, Run
from whichlayer_evaluators._runs.scorecards import Scorecard, TrialScores

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Place = tuple[str, int]
"""A case's id, and a trial's number."""

SCORECARD_FILTERS = frozenset({"outcome", "bucket", "cause", "scenario", "check", "lacks"})
"""Those of `find_trials` that a scorecard can answer."""
_CASES_NAMED = 5
_OUTCOMES = {True: "passed", False: "failed", None: "ungraded"}


class TrialSet(BaseModel):
    model_config = ConfigDict(frozen=True)

    size: int
    filters: dict[str, str] = {}
    """Those of `find_trials` that give exactly these trials, where some do."""
    places: tuple[Place, ...] = ()
    """Otherwise, each of them, in the run's order."""
    cases: tuple[str, ...] = ()
    """The first few, for a report that can have no link."""


def trial_set(
    card: Scorecard, trials: Collection[TrialScores], check: str | None = None
) -> TrialSet | None:
    """`card` is the whole run's, and `check` is the one that these trials fell short in."""
    if not trials:
        return None
    wanted = {(trial.case, trial.trial) for trial in trials}
    cases = tuple(dict.fromkeys(trial.case for trial in trials))[:_CASES_NAMED]
    for filters in _likely_filters(next(iter(trials)), check):
        rows = rows_matching(card, filters)
        if rows.sum() == len(wanted) and wanted.issuperset(places_of(card.only(rows))):
            return TrialSet(size=len(wanted), filters=filters, cases=cases)
    places = tuple(place for place in places_of(card) if place in wanted)
    return TrialSet(size=len(wanted), places=places, cases=cases)


def _likely_filters(trial: TrialScores, check: str | None) -> Iterator[dict[str, str]]:
    result = trial.checks.get(check) if check else None
    kinds = [{"check": f"{check}:{result.status}"}] if result else []
    kinds += {"bucket": str(trial.bucket)}, {"outcome": _OUTCOMES[trial.passed]}
    kinds += [{"cause": str(trial.cause)}] if trial.cause else []
    yield from kinds
    yield from (kind | {"scenario": trial.scenario} for kind in kinds if trial.scenario)


def places_of(card: Scorecard) -> list[Place]:
    return list(zip(card.case.tolist(), card.trial.tolist(), strict=True))


def rows_matching(card: Scorecard, filters: Mapping[str, str]) -> "NDArray[np.bool_]":
    """By the filters in `SCORECARD_FILTERS`. Others are left to the caller."""
    rows = card.case.where(lambda _: True)
    for name in filters.keys() & SCORECARD_FILTERS:
        rows = rows & _rows_with(card, name, filters[name])
    return rows


def _rows_with(card: Scorecard, name: str, value: str) -> "NDArray[np.bool_]":
    if name == "outcome":
        return card.bucket.where(lambda bucket: _OUTCOMES[passes(bucket)] == value)
    if name == "check":
        check, _, status = value.rpartition(":")
        return card.check(check).where(lambda result: result and result.status == status)
    if name == "lacks":
        return (card.cause if value == "cause" else card.scenario).where(lambda own: own is None)
    rows: NDArray[np.bool_] = getattr(card, name).where(lambda own: own == value)
    return rows


def find_among(
    run: Run,
    places: Sequence[Place],
    filters: Mapping[str, str],
    skip: int,
    most: int,
    shown_as: Callable[[Trial], Trial] = lambda trial: trial,
) -> tuple[int, list[Trial]]:
    """As `find_trials`, among the trials at these places."""

    def read(wanted: Sequence[Place]) -> Iterator[Trial]:
        return map(shown_as, map(TRIAL.validate_python, run._store.runs.trials_at(run.id, wanted)))

    if not filters:
        return len(places), list(read(places[skip : skip + most]))
    marks = {f"{name}={value}" for name, value in filters.items() if name != "text"}
    words = filters.get("text", "").casefold().split()
    found = [
        trial
        for trial in read(places)
        if marks.issubset(marks_of(trial)) and all(w in text_of(trial).casefold() for w in words)
    ]
    return len(found), found[skip : skip + most]
