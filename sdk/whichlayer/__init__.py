"""Record an agent's decisions as OpenTelemetry spans."""

from whichlayer._document import Document

__all__ = ["Document"]
