"""What judges were asked, and what that cost."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeUsage:
    """One judge's work. An amount is None when it is unknown for any of the calls."""

    judge: str
    calls: int = 0
    """Replies received, repairs included."""
    cached: int = 0
    """Replies taken from the cache, which cost nothing."""
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0.0
    adjustments: tuple[str, ...] = ()
    """How requests were changed to suit the endpoint, such as "no temperature"."""


def by_judge(usages: Iterable[JudgeUsage]) -> tuple[JudgeUsage, ...]:
    totals: dict[str, JudgeUsage] = {}
    for b in usages:
        a = totals.get(b.judge) or JudgeUsage(judge=b.judge)
        totals[b.judge] = JudgeUsage(
            judge=b.judge,
            calls=a.calls + b.calls,
            cached=a.cached + b.cached,
            input_tokens=_sum(a.input_tokens, b.input_tokens),
            output_tokens=_sum(a.output_tokens, b.output_tokens),
            cost=None if a.cost is None or b.cost is None else a.cost + b.cost,
            adjustments=tuple(sorted({*a.adjustments, *b.adjustments})),
        )
    return tuple(totals[name] for name in sorted(totals))


def _sum(a: int | None, b: int | None) -> int | None:
    return None if a is None or b is None else a + b
