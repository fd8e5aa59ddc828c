"""What a model call cost. An unknown price gives None, never zero."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from whichlayer_collector._dialects.steps.hints import Price
from whichlayer_collector._trace import Step

_DATE = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8})$")
_BEDROCK_ID = re.compile(
    r"(?:[a-z-]+\.){1,2}[a-z][\w.-]*(?:-v\d+(?::\d+)?|-\d+:\d+)|"
    r"(?:[a-z-]+\.)?(?:anthropic|amazon)\.[\w.:-]+"
)
_SELLERS = {
    "gcp.gen_ai": "google",
    "x_ai": "x-ai",
    # These are frameworks, which say nothing of who sold the call.
    "strands-agents": None,
    "gcp.vertex.agent": None,
}
"""Providers that the table knows by another name."""


def own_cost(step: Step, prices: Mapping[str, Price]) -> float | None:
    """By the user's table. A name there also stands for its dated versions, from any provider."""
    if not prices or not step.model or step.input_tokens is None:
        return None
    by_name = {name.lower(): price for name, price in prices.items()}
    model = step.model.lower()
    bare = model.rpartition("/")[2]
    names = (model, _DATE.sub("", model), bare, _DATE.sub("", bare))
    price = next((by_name[name] for name in names if name in by_name), None)
    if price is None or (step.output_tokens is None and price.output):
        return None
    total, read, written = _input_tokens(step)
    millionths = (
        (total - read - written) * price.input
        + read * (price.input if price.cache_read is None else price.cache_read)
        + written * (price.input if price.cache_write is None else price.cache_write)
        + (step.output_tokens or 0) * price.output
    )
    return millionths / 1e6


def list_cost(step: Step, start_ns: int) -> float | None:
    """In US dollars, by the table that comes with genai-prices, as of the time of the call."""
    if not step.model or step.input_tokens is None:
        return None
    if step.output_tokens is None and "embed" not in step.model.lower():
        return None
    from genai_prices import Usage, calc_price

    total, read, written = _input_tokens(step)
    for provider, model in _offers(step.provider, step.model):
        try:
            usage = Usage(
                input_tokens=total,
                cache_read_tokens=read or None,
                cache_write_tokens=written or None,
                output_tokens=step.output_tokens,
            )
            when = datetime.fromtimestamp(start_ns / 1e9, UTC)
            found = calc_price(usage, model, provider_id=provider, genai_request_timestamp=when)
        except (LookupError, ValueError, ArithmeticError):
            continue
        return float(found.total_price)
    return None


def _offers(provider: str | None, model: str) -> Iterator[tuple[str | None, str]]:
    """Who may have sold the call. A provider that the table lacks never gets another's price."""
    provider = _SELLERS.get(provider, provider) if provider else None
    # Google and Bedrock may write a model as the path of a resource.
    if model.startswith(("models/", "projects/", "publishers/", "arn:")):
        model = model.rpartition("/")[2]
    if provider is None and _BEDROCK_ID.fullmatch(model):
        provider = "aws"
    yield provider, model
    if provider and "." in provider:
        yield provider.partition(".")[0], model
    maker, slash, rest = model.partition("/")
    if slash and provider in (None, "gateway", maker):
        yield maker, rest


def _input_tokens(step: Step) -> tuple[int, int, int]:
    """All of them, those read from a cache, and those written to one."""
    total = step.input_tokens or 0
    read, written = step.cache_read_tokens or 0, step.cache_write_tokens or 0
    # Some senders count cached tokens apart, which shows when they outnumber the input.
    return total if read + written <= total else total + read + written, read, written
