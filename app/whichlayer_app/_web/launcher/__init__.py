"""Runs that a page starts: what it may choose from, and the processes that make them."""

from whichlayer_app._web.launcher.choices import Library, Offer
from whichlayer_app._web.launcher.form import LONGEST_PROMPT, Wishes, order_for, prompts_of
from whichlayer_app._web.launcher.processes import Launch, Launcher

__all__ = [
    "LONGEST_PROMPT",
    "Launch",
    "Launcher",
    "Library",
    "Offer",
    "Wishes",
    "order_for",
    "prompts_of",
]
