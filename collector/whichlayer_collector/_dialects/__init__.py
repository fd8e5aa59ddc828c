"""Spans in, traces out."""

from whichlayer_collector._dialects.assembly import assemble
from whichlayer_collector._dialects.chat_log import LogError, check_log, turns_of_log
from whichlayer_collector._dialects.hints import NO_HINTS, Hints, Price
from whichlayer_collector._dialects.prices import own_cost
from whichlayer_collector._dialects.refused_writes import with_refusal
from whichlayer_collector._dialects.turns import MOST_TURNS, TOO_MANY_TURNS, conversation_of
from whichlayer_collector._dialects.unseen import REMEMBERED

__all__ = [
    "MOST_TURNS",
    "NO_HINTS",
    "REMEMBERED",
    "TOO_MANY_TURNS",
    "Hints",
    "LogError",
    "Price",
    "assemble",
    "check_log",
    "conversation_of",
    "own_cost",
    "turns_of_log",
    "with_refusal",
]
