"""Scores of the ranked hits, equal to trec_eval's. They pass unless a threshold is set."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, counted
from whichlayer_evaluators._scoring.checks.needs import Need, comparable_needs, identity
from whichlayer_evaluators._scoring.checks.recall import retrieval_unmeasured

Grades = Sequence[float]
Measure = Callable[[Grades, Grades, int | None], float]
"""From the grade of each hit in rank order (cut at k), the grade of each need, and k."""


def _precision(hits: Grades, needed: Grades, k: int | None) -> float:
    return sum(map(bool, hits)) / (k or len(hits) or 1)


def _recall(hits: Grades, needed: Grades, k: int | None) -> float:
    return sum(map(bool, hits)) / len(needed)


def _mrr(hits: Grades, needed: Grades, k: int | None) -> float:
    return next((1 / rank for rank, grade in enumerate(hits, 1) if grade), 0)


def _average_precision(hits: Grades, needed: Grades, k: int | None) -> float:
    ranks = [rank for rank, grade in enumerate(hits, 1) if grade]
    return math.fsum(found / rank for found, rank in enumerate(ranks, 1)) / len(needed)


def _ndcg(hits: Grades, needed: Grades, k: int | None) -> float:
    def gain(grades: Grades) -> float:
        return math.fsum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))

    return min(1, gain(hits) / gain(sorted(needed, reverse=True)[:k]))


MEASURES: dict[str, Measure] = {
    "recall": _recall,
    "precision": _precision,
    "mrr": _mrr,
    "ndcg": _ndcg,
    "average_precision": _average_precision,
}


@dataclass(frozen=True)
class Ranking:
    """One of `MEASURES` over the hits of all searches, in the order they first came back."""

    layer: ClassVar[Layer] = Layer.RETRIEVAL

    measure: str
    k: int | None = None
    id_key: str | None = None

    @property
    def name(self) -> str:
        return f"{self.measure}@{self.k}" if self.k else self.measure

    def __call__(self, trace: Trace, case: Case) -> Result:
        needs = comparable_needs(trace, case, self.id_key)
        # Labelled both ways, one hit would count twice.
        needs = tuple(need for need in needs if need.passage is None) or needs
        if unmeasured := retrieval_unmeasured(trace, case, needs):
            return unmeasured
        hits = _grades(trace, needs, self.id_key)[: self.k]
        score = MEASURES[self.measure](hits, [need.grade for need in needs], self.k)
        ranks = [str(rank) for rank, grade in enumerate(hits, 1) if grade]
        where = f"at rank {', '.join(ranks[:10])}" if ranks else "in none"
        return Result.passed(score, f"needed evidence {where} of {counted(len(hits), 'hit')}")


def _grades(trace: Trace, needs: Sequence[Need], id_key: str | None) -> list[float]:
    """Repeats count once. A tool's result is a hit only if it has an id or is needed."""
    grades: list[float] = []
    met: set[Need] = set()
    seen: set[str] = set()
    for step in trace.lookups:
        for document in step.documents or ():
            name = identity(document, id_key)
            if meets := [need for need in needs if need.met_by(document)]:
                grades += [need.grade for need in meets if need not in met]
                met.update(meets)
            elif name not in seen and (step.kind is StepKind.RETRIEVAL or document.id is not None):
                grades.append(0)
            seen.add(name)
    return grades
