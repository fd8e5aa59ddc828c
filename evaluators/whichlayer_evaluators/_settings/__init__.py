"""The settings file."""

from whichlayer_evaluators._settings._alerts import AlertSettings, WebhookSettings
from whichlayer_evaluators._settings._endpoint import PLACEHOLDER, SECRET, EndpointSettings
from whichlayer_evaluators._settings._fields import checked_url
from whichlayer_evaluators._settings._gate import GateSettings
from whichlayer_evaluators._settings._judge import JudgeSettings
from whichlayer_evaluators._settings._loading import golden_of, load_settings
from whichlayer_evaluators._settings._model import Constraint, Limits, Settings
from whichlayer_evaluators._settings._reply_paths import NoMatch, at_path, described
from whichlayer_evaluators._settings._rubrics import OwnPrompt, PromptName, RelevanceExample, Rubric
from whichlayer_evaluators._settings._starter import write_starter

__all__ = [
    "PLACEHOLDER",
    "SECRET",
    "AlertSettings",
    "Constraint",
    "EndpointSettings",
    "GateSettings",
    "JudgeSettings",
    "Limits",
    "NoMatch",
    "OwnPrompt",
    "PromptName",
    "RelevanceExample",
    "Rubric",
    "Settings",
    "WebhookSettings",
    "at_path",
    "checked_url",
    "described",
    "golden_of",
    "load_settings",
    "write_starter",
]
