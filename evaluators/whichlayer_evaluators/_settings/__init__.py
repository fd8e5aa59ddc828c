"""The settings file."""

from whichlayer_evaluators._settings.alerts import AlertSettings, WebhookSettings
from whichlayer_evaluators._settings.endpoint import PLACEHOLDER, SECRET, EndpointSettings
from whichlayer_evaluators._settings.fields import checked_url
from whichlayer_evaluators._settings.gate import GateSettings
from whichlayer_evaluators._settings.judge import JudgeSettings
from whichlayer_evaluators._settings.loading import golden_of, load_settings
from whichlayer_evaluators._settings.masking import run_masker
from whichlayer_evaluators._settings.reply_paths import NoMatch, at_path, described
from whichlayer_evaluators._settings.rubrics import OwnPrompt, PromptName, RelevanceExample, Rubric
from whichlayer_evaluators._settings.schema import DEFAULT_THRESHOLD, Constraint, Limits, Settings
from whichlayer_evaluators._settings.starter import write_starter
from whichlayer_evaluators._settings.user_code import load
from whichlayer_evaluators._settings.user_errors import error_line

__all__ = [
    "DEFAULT_THRESHOLD",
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
    "error_line",
    "golden_of",
    "load",
    "load_settings",
    "run_masker",
    "write_starter",
]
