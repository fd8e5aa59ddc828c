"""Collected traces with the monitor's scores: a page of them, one agent call, or a conversation."""

from whichlayer_evaluators._live.browsing.calls import (
    AgentCall,
    calls_in,
    chosen_call,
    with_feedback,
)
from whichlayer_evaluators._live.browsing.conversation import Conversation, conversation_around
from whichlayer_evaluators._live.browsing.filters import CHOICES, FILTERS, Filters, read_filters
from whichlayer_evaluators._live.browsing.listing import CallList, find_calls, known_checks

__all__ = [
    "CHOICES",
    "FILTERS",
    "AgentCall",
    "CallList",
    "Conversation",
    "Filters",
    "calls_in",
    "chosen_call",
    "conversation_around",
    "find_calls",
    "known_checks",
    "read_filters",
    "with_feedback",
]
