"""Finding a run's trials by their marks and words, a page at a time."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from whichlayer_collector._store.database import upsert
from whichlayer_collector._store.search import folded
from whichlayer_collector._store.tables import listings, trials
from whichlayer_collector._store.values import digest

_PLACE = ("run_key", "position", "trial")


def write_listings(
    connection: Connection, entries: Iterable[tuple[Mapping[str, int], Iterable[str], str]]
) -> None:
    """Each entry is a trial's place, its marks and its text."""
    insert = upsert(connection, listings)
    found_by = {column: insert.excluded[column] for column in ("marks", "folded")}
    connection.execute(
        insert.on_conflict_do_update(index_elements=_PLACE, set_=found_by),
        [
            {**place, "marks": " ".join(map(_short, marks)), "folded": folded(text)}
            for place, marks, text in entries
        ],
    )


def listed(
    connection: Connection,
    run_key: ColumnElement[int],
    columns: Mapping[str, str],
    marks: Iterable[str],
    words: Iterable[str],
    skip: int,
    most: int,
) -> tuple[int, list[Mapping[str, Any]]]:
    tests = [listings.c.marks.contains(_short(mark)) for mark in marks]
    tests += [listings.c.folded.contains(folded(word), autoescape=True) for word in words]
    # A column's index rules most trials out before any listing is read.
    first = trials if columns else listings
    if columns and tests:
        tests += [listings.c[name] == trials.c[name] for name in _PLACE]
    tests += [trials.c[name] == value for name, value in columns.items()]
    places = select(*(first.c[name] for name in _PLACE)).where(first.c.run_key == run_key, *tests)
    count = connection.execute(places.with_only_columns(func.count())).scalar_one()
    if skip >= count:
        return count, []
    page = places.order_by(first.c.position, first.c.trial)
    on_page = page.offset(skip).limit(min(most, count - skip)).subquery()
    query = select(trials.c.data).where(*(trials.c[name] == on_page.c[name] for name in _PLACE))
    return count, list(connection.scalars(query.order_by(on_page.c.position, on_page.c.trial)))


@lru_cache(maxsize=1024)
def _short(mark: str) -> str:
    """Of one length, so that no mark is part of another."""
    return digest(mark)[:10]
