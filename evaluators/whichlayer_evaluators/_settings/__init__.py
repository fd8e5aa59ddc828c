"""The settings file."""

from whichlayer_evaluators._settings._loading import load_settings
from whichlayer_evaluators._settings._model import Constraint, Limits, Settings

__all__ = ["Constraint", "Limits", "Settings", "load_settings"]
