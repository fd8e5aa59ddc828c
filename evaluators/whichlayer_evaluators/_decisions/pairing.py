"""Which cases of several runs are the same case, for comparisons and gates alike."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from whichlayer_evaluators._runs.scores import Scores


def shared_cases(runs: Iterable[Scores]) -> set[str]:
    """The ids that all of the runs asked. An id that was given to another question is not one."""
    columns = [(run.card.case.tolist(), run.card.question.tolist()) for run in runs]
    if all(each == columns[0] for each in columns):
        return set(columns[0][0])
    asked = [set(zip(*each, strict=True)) for each in columns]
    alike = asked[0].intersection(*asked[1:])
    first, *others = ({(case, " ".join(q.split())) for case, q in each - alike} for each in asked)
    return {case for case, _ in alike | first.intersection(*others)}


def only_cases(run: Scores, cases: Collection[str]) -> Scores:
    return replace(run, trials=run.card.only(run.card.case.where(cases.__contains__)))


def lined_up(runs: Sequence[Scores]) -> list[Scores]:
    """The same runs, with their cases numbered alike, so that arrays by case line up."""
    first = runs[0].card.case.values
    if all(run.card.case.values is first for run in runs):
        return list(runs)
    lists = [run.card.case.values for run in runs]
    cases = first if all(each == first for each in lists) else list(dict.fromkeys(chain(*lists)))
    return [replace(run, trials=run.card.numbered_by(cases)) for run in runs]
