"""What a check returns."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Self

PEOPLE = "people"
"""The `decided_by` of a result that is a person's grade."""


class Layer(StrEnum):
    """The parts of an agent, in the order that evidence passes through them.

    A failed trial's cause is one of them, or "unknown". Each member equals its name in lower case.

    Example:
        >>> [trial.reason for trial in run.trials() if trial.cause is Layer.RETRIEVAL]
    """

    ROUTING = "routing"
    REWRITE = "rewrite"
    RETRIEVAL = "retrieval"
    TOOL = "tool"
    CONTEXT = "context"
    STOPPING = "stopping"
    GENERATION = "generation"
    CITATION = "citation"
    ESCALATION = "escalation"


class Status(StrEnum):
    """How a check ended. `SKIP` means that it does not apply, and `ERROR` that it was not measured.

    Example:
        >>> [name for name, result in trial.checks.items() if result.status is Status.FAIL]
    """

    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"
    ERROR = "error"


class Support(StrEnum):
    SUPPORTED = "supported"
    DOUBTFUL = "doubtful"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """How well evidence supports one claim of an answer."""

    claim: str
    support: Support
    score: float
    reason: str = ""
    document_id: str | None = None
    passage: str | None = None
    """The stretch of evidence that comes closest to the claim."""
    unsupported_words: tuple[str, ...] = ()
    novelty: float | None = None
    """What the offline verifier held to its threshold. None where a rule or a judge decided."""
    risk: float | None = None
    """The probability that it is unsupported, where the offline verifier's model decided."""
    features: tuple[float, ...] = ()
    """What the offline verifier's model was given, from which `calibrate` refits it."""
    turn: int | None = None
    """In a conversation, the turn whose reply makes the claim."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Opinion:
    """What one judge said of an answer, or of one claim or search result."""

    judge: str
    grade: str
    """On the check's own scale, such as "B" or "3". Of repeats, the median."""
    score: float
    """The grade, from 0 to 1."""
    reasoning: str
    weight: float = 1.0
    spread: float | None = None
    """The highest score of the judge's repeats less the lowest. None when it was asked once."""
    claim: str | None = None
    document_id: str | None = None
    rank: int | None = None
    """A search result's place, from 1."""


@dataclass(frozen=True, slots=True)
class Result:
    """One check's finding. A pass or fail has a score from 0 to 1; a skip or error has none.

    A check of your own returns one, made by `passed`, `failed`, `skipped` or `error`.

    Example:
        >>> def brief(trace, case):
        ...     if trace.answer is None:
        ...         return Result.skipped("there is no answer")
        ...     return Result.passed() if len(trace.answer) < 500 else Result.failed(0, "too long")
        >>> evaluate(agent, cases, checks=[brief])
    """

    status: Status
    score: float | None
    reason: str = ""
    evidence: tuple[str, ...] = ()
    """The ids, terms or facts that the reason is about."""
    _: KW_ONLY
    needs: str | None = None
    """For a skip: what would turn the check on, such as "a relevant_docs column"."""
    violation: bool = False
    """For a failure: the agent did something forbidden, which no good answer makes up for."""
    decided_by: str | None = None
    """The verifier or judge, where one decided."""

    # The rest is the record of a verifier or judge, and is not part of the Python API.
    # It has no underscores because stored results and JSON reports use these names.
    verdicts: tuple[Verdict, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    prompt_version: str | None = None
    disagreement: bool = False
    """The judges of a panel gave different grades."""
    warning: str | None = None
    """A reason to doubt the judge, such as that it is the agent's own model."""
    raw_reply: str | None = None
    """For an error: what the judge sent."""
    turn: int | None = None
    """In a conversation, the turn that the reason is about."""
    parts: tuple["Result", ...] = ()
    """Where follow-ups have labels: the result for the conversation, then for each of those."""
    machine: "Result | None" = None
    """Where a person's grade decided: what the check itself found."""

    def __post_init__(self) -> None:
        # Statuses are compared by identity, so a plain "fail" would go unnoticed.
        object.__setattr__(self, "status", Status(self.status))
        if self.status in (Status.PASS, Status.FAIL):
            if self.score is None or not 0 <= self.score <= 1:
                raise ValueError(f"a score runs from 0 to 1, not {self.score!r}")
        elif self.score is not None:
            raise ValueError(f"a result with status {self.status} has no score")
        if self.violation and self.status is not Status.FAIL:
            raise ValueError("only a failure can be a violation")

    @classmethod
    def passed(cls, score: float = 1.0, reason: str = "", evidence: Iterable[str] = ()) -> Self:
        """Say that the rule held.

        Args:
            score: From 0 to 1.
            reason: Why, in the user's terms.
            evidence: The ids, terms or facts that the reason is about.

        Example:
            >>> Result.passed(0.9, "9 of 10 sources are recent")
        """
        if score is False:
            raise ValueError("Result.passed takes a score, not a condition. Return Result.failed")
        return cls(Status.PASS, float(score), reason, _texts(evidence))

    @classmethod
    def failed(
        cls, score: float, reason: str, evidence: Iterable[str] = (), *, violation: bool = False
    ) -> Self:
        """Say that the agent was wrong.

        Args:
            score: From 0 to 1.
            reason: What went wrong, in words that someone can act on.
            evidence: The ids, terms or facts that the reason is about.
            violation: It did something forbidden, which no good answer makes up for.

        Example:
            >>> Result.failed(0, "it gave out a card number", violation=True)
        """
        return cls(Status.FAIL, float(score), reason, _texts(evidence), violation=violation)

    @classmethod
    def skipped(cls, reason: str, *, needs: str | None = None) -> Self:
        """Say that the check does not apply. The trial counts toward none of its figures.

        Args:
            reason: Why not.
            needs: What would turn the check on.

        Example:
            >>> Result.skipped("the case names no region", needs="a region column")
        """
        return cls(Status.SKIP, None, reason, needs=needs)

    @classmethod
    def error(cls, reason: str) -> Self:
        """Say that the check applies, but could not be measured. That is never a pass.

        Args:
            reason: What stood in the way.

        Example:
            >>> Result.error("the price list did not load")
        """
        return cls(Status.ERROR, None, reason)


def _texts(evidence: Iterable[str]) -> tuple[str, ...]:
    return (evidence,) if isinstance(evidence, str) else tuple(map(str, evidence))
