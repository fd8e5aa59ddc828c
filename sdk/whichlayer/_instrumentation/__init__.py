"""Turning on the tracing of the libraries that an agent uses. It loads OpenTelemetry's SDK."""

from whichlayer._instrumentation.process import instrumentation

__all__ = ["instrumentation"]
