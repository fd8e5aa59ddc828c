"""What judges were asked, and what that cost."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from whichlayer_collector import Step, StepKind
from whichlayer_collector._dialects import Price, own_cost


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


_meter: ContextVar[list[JudgeUsage] | None] = ContextVar("judge_usage", default=None)


@contextmanager
def metered() -> Iterator[list[JudgeUsage]]:
    """Collect the usage of this context's questions. A new thread needs a copy of the context."""
    used: list[JudgeUsage] = []
    token = _meter.set(used)
    try:
        yield used
    finally:
        _meter.reset(token)


def record(usage: JudgeUsage) -> None:
    if (used := _meter.get()) is not None:
        used.append(usage)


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


def cost_of(
    model: str, url: str, prices: Mapping[str, Price], sent: int | None, received: int | None
) -> float | None:
    """By the user's prices, else by the list price of whoever is at `url`. Never another's."""
    if sent is None or received is None:
        return None
    call = Step(
        kind=StepKind.MODEL, name=model, model=model, input_tokens=sent, output_tokens=received
    )
    if (own := own_cost(call, prices)) is not None:
        return own
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=sent, output_tokens=received)
    try:
        return float(calc_price(usage, model, provider_api_url=url).total_price)
    except (LookupError, ValueError, ArithmeticError):
        return None
