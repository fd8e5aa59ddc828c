"""Runs that a page starts: what it may choose from, and the processes that make them."""

from whichlayer_app._launching._launcher import MOST_AT_ONCE, Launch, Launcher
from whichlayer_app._launching._offer import Library, Loaded, Offer
from whichlayer_app._launching._order import LONGEST_PROMPT, Wishes, order_for, prompts_of

__all__ = [
    "LONGEST_PROMPT",
    "MOST_AT_ONCE",
    "Launch",
    "Launcher",
    "Library",
    "Loaded",
    "Offer",
    "Wishes",
    "order_for",
    "prompts_of",
]
