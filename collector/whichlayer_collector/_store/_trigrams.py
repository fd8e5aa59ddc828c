"""Narrowing a search for rare words by SQLite's index of each three letters in a row."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Select, column, func, select, table

from whichlayer_collector._store._search import folded
from whichlayer_collector._store._tables import summaries
from whichlayer_collector._store._values import storable

_INDEX = table("trigrams", column("rowid"), column("trigrams"))
_EXISTS = "SELECT 1 FROM sqlite_master WHERE name = 'trigrams'"
# With more candidates than this, reading summaries newest first fills a page sooner.
_MOST_CANDIDATES = 2000
_MOST_TRIGRAMS = 40


def narrowed(connection: Connection, query: Select[Any], words: Iterable[str]) -> Select[Any]:
    """The index only rules summaries out: the query still decides what matches."""
    texts = [storable(folded(word)) for word in words]
    threes = dict.fromkeys(text[at : at + 3] for text in texts for at in range(len(text) - 2))
    if not threes or connection.dialect.name != "sqlite":
        return query
    if not connection.exec_driver_sql(_EXISTS).first():
        return query
    quoted = ['"{}"'.format(three.replace('"', '""')) for three in threes]
    candidates = select(_INDEX.c.rowid).where(
        _INDEX.c.trigrams.match(" ".join(quoted[:_MOST_TRIGRAMS]))
    )
    count = select(func.count()).select_from(candidates.limit(_MOST_CANDIDATES).subquery())
    if connection.scalar(count) == _MOST_CANDIDATES:
        return query
    return query.where(summaries.c.trace_key.in_(candidates))
