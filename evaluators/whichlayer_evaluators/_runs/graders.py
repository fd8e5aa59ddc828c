"""What the machines said of a trial, on the scale that people label on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whichlayer_evaluators._model import Opinion, Result, Status, Support, Trial
from whichlayer_evaluators._scoring.grades import Scale, scale_of
from whichlayer_evaluators._scoring.verifier import OfflineVerifier, offline_verifier
from whichlayer_evaluators._settings import Settings

_BY_VERIFIER = ("faithfulness", "citations")
_THEN = ", then "


class Item(NamedTuple):
    """What is labelled: a trial's answer, or one of its search results."""

    case: str
    trial: int
    document: str | None = None


class Grader(NamedTuple):
    name: str
    version: str | None


@dataclass(frozen=True, slots=True)
class Graded:
    item: Item
    grader: Grader
    grade: int
    reason: str
    decides: bool


def graded(trial: Trial, check: str, settings: Settings) -> Iterator[Graded]:
    """Each item's deciding grade, then those of a panel's members. None for a skip or an error."""
    result = trial.checks.get(check)
    result = result and (result.machine or result)
    if result is None or result.score is None:
        return
    scale = scale_of(check, settings)
    decider = _decider(check, result, settings)
    if check == "relevance":
        yield from _of_results(trial, result, decider, scale)
        return
    item = Item(trial.case, trial.trial)
    by_judge: defaultdict[str, list[Opinion]] = defaultdict(list)
    for opinion in result.opinions:
        by_judge[opinion.judge].append(opinion)
    grade = grade_of(result.status, result.score, scale)
    reason = result.reason or next((each.reasoning for each in result.opinions), "")
    yield Graded(item, decider, grade, reason, True)
    for judge, opinions in by_judge.items():
        if len(by_judge) == 1 and result.decided_by:
            continue
        worst = min(opinions, key=lambda opinion: opinion.score)
        grade = scale.nearest(worst.score)
        if worst.claim is not None:
            grade = int(worst.score > 0 and not _fails_elsewhere(result, opinions))
        # A judge that saw only the unsure claims shares its grade with the verifier.
        before, then, _ = decider.name.rpartition(_THEN)
        grader = Grader(f"{before}{then}judge {judge}" if then else judge, result.prompt_version)
        yield Graded(item, grader, grade, worst.reasoning, False)


def grade_of(status: Status, score: float, scale: Scale) -> int:
    return int(status is Status.PASS) if len(scale.grades) == 2 else scale.nearest(score)


def result_names(ids: Mapping[int, str | None]) -> dict[int, str]:
    """By rank, a search result's id. One with none, or with an earlier one's, is told by rank."""
    names: dict[int, str] = {}
    for rank, name in sorted(ids.items()):
        is_own = name and name not in names.values()
        names[rank] = name if name and is_own else f"{name or 'result'} #{rank}"
    return names


def _decider(check: str, result: Result, settings: Settings) -> Grader:
    if result.decided_by and result.prompt_version:
        return Grader(result.decided_by.removeprefix("judge "), result.prompt_version)
    version = offline_verifier(settings).version if check in _BY_VERIFIER else None
    return Grader(result.decided_by or OfflineVerifier.name, version)


def _fails_elsewhere(result: Result, opinions: Sequence[Opinion]) -> bool:
    """Whether the answer fails for something that the judge was never asked about."""
    failing = {v.claim for v in result.verdicts if v.support is Support.UNSUPPORTED}
    unasked = failing - {opinion.claim for opinion in opinions}
    return result.status is Status.FAIL and (bool(unasked) or not failing)


def _of_results(trial: Trial, result: Result, decider: Grader, scale: Scale) -> Iterator[Graded]:
    by_document: defaultdict[str, dict[str, Opinion]] = defaultdict(dict)
    names = result_names({each.rank or 0: each.document_id for each in result.opinions})
    for opinion in result.opinions:
        by_document[names[opinion.rank or 0]][opinion.judge] = opinion
    for name, by_judge in by_document.items():
        item, votes = Item(trial.case, trial.trial, name), list(by_judge.values())
        mean = sum(v.score * v.weight for v in votes) / sum(v.weight for v in votes)
        yield Graded(item, decider, scale.nearest(mean), votes[0].reasoning, True)
        for vote in votes:
            if vote.judge != decider.name:
                grader = Grader(vote.judge, result.prompt_version)
                yield Graded(item, grader, scale.nearest(vote.score), vote.reasoning, False)
