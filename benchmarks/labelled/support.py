"""Faithfulness and citations against people's labels of support."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from labelled.rows import Row, documents_of, group_of, searched
from whichlayer_collector import Citation
from whichlayer_evaluators import Case, Result, Status
from whichlayer_evaluators._scoring.checks.citations import Citations
from whichlayer_evaluators._scoring.checks.faithfulness import Faithfulness
from whichlayer_evaluators._scoring.verifier import Verifier, claims

VerifierFor = Callable[[str], Verifier]
"""The verifier to use for a group of rows."""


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

    def flagged(self) -> list[bool]:
        return [result.status is Status.FAIL for result in self.results]

    def ranking(self) -> tuple[float, float]:
        """The AUROC of our score, and of mean word coverage."""
        ours = [1 if result.score is None else result.score for result in self.results]
        plain = [word_coverage(row) for row in self.rows]
        return roc_auc_score(self.sound, ours), roc_auc_score(self.sound, plain)


def always(verifier: Verifier) -> VerifierFor:
    return lambda _: verifier


def checked(rows: Sequence[Row], verifier_for: VerifierFor, *, cited: bool) -> Checked:
    """With `cited`, each claim cites the row's contexts, and the citations check decides."""
    started = time.process_time()
    results = []
    for row in rows:
        check = (Citations if cited else Faithfulness)(verifier_for(group_of(row)))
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


def word_coverage(row: Row) -> float:
    """The mean over sentences of the share of their words that the contexts have."""
    known = set(re.findall(r"\w+", " ".join(row["contexts"]).lower()))
    sentences = (re.findall(r"\w+", s.lower()) for s in re.split(r"(?<=[.!?])\s+", row["answer"]))
    return fmean([fmean(word in known for word in words) for words in sentences if words] or [1])
