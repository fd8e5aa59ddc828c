"""Conversations, from the traces of their turns or from a chat log."""

from whichlayer_collector._dialects.conversations.chat_log import LogError, check_log, turns_of_log
from whichlayer_collector._dialects.conversations.turns import (
    MOST_TURNS,
    TOO_MANY_TURNS,
    conversation_of,
)

__all__ = [
    "MOST_TURNS",
    "TOO_MANY_TURNS",
    "LogError",
    "check_log",
    "conversation_of",
    "turns_of_log",
]
