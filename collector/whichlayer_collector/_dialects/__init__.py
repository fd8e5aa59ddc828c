"""Spans in, traces out.

- `libraries/` has the dialects: a file for each, from one span to a `Reading`.
- `reading/` has what they share: messages, documents, results and counts, in their many shapes.
- `steps/` completes a step whatever its dialect: its evidence, its failure, its price, the hints.
- `assembly/` puts the readings of one trace id together, as a `Trace` for each question.
- `conversations/` joins those into conversations, and reads chat logs.
"""

from whichlayer_collector._dialects.assembly import REMEMBERED, assemble
from whichlayer_collector._dialects.conversations import (
    MOST_TURNS,
    TOO_MANY_TURNS,
    LogError,
    check_log,
    conversation_of,
    turns_of_log,
)
from whichlayer_collector._dialects.steps import NO_HINTS, Hints, Price, own_cost, with_refusal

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
