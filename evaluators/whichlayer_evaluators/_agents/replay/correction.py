"""What a replay changes in what the agent's layers give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from whichlayer import Document
from whichlayer_evaluators._model import ToolCall

Part = Literal["sources", "query", "documents", "keep", "arguments", "reads"]


@dataclass(slots=True)
class Shortfall:
    """Where added documents were not what the agent's own search would have given."""

    made_up: set[str] = field(default_factory=set)
    """The fields that no recording and no corpus row could fill."""
    scored: bool = False
    """They were given a score, which no search gave them for this query."""
    unbuilt: set[str] = field(default_factory=set)
    """The steps that return documents in a form in which no other could be made."""
    unread: str | None = None
    """Why a skipped read could not be made."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """Each part keeps the type, order and, where it can, the length of what it replaces."""

    sources: tuple[str, ...] | None = None
    """What routers return. Where a trial routed several times, they share these out.

    With no router, they take the place of a wrong `source` argument of a search.
    """
    query: str | None = None
    """In place of each rewriter's result, or with no rewriter, of each search's query."""
    replaces: Callable[[str], bool] | None = None
    """The queries that `query` takes the place of. With None, it is all of them."""
    documents: tuple[Document, ...] = ()
    """Put first in the results of each retriever or read-only tool of their source, and in place
    of such a call that raised. One with no source, or one that the run never consulted, fits any
    search. The last hits make room, but none that is listed here, so list all that are needed.
    """
    keep: Callable[[Document], bool] | None = None
    """The documents that no reranker may cut, and that never make room for another."""
    arguments: tuple[tuple[ToolCall, ToolCall], ...] = ()
    """A call like the first of a pair gets the arguments of the second. No write ever runs."""
    reads: tuple[ToolCall, ...] = ()
    """Made before the agent is asked, and put in its history with their results."""
    turn: int | None = None
    """The one turn that is corrected, but for `arguments`. With None, every turn is."""
