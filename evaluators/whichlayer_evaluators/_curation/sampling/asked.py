"""A question that somebody asked, wherever it was recorded."""

from dataclasses import dataclass

from whichlayer_collector import Turn


@dataclass(frozen=True, slots=True)
class Asked:
    question: str
    origin: str
    """A trace's id, a ticket's, or a place in a file."""
    history: tuple[Turn, ...] = ()
    accepted_answer: str | None = None
    """From a person. What the agent said is never kept here."""
    time_ns: int | None = None
