"""Runs that a page starts: what it may choose from, and the processes that make them."""

from whichlayer_app._web.launcher.choices import ChoicesCache, RunChoices
from whichlayer_app._web.launcher.drafts import FormDraft
from whichlayer_app._web.launcher.form import LONGEST_PROMPT, RunForm, prompts_of, request_for
from whichlayer_app._web.launcher.launches import Launch, Launcher
from whichlayer_app._web.launcher.resuming import resume_request, why_not_resumable

__all__ = [
    "LONGEST_PROMPT",
    "ChoicesCache",
    "FormDraft",
    "Launch",
    "Launcher",
    "RunChoices",
    "RunForm",
    "prompts_of",
    "request_for",
    "resume_request",
    "why_not_resumable",
]
