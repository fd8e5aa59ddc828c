"""A question that somebody asked, wherever it was recorded."""

from dataclasses import dataclass

from whichlayer_collector import Turn


@dataclass(frozen=True, slots=True)
class UserQuestion:
    question: str
    origin: str
    """A trace's id, a ticket's, or a place in a file."""
    history: tuple[Turn, ...] = ()
    accepted_answer: str | None = None
    """From a person. What the agent said is never kept here."""
    time_ns: int | None = None
    follow_ups: tuple[str, ...] = ()
    """The user's later messages, in a live conversation."""
    span_id: str | None = None
    """Of the agent call, since a trace may hold several."""
