"""Suggesting a case's labels from what the agent did in a recorded conversation."""

from whichlayer_evaluators._curation.suggesting.conversations import (
    agents_in,
    case_of_conversation,
    split_session,
    whole_conversation,
    with_later_turns,
)
from whichlayer_evaluators._curation.suggesting.documents import Evidence, named_documents
from whichlayer_evaluators._curation.suggesting.doubts import Complaint, complaints, doubts_about
from whichlayer_evaluators._curation.suggesting.suggestion import Suggestion, filled, suggest

__all__ = [
    "Complaint",
    "Evidence",
    "Suggestion",
    "agents_in",
    "case_of_conversation",
    "complaints",
    "doubts_about",
    "filled",
    "named_documents",
    "split_session",
    "suggest",
    "whole_conversation",
    "with_later_turns",
]
