"""Collected traces with the monitor's scores: a page of them, one agent call, or a conversation."""

from whichlayer_evaluators._live.browsing.calls import (
    ScoredCall,
    calls_in,
    chosen_call,
    with_feedback,
)
from whichlayer_evaluators._live.browsing.conversation import ConversationPage, conversation_around
from whichlayer_evaluators._live.browsing.filters import CHOICES, FILTERS, Filters, read_filters
from whichlayer_evaluators._live.browsing.listing import CallList, find_calls, known_checks

__all__ = [
    "CHOICES",
    "FILTERS",
    "CallList",
    "ConversationPage",
    "Filters",
    "ScoredCall",
    "calls_in",
    "chosen_call",
    "conversation_around",
    "find_calls",
    "known_checks",
    "read_filters",
    "with_feedback",
]
