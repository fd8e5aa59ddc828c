"""Which answers or search results people are asked to label."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from whichlayer_evaluators._calibration._label_files import known_check
from whichlayer_evaluators._calibration._records import Item
from whichlayer_evaluators._calibration._threshold import worst_novelty
from whichlayer_evaluators._calibration._verdicts import graded
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._result import Result, Support
from whichlayer_evaluators._runs import Run, Trial
from whichlayer_evaluators._settings import Settings

_NEAR_THRESHOLD = 0.5


class Drawn(NamedTuple):
    check: str
    items: tuple[Item, ...]
    population: int


def draw_items(run: Run, size: int, *, check: str | None = None, seed: int = 0) -> Drawn:
    """Evenly from the clear and the close calls at each grade, and from as many cases as may be."""
    totals = run.summary.checks
    if check == "relevance" and check not in totals:
        raise InputError(f"run '{run.name}' has no relevance. Score it again with a judge.")
    usual = (name for name in ("correctness", "faithfulness") if totals[name].scored)
    check = known_check(check, list(totals)) if check else next(usual, "correctness")
    strata: defaultdict[tuple[int, bool], list[Item]] = defaultdict(list)
    for trial in run.trials():
        for item, stratum in _candidates(run, trial, check):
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
    chosen = [item for turn in zip_longest(*queues) for item in turn if item][:size]
    # Taken in turns, the rows' order would give their verdicts away.
    chance.shuffle(chosen)
    return Drawn(check, tuple(chosen), sum(map(len, queues)))


def _new_cases_first(items: list[Item]) -> list[Item]:
    seen: Counter[str] = Counter()

    def repeats(item: Item) -> int:
        seen[item.case] += 1
        return seen[item.case]

    return sorted(items, key=repeats)


def _candidates(run: Run, trial: Trial, check: str) -> Iterator[tuple[Item, tuple[int, bool]]]:
    settings = run._details.settings
    verdicts = list(graded(trial, check, settings))
    for verdict in verdicts:
        if verdict.decides:
            split = any(v.item == verdict.item and v.grade != verdict.grade for v in verdicts)
            close = check != "relevance" and _is_close(trial.checks[check], settings)
            yield verdict.item, (verdict.grade, split or close)


def _is_close(result: Result, settings: Settings) -> bool:
    return (
        any(opinion.spread for opinion in result.opinions)
        or any(verdict.support is Support.DOUBTFUL for verdict in result.verdicts)
        or 0 <= worst_novelty(result) - settings.verifier.threshold <= _NEAR_THRESHOLD
    )
