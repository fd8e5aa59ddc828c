"""One result of a check, from its results for the parts of a conversation."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from whichlayer_evaluators._model import Result, Status

_WORST_FIRST = (Status.FAIL, Status.ERROR, Status.PASS, Status.SKIP)
_UNLABELLED = Result.skipped("the turn has no such label")


def merged(results: Sequence[Result]) -> Result:
    """The worst decides, and of equals the first. The score is the mean of those that have one."""
    worst = min(results, key=lambda r: (not r.violation, _WORST_FIRST.index(r.status)))
    scores = [result.score for result in results if result.score is not None]
    signed = next((result for result in (worst, *results) if result.decided_by), worst)
    has_place = worst.turn is not None and worst.status in (Status.FAIL, Status.ERROR)
    return replace(
        worst,
        score=None if worst.score is None else fmean(scores),
        reason=in_turn(worst.turn, worst.reason) if has_place else worst.reason,
        turn=worst.turn if has_place else None,
        verdicts=tuple(
            replace(verdict, turn=verdict.turn or result.turn)
            for result in results
            for verdict in result.verdicts
        ),
        opinions=tuple(opinion for result in results for opinion in result.opinions),
        disagreement=any(result.disagreement for result in results),
        decided_by=signed.decided_by,
        prompt_version=signed.prompt_version,
    )


def with_parts(whole: Result, of_turns: Sequence[Result]) -> Result:
    """Keep what each labelled turn gave, since each is diagnosed by its own labels."""
    parts = (replace(part, verdicts=(), opinions=()) for part in (whole, *of_turns))
    return replace(merged([whole, *of_turns]), parts=tuple(parts))


def part_of(result: Result, turn: int | None) -> Result:
    """For a labelled turn, or with None for the rest of the conversation."""
    if turn is None:
        return result.parts[0] if result.parts else result
    # The parts are in the order of their turns.
    at = bisect_left(result.parts, turn, 1, key=lambda part: part.turn or 0)
    return (
        result.parts[at]
        if result.parts[at : at + 1] and result.parts[at].turn == turn
        else _UNLABELLED
    )


def in_turn(turn: int | None, reason: str) -> str:
    return reason if turn is None or reason.startswith("turn ") else f"turn {turn}: {reason}"
