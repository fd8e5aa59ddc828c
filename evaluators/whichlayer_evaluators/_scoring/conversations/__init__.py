"""Checking a conversation: as a whole, and turn by turn. All of it is pure."""

from whichlayer_evaluators._scoring.conversations.checking import check_turns
from whichlayer_evaluators._scoring.conversations.ending import left_a_question, reached_max_turns
from whichlayer_evaluators._scoring.conversations.merging import in_turn, part_of
from whichlayer_evaluators._scoring.conversations.views import (
    as_a_later_turn,
    as_graded,
    labelled_turns,
    turn_view,
)

__all__ = [
    "as_a_later_turn",
    "as_graded",
    "check_turns",
    "in_turn",
    "labelled_turns",
    "left_a_question",
    "part_of",
    "reached_max_turns",
    "turn_view",
]
