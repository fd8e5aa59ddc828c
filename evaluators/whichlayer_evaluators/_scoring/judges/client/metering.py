"""Counting calls to judges as they are made, and pricing them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from whichlayer_collector import Step, StepKind
from whichlayer_collector._dialects import Price, own_cost
from whichlayer_evaluators._model import JudgeUsage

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
