"""Spans in, traces out."""

from whichlayer_collector._dialects._assembly import assemble
from whichlayer_collector._dialects._hints import NO_HINTS, Hints, Price
from whichlayer_collector._dialects._prices import own_cost

__all__ = ["NO_HINTS", "Hints", "Price", "assemble", "own_cost"]
