"""The monitor's scores of live traces, read by time."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Select, func, select, tuple_

from whichlayer_collector._store.database import Database, changes_a_row, upsert
from whichlayer_collector._store.live_counts import LiveCount, read_counts
from whichlayer_collector._store.search import within_range
from whichlayer_collector._store.tables import (
    IN_A_CONVERSATION,
    judged_days,
    live,
    live_counts,
    traces,
)

_Query = TypeVar("_Query", bound="Select[*tuple[Any, ...]]")

_PAGE = 1000
_DAY_NS = 86_400 * 10**9


class LiveCheck(NamedTuple):
    status: str
    """pass, fail, skip or error."""
    score: float | None
    reason: str = ""
    """Kept for a failure or an error."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveScore:
    """Of one question to an agent. A trace id that holds several has a score for each."""

    trace_id: str
    span_id: str = ""
    start_ns: int
    conversation: str | None = None
    question: str | None = None
    topic: str | None = None
    escalated: bool | None = False
    """None where the trace does not show."""
    crashed: bool = False
    failed: bool | None = False
    """It crashed or a check failed. None where none did, but some could not be measured."""
    layer: str | None = None
    """The layer that is blamed for a failure, or "unknown"."""
    reason: str = ""
    judged: bool = False
    seconds: float | None = None
    cost: float | None = None
    checks: Mapping[str, LiveCheck] = field(default_factory=dict)
    patterns: tuple[str, ...] = ()
    """What a failure has in common with others of its layer."""


class LiveQuestion(NamedTuple):
    """The part of a score that sorting into topics needs."""

    question: str | None
    topic: str | None
    failed: bool | None
    escalated: bool | None
    start_ns: int = 0
    trace_id: str = ""
    span_id: str = ""


class PatternCount(NamedTuple):
    """How many failures have just these patterns."""

    patterns: tuple[str, ...]
    traces: int
    oldest_ns: int


FIELDS = [each.name for each in fields(LiveScore)]
_PLACE = live.c.start_ns, live.c.trace_id, live.c.span_id
_NEWEST_FIRST = [each.desc() for each in _PLACE]
_SCORES = select(*(live.c[name] for name in FIELDS))


class LiveStore:
    """A window holds the traces that started at or after `since_ns`, and before `until_ns`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def between(
        self, since_ns: int | None = None, until_ns: int | None = None
    ) -> Iterator[LiveScore]:
        """Oldest first. No connection is held between pages."""
        query = _within(_SCORES, None, until_ns).order_by(*_PLACE).limit(_PAGE)
        page = self._read(_within(query, since_ns, None))
        yield from page
        while len(page) == _PAGE:
            last = page[-1].start_ns, page[-1].trace_id, page[-1].span_id
            page = self._read(query.where(tuple_(*_PLACE) > last))
            yield from page

    def newest(
        self,
        limit: int,
        since_ns: int | None = None,
        until_ns: int | None = None,
        *,
        layer: str | None = None,
    ) -> list[LiveScore]:
        query = _within(_SCORES, since_ns, until_ns)
        if layer is not None:
            query = query.where(live.c.layer == layer)
        return self._read(query.order_by(*_NEWEST_FIRST).limit(limit))

    def count(self, since_ns: int | None = None, until_ns: int | None = None) -> int:
        query = _within(select(func.count()).select_from(live), since_ns, until_ns)
        with self._database.reading() as connection:
            return int(connection.execute(query).scalar_one())

    def counts(self, first: int, steps: int, step_ns: int) -> list[LiveCount]:
        """Of `steps` periods, from the one that is `first` since 1970, which is numbered 0.

        `step_ns` is a multiple of two minutes.
        """
        with self._database.reading() as connection:
            found = read_counts(connection, live_counts, first, steps, step_ns)
        return [LiveCount._make([at, *json.loads(how), traces]) for at, how, traces in found]

    def patterns(self, layer: str, most: int, since_ns: int, until_ns: int) -> list[PatternCount]:
        """Of the newest `most` failures of a layer."""
        blamed = select(live.c.patterns, live.c.start_ns).where(live.c.layer == layer)
        some = _within(blamed, since_ns, until_ns).order_by(*_NEWEST_FIRST).limit(most).subquery()
        query = select(some.c.patterns, func.count(), func.min(some.c.start_ns))
        with self._database.reading() as connection:
            return list(
                map(PatternCount._make, connection.execute(query.group_by(some.c.patterns)))
            )

    def newest_questions(
        self, limit: int, since_ns: int | None, until_ns: int | None
    ) -> list[LiveQuestion]:
        query = _within(select(*(live.c[n] for n in LiveQuestion._fields)), since_ns, until_ns)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(*_NEWEST_FIRST).limit(limit)).all()
        return list(map(LiveQuestion._make, rows))

    def of(self, trace_id: str) -> list[LiveScore]:
        key = select(traces.c.key).where(traces.c.trace_id == trace_id).scalar_subquery()
        return self._read(_SCORES.where(live.c.trace_key == key).order_by(*_PLACE))

    def turns_before(self, conversation: str, start_ns: int, most: int) -> list[LiveScore]:
        """The last turns of a conversation that started before this moment, oldest first."""
        query = _SCORES.where(IN_A_CONVERSATION, live.c.conversation == conversation)
        query = _within(query, None, start_ns).order_by(live.c.start_ns.desc())
        return self._read(query.limit(most))[::-1]

    def take_judging_turn(self, now_ns: int, cap: int) -> bool:
        """Count one more trace as judged on this day, in UTC, unless `cap` have been."""
        if cap < 1:
            return False
        with self._database.writing() as connection:
            counted = upsert(connection, judged_days).values(day=now_ns // _DAY_NS, traces=1)
            counted = counted.on_conflict_do_update(
                index_elements=["day"],
                set_={"traces": judged_days.c.traces + 1},
                where=judged_days.c.traces < cap,
            )
            return changes_a_row(connection, counted)

    def _read(self, query: Select[Any]) -> list[LiveScore]:
        with self._database.reading() as connection:
            rows = [dict(zip(FIELDS, row, strict=True)) for row in connection.execute(query)]
        for row in rows:
            row["checks"] = {name: LiveCheck(*check) for name, check in row["checks"].items()}
        return [LiveScore(**row) for row in rows]


def _within(query: _Query, since_ns: int | None, until_ns: int | None) -> _Query:
    if since_ns is not None:
        query = query.where(live.c.start_ns >= within_range(since_ns))
    if until_ns is not None:
        query = query.where(live.c.start_ns < within_range(until_ns))
    return query
