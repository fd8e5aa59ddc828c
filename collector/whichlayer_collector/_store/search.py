"""Which traces a list should show."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Select, exists, select, tuple_

from whichlayer_collector._store.tables import summaries, tags, traces
from whichlayer_collector._store.values import digest, to_json
from whichlayer_collector._trace import Trace

# OTLP's times are unsigned, and the databases' integers are not.
_LAST_NS = 2**63 - 1
# PostgreSQL limits the size of an index's entry.
NAME_LENGTH = 500
SEVERAL_AGENTS = digest("several agent calls")


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    """A trace must match all that is given. Of one with several agent calls, any call may."""

    since_ns: int | None = None
    until_ns: int | None = None
    """It started before this."""
    words: tuple[str, ...] = ()
    """Each is somewhere in its name, question, answer or error, in upper or lower case."""
    tags: tuple[tuple[str, str], ...] = ()
    ending: str | None = None
    name: str | None = None
    id: str | None = None
    """A trace id, or its start."""

    def at_any_time(self) -> "Search":
        return replace(self, since_ns=None, until_ns=None)

    def fits(self, call: Trace) -> bool:
        """Whether one agent call of a trace that was found has the name, ending, tags and words."""
        text = searched_text(call) if self.words else ""
        return (
            self.name in (None, call.name)
            and self.ending in (None, call.ending)
            and all(call.tags.get(name) == value for name, value in self.tags)
            and all(folded(word) in text for word in self.words)
        )


EVERYTHING = Search()


def words_of(text: str) -> tuple[str, ...]:
    """Double quotes hold a phrase together."""
    return tuple(phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', text))


def folded(text: str) -> str:
    """Done here because SQLite knows the case of ASCII only, and PostgreSQL that of its locale."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def tag_digest(name: str, value: str) -> str:
    return digest(to_json([name, value]))


def searched_text(call: Trace) -> str:
    texts = call.name, call.question, call.answer, call.error
    return "\n".join(folded(text) for text in texts if text)


def digests_of(calls: Sequence[Trace]) -> set[str]:
    """What the table of tags finds a trace by. A summary's columns are of its first call alone."""
    found = {tag_digest(*tag) for call in calls for tag in call.tags.items()}
    for call in calls[1:]:
        found |= {SEVERAL_AGENTS, *_of_a_later_call(call.name, call.ending.value)}
    return found


def _of_a_later_call(name: str | None, ending: str | None) -> list[str]:
    given = {"name": name, "ending": ending}
    return [digest(to_json({key: value})) for key, value in given.items() if value is not None]


def matching_any_call(search: Search, after: tuple[int, str] | None = None) -> list[Select[Any]]:
    """One query for first calls, and if need be one for later calls, so that each has an index."""
    queries = [matching(search, after)]
    if later := _of_a_later_call(search.name, search.ending):
        queries.append(matching(replace(search, name=None, ending=None), after, later))
    return queries


def matching(
    search: Search, after: tuple[int, str] | None = None, having: Sequence[str] = ()
) -> Select[Any]:
    """Summaries, newest first, from after the trace with this start and id, and these digests."""
    query = select(summaries)
    digests = [*having, *(tag_digest(*tag) for tag in search.tags)]
    # Each index ends in the order of listing, so a page needs no sort however deep it lies.
    ordered = tags if digests else summaries
    if digests:
        query = query.join(tags, tags.c.trace_key == summaries.c.trace_key)
        query = query.where(tags.c.digest == digests[0])
    for further in digests[1:]:
        other = tags.alias()
        query = query.where(
            exists().where(other.c.trace_key == summaries.c.trace_key, other.c.digest == further)
        )
    if search.since_ns is not None:
        query = query.where(ordered.c.start_ns >= within_range(search.since_ns))
    if search.until_ns is not None:
        query = query.where(ordered.c.start_ns < within_range(search.until_ns))
    for word in search.words:
        query = query.where(summaries.c.folded.contains(folded(word), autoescape=True))
    if search.ending is not None:
        query = query.where(summaries.c.ending == search.ending)
    if search.name is not None:
        query = query.where(summaries.c.name == search.name[:NAME_LENGTH])
    if search.id is not None:
        start = search.id.lower().encode("ascii", "replace").decode().replace("\0", "?")
        ids = traces.c.trace_id.between(start.ljust(32, "0"), start.ljust(32, "f"))
        query = query.where(summaries.c.trace_key.in_(select(traces.c.key).where(ids)))
    if after is not None:
        query = query.where(tuple_(ordered.c.start_ns, ordered.c.trace_id) < after)
    return query.order_by(ordered.c.start_ns.desc(), ordered.c.trace_id.desc())


def within_range(time_ns: int) -> int:
    return min(max(time_ns, 0), _LAST_NS)
