"""Replies that come as a stream of events."""

from whichlayer_evaluators._agents.endpoints.streams.events import events_in
from whichlayer_evaluators._agents.endpoints.streams.stream import Stream, error_reported

__all__ = ["Stream", "error_reported", "events_in"]
