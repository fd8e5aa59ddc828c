"""Narrowing a search for rare words by SQLite's index of each three letters in a row."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Select, column, func, select, table

from whichlayer_collector._store.search import folded
from whichlayer_collector._store.tables import summaries
from whichlayer_collector._store.values import storable

_INDEX = table("trigrams", column("rowid"), column("trigrams"))
_SEEN = table("trigrams_seen", column("term"), column("doc"))
_EXISTS = "SELECT 1 FROM sqlite_master WHERE name = 'trigrams_seen'"
# With more candidates than this, reading summaries newest first fills a page sooner.
_MOST_CANDIDATES = 2000
_MOST_TRIGRAMS = 40
_MOST_SHORT_WORDS = 4


def narrowed(connection: Connection, query: Select[Any], words: Iterable[str]) -> Select[Any]:
    """The index only rules summaries out: the query still decides what matches."""
    texts = [text for word in words if (text := storable(folded(word)))]
    if not texts or connection.dialect.name != "sqlite":
        return query
    if not connection.exec_driver_sql(_EXISTS).first():
        return query
    for candidates in _candidates(texts):
        count = select(func.count()).select_from(candidates.limit(_MOST_CANDIDATES).subquery())
        if connection.execute(count).scalar_one() < _MOST_CANDIDATES:
            return query.where(summaries.c.trace_key.in_(candidates))
    return query


def _candidates(texts: Sequence[str]) -> Iterator[Select[Any]]:
    """Sets of keys, each of which holds every match."""
    threes = dict.fromkeys(text[at : at + 3] for text in texts for at in range(len(text) - 2))
    if quoted := ['"{}"'.format(three.replace('"', '""')) for three in threes]:
        wanted = " ".join(quoted[:_MOST_TRIGRAMS])
        yield select(_INDEX.c.rowid).where(_INDEX.c.trigrams.match(wanted))
    # Many words of Chinese and Japanese have one letter or two. They begin a trigram.
    for text in [text for text in texts if len(text) < 3][:_MOST_SHORT_WORDS]:
        yield select(_SEEN.c.doc).where(_SEEN.c.term.between(text, text + "\U0010ffff" * 2))
