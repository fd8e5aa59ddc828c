"""Spans in, traces out."""

from whichlayer_collector._dialects._assembly import assemble

__all__ = ["assemble"]
