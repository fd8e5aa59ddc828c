"""Targets that are reached over HTTP. It knows nothing of checks or runs."""

from whichlayer_evaluators._agents.endpoints.asking import Conversed, Endpoint
from whichlayer_evaluators._agents.endpoints.errors import EndpointStopped
from whichlayer_evaluators._agents.endpoints.template import Template

__all__ = ["Conversed", "Endpoint", "EndpointStopped", "Template"]
