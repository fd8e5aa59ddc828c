"""The ways in which asking an endpoint fails."""

from whichlayer_evaluators._model import InputError


class EndpointStopped(InputError):
    """No further request can succeed, so the run stops with what it has saved."""


class Unreadable(Exception):
    """The reply does not have the shape that the settings describe. The trial is ungraded."""


class StreamFailed(Exception):
    """The stream reported an error, or was cut off. The trial has crashed."""
