"""What is kept of asking an endpoint one question."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal


def trial_span_id(trace_id: str) -> str:
    """The parent that a trial's request names. By it, a monitor of any store knows the trial."""
    return blake2b(trace_id.encode(), digest_size=8, person=b"whichlayer").hexdigest()


@dataclass(frozen=True, slots=True)
class Listing:
    """One result, as the endpoint described it."""

    title: str | None
    url: str | None
    date: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    trace_id: str
    span_id: str
    """With the trace id, what the last request's traceparent said."""
    status: int | None = None
    """None where no reply came."""
    seconds: float
    """Of the last request alone: waits for the rate limit and for retries are ours."""
    requests: int
    api_version: str | None = None
    result_count: int | None = None
    results: tuple[Listing, ...] = ()
    search_only: bool = False
    synthesis_model: str | None = None
    synthesis_adjustments: tuple[str, ...] = ()
    """How its request was changed to suit the model, such as "no temperature"."""
    wait_for_spans: float = 0
    problem: str | None = None
    fault: Literal["endpoint", "ours", "synthesis"] | None = None
    """Whose the problem is. Only the endpoint's own is a crash."""
