"""Spans in, traces out, and the store that keeps them."""

from whichlayer_collector._trace import Citation, Ending, Step, StepKind, Trace, Turn

__all__ = ["Citation", "Ending", "Step", "StepKind", "Trace", "Turn"]
