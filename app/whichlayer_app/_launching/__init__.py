"""Runs that a page starts: what it may choose from, and the processes that make them."""

from whichlayer_app._launching._launcher import Launch, Launcher
from whichlayer_app._launching._offer import Library, Offer
from whichlayer_app._launching._order import LONGEST_PROMPT, Wishes, order_for, prompts_of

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
