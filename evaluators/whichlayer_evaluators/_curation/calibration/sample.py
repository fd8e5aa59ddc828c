"""Which answers or search results people are asked to label."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from whichlayer_evaluators._curation.calibration.label_files import known_check
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs import Item, Run, grade_of, graded
from whichlayer_evaluators._runs.scores import scorecard_of
from whichlayer_evaluators._scoring.grades import scale_of

_Stratum = tuple[int, bool]
"""A grade, and whether it was a close call."""


class DrawnItems(NamedTuple):
    check: str
    items: tuple[Item, ...]
    population: int


def draw_items(run: Run, size: int, *, check: str | None = None, seed: int = 0) -> DrawnItems:
    """Evenly from the clear and the close calls at each grade, and from as many cases as may be."""
    totals = run.summary.checks
    if check == "relevance" and check not in totals:
        raise InputError(f"run '{run.name}' has no relevance. Score it again with a judge.")
    usual = (name for name in ("correctness", "faithfulness") if totals[name].scored)
    check = known_check(check, list(totals)) if check else next(usual, "correctness")
    strata: defaultdict[_Stratum, list[Item]] = defaultdict(list)
    for item, stratum in _results(run) if check == "relevance" else _answers(run, check):
        strata[stratum].append(item)
    if not strata:
        total = totals[check]
        why = total.first_error.reason if total.first_error else total.needs
        remedy = f" ({why})" if total.first_error else f": it needs {why}" if why else ""
        raise InputError(f"run '{run.name}' has no verdict of {check} to label{remedy}.")
    chance = random.Random(seed)
    queues = [strata[stratum] for stratum in sorted(strata)]
    for queue in queues:
        chance.shuffle(queue)
        queue[:] = _new_cases_first(queue)
    chance.shuffle(queues)
    chosen = [item for turn in zip_longest(*(q[:size] for q in queues)) for item in turn if item][
        :size
    ]
    # Taken in turns, the rows' order would give their verdicts away.
    chance.shuffle(chosen)
    return DrawnItems(check, tuple(chosen), sum(map(len, queues)))


def _new_cases_first(items: list[Item]) -> list[Item]:
    seen: Counter[str] = Counter()

    def repeats(item: Item) -> int:
        seen[item.case] += 1
        return seen[item.case]

    return sorted(items, key=repeats)


def _answers(run: Run, check: str) -> Iterator[tuple[Item, _Stratum]]:
    card, scale = scorecard_of(run), scale_of(check, run._details.settings)
    grades = card.check(check).numbers(
        lambda c: -1 if not c or c.score is None else grade_of(c.status, c.score, scale)
    )
    close = card.close_calls.where(lambda checks: check in checks)
    items = map(Item, card.case.tolist(), card.trial.tolist())
    strata = zip(grades.astype(int).tolist(), close.tolist(), strict=True)
    found = dict(zip(items, strata, strict=True))
    # A person's grade is no verdict to measure, and must not change the sample.
    for trial in run.trials() if check == "correctness" and run.summary.graded_by_people else ():
        if trial.graded_by_people:
            own = next(graded(trial, check, run._details.settings), None)
            item = Item(trial.case, trial.trial)
            found[item] = -1 if own is None else own.grade, found[item][1]
    return (each for each in found.items() if each[1][0] >= 0)


def _results(run: Run) -> Iterator[tuple[Item, _Stratum]]:
    """A scorecard has no grade for each search result, so this reads the trials."""
    for trial in run.trials():
        verdicts = list(graded(trial, "relevance", run._details.settings))
        for verdict in verdicts:
            if verdict.decides:
                split = any(v.item == verdict.item and v.grade != verdict.grade for v in verdicts)
                yield verdict.item, (verdict.grade, split)
