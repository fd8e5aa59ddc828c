"""Faithfulness and citations against people's labels of support."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GroupKFold

from labelled.rows import Row, documents_of, group_of, searched
from whichlayer_collector import Citation
from whichlayer_evaluators import Case, Result, Status
from whichlayer_evaluators._checks._citations import Citations
from whichlayer_evaluators._checks._faithfulness import Faithfulness
from whichlayer_evaluators._result import Support
from whichlayer_evaluators._verifier import Verifier, claims

MOST_FLAGGED = 0.15
_THRESHOLDS = [round(0.1 * step, 1) for step in range(5, 31)]


@dataclass(frozen=True)
class Checked:
    """One set's rows with their results. Those that gave an error are only counted."""

    rows: list[Row]
    results: list[Result]
    errors: int
    cpu_seconds: float

    @property
    def sound(self) -> list[bool]:
        return [row["supported"] for row in self.rows]

    def flagged(self, threshold: float | None = None) -> list[bool]:
        """As the check decided, or as the offline verifier would at another threshold."""
        if threshold is None:
            return [result.status is Status.FAIL for result in self.results]
        return [_worst_novelty(result) > threshold for result in self.results]

    def ranking(self) -> tuple[float, float]:
        """The AUROC of our score, and of mean word coverage."""
        ours = [1 if result.score is None else result.score for result in self.results]
        plain = [word_coverage(row) for row in self.rows]
        return roc_auc_score(self.sound, ours), roc_auc_score(self.sound, plain)


def checked(rows: Sequence[Row], verifier: Verifier, *, cited: bool) -> Checked:
    """With `cited`, each claim cites the row's contexts, and the citations check decides."""
    check = Citations(verifier) if cited else Faithfulness(verifier)
    started = time.process_time()
    results = []
    for row in rows:
        documents = documents_of(row)
        made = claims(row["answer"]) if cited else []
        citations = tuple(Citation(str(d.id), claim.text) for claim in made for d in documents)
        trace = searched(row["question"], row["answer"], documents, citations=citations)
        results.append(check(trace, Case(id=row["id"], question=row["question"])))
    kept = [pair for pair in zip(rows, results, strict=True) if pair[1].status is not Status.ERROR]
    seconds = time.process_time() - started
    return Checked([r for r, _ in kept], [r for _, r in kept], len(rows) - len(kept), seconds)


def accuracy(sound: Sequence[bool], flagged: Sequence[bool]) -> tuple[float, float]:
    """Balanced accuracy, and the share of sound answers flagged."""
    false_alarms = fmean(flag for ok, flag in zip(sound, flagged, strict=True) if ok)
    return balanced_accuracy_score(sound, [not flag for flag in flagged]), false_alarms


def fitted_threshold(found: Checked, among: Sequence[int] | None = None) -> float:
    """The lowest that flags few enough sound answers, with a quarter of that allowance to spare."""
    sound = found.sound
    rows = [i for i in (range(len(sound)) if among is None else among) if sound[i]]
    worst = np.array([_worst_novelty(found.results[i]) for i in rows])
    allowed = (t for t in _THRESHOLDS if (worst > t).mean() <= 0.75 * MOST_FLAGGED)
    return next(allowed, _THRESHOLDS[-1])


def cross_validated(found: Checked) -> list[bool]:
    """Each row flagged at a threshold that was fitted without its group."""
    flagged = [False] * len(found.rows)
    groups = [group_of(row) for row in found.rows]
    for train, test in GroupKFold(5).split(groups, groups=groups):
        by_fold = found.flagged(fitted_threshold(found, list(train)))
        for index in test:
            flagged[index] = by_fold[index]
    return flagged


def word_coverage(row: Row) -> float:
    """The mean over sentences of the share of their words that the contexts have."""
    known = set(re.findall(r"\w+", " ".join(row["contexts"]).lower()))
    sentences = (re.findall(r"\w+", s.lower()) for s in re.split(r"(?<=[.!?])\s+", row["answer"]))
    return fmean([fmean(word in known for word in words) for words in sentences if words] or [1])


def _worst_novelty(result: Result) -> float:
    def novelty(support: Support, measured: float | None) -> float:
        return (math.inf if support is Support.UNSUPPORTED else 0) if measured is None else measured

    return max((novelty(v.support, v.novelty) for v in result.verdicts), default=0)
