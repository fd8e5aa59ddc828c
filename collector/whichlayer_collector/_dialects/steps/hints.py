"""What the user knows about their traces, and the spans do not say."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from whichlayer._tracing import ToolRules


@dataclass(frozen=True, slots=True, kw_only=True)
class Price:
    """For a million tokens. Cached tokens with no price of their own cost as much as input."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Hints(ToolRules):
    sources: Mapping[str, str] = field(default_factory=dict)
    """By a span's or tool's name, the source that it consults."""
    id_key: str | None = None
    """The metadata key that identifies documents with no id."""
    prices: Mapping[str, Price] = field(default_factory=dict)
    """By a model's name."""


NO_HINTS = Hints()
