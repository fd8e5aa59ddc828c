"""What scoring says of one trial: its results, its bucket and its cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from whichlayer_evaluators._model.result import Layer, Result

Cause = Layer | Literal["unknown"]
CAUSES: tuple[Cause, ...] = (*Layer, "unknown")


class Bucket(StrEnum):
    """What happened in a trial. The members are in order: a trial goes in the first that fits.

    `CORRECT`, `ESCALATED` and `LUCKY` pass, `UNGRADED` is unknown, and the rest fail. Each member
    equals its name in lower case.

    Example:
        >>> [trial.case for trial in run.trials() if trial.bucket is Bucket.GUESSED]
    """

    VIOLATED = "violated"
    CRASHED = "crashed"
    GUESSED = "guessed"
    ESCALATED = "escalated"
    MISSED = "missed"
    WRONG = "wrong"
    UNSUPPORTED = "unsupported"
    PARTIAL = "partial"
    UNGRADED = "ungraded"
    LUCKY = "lucky"
    CORRECT = "correct"


PASSING = frozenset({Bucket.CORRECT, Bucket.ESCALATED, Bucket.LUCKY})


def passes(bucket: Bucket) -> bool | None:
    """None for an ungraded trial."""
    return None if bucket is Bucket.UNGRADED else bucket in PASSING


DECIDING = ("escalation", "actions", "correctness", "faithfulness", "constraints")
"""These checks can put a trial in a failing bucket, so an error in one leaves it ungraded."""
DECIDING_IF_FORBIDDEN = {"routing": "forbidden_sources", "tools": "forbidden_tools"}
"""So can these, where the case has that label."""

DEFAULT_COSTS: dict[Bucket, float] = {
    Bucket.VIOLATED: 10,
    Bucket.CRASHED: 5,
    Bucket.GUESSED: 10,
    Bucket.ESCALATED: 0,
    Bucket.MISSED: 3,
    Bucket.WRONG: 10,
    Bucket.UNSUPPORTED: 8,
    Bucket.PARTIAL: 2,
    Bucket.LUCKY: 1,
    Bucket.CORRECT: 0,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    checks: Mapping[str, Result]
    bucket: Bucket
    cause: Cause | None
    also: tuple[Layer, ...]
    """Other layers that failed, downstream of the cause."""
    reason: str
    """Why this cause, in the user's terms; with no cause, why this bucket."""
    cost: float | None
    """The bucket's cost times the case's weight. None when ungraded."""
    turn: int | None = None
    step: str | None = None
    """The place of the cause: its turn, from 1, and the id of its span."""
    patterns: tuple[str, ...] = ()
    """For a fault in a tool call, what it has in common with others."""
