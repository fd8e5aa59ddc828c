"""Whole trials against people's ratings of models' answers, on MTRAG's human evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from scipy.stats import spearmanr

from labelled.rows import Row, group_of, read_rows
from whichlayer import Document
from whichlayer_evaluators import Bucket, Case, Status
from whichlayer_evaluators._model import RecordedAnswer
from whichlayer_evaluators._model.outcome import PASSING, Outcome
from whichlayer_evaluators._runs.traces import reported_trace
from whichlayer_evaluators._scoring.scorer import Scorer

_TOP_MARK = 4
_POOR_MARK = 2


@dataclass(frozen=True)
class Shares:
    """Of some trials. The rest are ungraded."""

    trials: int
    passed: float
    failed: float

    def __str__(self) -> str:
        return f"{self.passed:.1%} pass and {self.failed:.1%} fail, of {self.trials}"


@dataclass(frozen=True)
class Rated:
    """The outcomes of models' answers to answerable questions."""

    rows: list[Row]
    outcomes: list[Outcome]
    """One for each row."""
    other_turn: list[Outcome]
    """Of each row's case, given the same model's answer to another turn of its conversation."""

    @property
    def top_marked(self) -> list[Outcome]:
        """Those with every rating at 4."""
        pairs = zip(self.rows, self.outcomes, strict=True)
        return [outcome for row, outcome in pairs if min(row["ratings"].values()) == _TOP_MARK]

    @property
    def unfaithful(self) -> list[Outcome]:
        """Those with faithfulness rated 2 or less."""
        pairs = zip(self.rows, self.outcomes, strict=True)
        return [outcome for row, outcome in pairs if row["ratings"]["faithfulness"] <= _POOR_MARK]

    def spearman(self) -> tuple[float, float]:
        """Of our faithfulness score against people's rating, and of Ragas's on the same rows.

        An answer that asserts nothing has no score, and counts as wholly faithful.
        """
        results = [outcome.checks["faithfulness"] for outcome in self.outcomes]
        ours = [1 if result.score is None else result.score for result in results]
        ragas = [row["ragas_faithfulness"] for row in self.rows]
        people = [row["ratings"]["faithfulness"] for row in self.rows]
        return float(spearmanr(ours, people).statistic), float(spearmanr(ragas, people).statistic)


def rated_rows(data: Path, every: int = 1) -> list[Row]:
    """Models' answers to answerable questions. People's own answers are the references."""
    rows = read_rows(data / "rated" / "mtrag.jsonl.gz", every)
    return [r for r in rows if r["answerability"] == "answerable" and r["model"] != "reference"]


def rated(rows: Sequence[Row], scorer_for: Callable[[str], Scorer]) -> Rated:
    """Scores each row as `whichlayer score --answers` does, with the scorer for its group."""
    pairs = [(row, other) for row in rows for other in _other_turns(row, rows)]
    return Rated(
        list(rows),
        [_scored(scorer_for(group_of(row)), row, row) for row in rows],
        [_scored(scorer_for(group_of(row)), row, other) for row, other in pairs],
    )


def shares(outcomes: Sequence[Outcome], check: str | None = None) -> Shares:
    """By the trials' buckets, or by the result of one check alone."""
    if check:
        passed = [outcome.checks[check].status is Status.PASS for outcome in outcomes]
        failed = [outcome.checks[check].status is Status.FAIL for outcome in outcomes]
    else:
        passed = [outcome.bucket in PASSING for outcome in outcomes]
        failed = [outcome.bucket not in {*PASSING, Bucket.UNGRADED} for outcome in outcomes]
    return Shares(len(outcomes), fmean(passed or [0]), fmean(failed or [0]))


def _other_turns(row: Row, rows: Sequence[Row]) -> list[Row]:
    return [
        other
        for other in rows
        if (group_of(other), other["model"]) == (group_of(row), row["model"]) and other is not row
    ]


def _scored(scorer: Scorer, asked: Row, answered: Row) -> Outcome:
    """The documents go with the answer, so only the reference can show that it is misplaced."""
    case = Case(
        id=asked["id"],
        question=asked["question"],
        history=asked["history"],
        expected_answer=(asked["expected_answer"],),
        should_escalate=False,
    )
    documents = tuple(Document(each["id"], each["text"]) for each in answered["documents"])
    recorded = RecordedAnswer(case_id=case.id, answer=answered["answer"], documents=documents)
    return scorer.score(reported_trace(recorded, case), case)
