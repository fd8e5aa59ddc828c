"""The traces that wait for a monitor, and how monitors share them.

A trace is due from the moment it gains a span. A claim puts that moment off, so the traces of a
monitor that dies fall due again. Scores are saved, and the trace taken out of the backlog, in one
transaction, and only by the holder of its latest claim.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection, bindparam, exists, func, select

from whichlayer_collector._otlp import decode_spans
from whichlayer_collector._span import Span
from whichlayer_collector._store.database import Database, upsert
from whichlayer_collector._store.live import FIELDS, LiveScore
from whichlayer_collector._store.live_counts import replace_live
from whichlayer_collector._store.queue import Why
from whichlayer_collector._store.search import within_range
from whichlayer_collector._store.spans import read_fragments, request_of
from whichlayer_collector._store.tables import review_queue, runs, traces, trials
from whichlayer_collector._store.values import storable

# A run of the kind "traces" scores what was live traffic all the same.
_IS_TRIAL = exists().where(
    trials.c.trace_id == traces.c.trace_id,
    runs.c.key == trials.c.run_key,
    runs.c.settings["kind"].as_string() != "traces",
)


@dataclass(frozen=True, slots=True)
class Lease:
    token: int
    keys: Mapping[str, int]
    """By trace id."""
    attempts: int
    """How many earlier claims were never handed back. Above 0, this one is of a single trace."""


@dataclass(frozen=True, slots=True)
class Packed:
    """A trace as it is stored, so that a batch is small and one that is damaged harms no other."""

    trace_id: str
    arrived_ns: int
    is_trial: bool
    fragments: list[bytes] = field(default_factory=list)

    def spans(self) -> list[Span]:
        return decode_spans(request_of(self.fragments))


@dataclass(frozen=True, slots=True)
class Scored:
    """What became of one trace id."""

    trace_id: str
    scores: tuple[LiveScore, ...] = ()
    queued: tuple[Why, ...] = ()
    left_out: tuple[str, ...] = ()
    """For each part of it that is not live traffic, why."""
    wait_until_ns: int | None = None
    """It is not whole. Look again then, or when it gains a span."""


class Backlog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, size: int, *, due_ns: int, until_ns: int) -> Lease | None:
        """Hold up to `size` of the traces that were due by `due_ns`, the longest waiting first."""
        due = select(traces.c.key, traces.c.trace_id, traces.c.attempts)
        due = due.where(traces.c.due_ns <= due_ns).order_by(traces.c.due_ns)
        with self._database.reading() as connection:
            # An idle monitor takes no lock.
            if connection.execute(due.limit(1)).first() is None:
                return None
        with self._database.writing() as connection:
            rows = connection.execute(due.limit(size).with_for_update(skip_locked=True)).all()
            if not rows:
                return None
            # Any one of a lost batch may be what killed its monitor, so each now goes alone.
            rows = list(takewhile(lambda row: not row.attempts, rows)) or rows[:1]
            token = secrets.randbits(63)
            connection.execute(
                traces.update()
                .where(traces.c.key.in_([row.key for row in rows]))
                .values(due_ns=until_ns, claim=token, attempts=traces.c.attempts + 1)
            )
        return Lease(token, {row.trace_id: row.key for row in rows}, rows[0].attempts)

    def renew(self, claim: Lease, until_ns: int) -> None:
        with self._database.writing() as connection:
            held = traces.c.key.in_(_held(connection, claim))
            connection.execute(traces.update().where(held).values(due_ns=until_ns))

    def release(self, claim: Lease) -> None:
        """Hand the traces back unscored, through no fault of theirs."""
        with self._database.writing() as connection:
            connection.execute(
                traces.update()
                .where(traces.c.key.in_(_held(connection, claim)))
                .values(due_ns=traces.c.arrived_ns, claim=None, attempts=claim.attempts)
            )

    def read(self, trace_ids: Sequence[str]) -> list[Packed]:
        """Those that the store still has, in the order given."""
        query = select(traces.c.trace_id, traces.c.arrived_ns, _IS_TRIAL)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(traces.c.trace_id.in_(trace_ids)))
            heads = {id: (arrived_ns, bool(is_trial)) for id, arrived_ns, is_trial in rows}
            found = read_fragments(connection, list(heads))
        return [Packed(id, *heads[id], found[id]) for id in trace_ids if id in found]

    def save(self, claim: Lease, results: Sequence[Scored]) -> list[Scored]:
        """Return those that were saved: not a trace that was pruned, grew, or went to another."""
        with self._database.writing() as connection:
            held = set(_held(connection, claim))
            saved = {key: each for each in results if (key := claim.keys[each.trace_id]) in held}
            done = {key: each for key, each in saved.items() if each.wait_until_ns is None}
            if done:
                _replace_scores(connection, done)
                connection.execute(
                    traces.update()
                    .where(traces.c.key.in_(done))
                    .values(due_ns=None, claim=None, attempts=0)
                )
            if waiting := saved.keys() - done.keys():
                connection.execute(
                    traces.update()
                    .where(traces.c.key == bindparam("trace"))
                    .values(due_ns=bindparam("until"), claim=None, attempts=0),
                    [{"trace": key, "until": saved[key].wait_until_ns} for key in waiting],
                )
        return list(saved.values())

    def size(self, due_ns: int | None = None) -> int:
        """How many traces wait or are being scored; with a time, those that were due by then."""
        due = traces.c.due_ns.is_not(None) if due_ns is None else traces.c.due_ns <= due_ns
        with self._database.reading() as connection:
            return int(connection.execute(select(func.count()).where(due)).scalar_one())

    def any_claimed(self, arrived_ns: int) -> bool:
        """Whether a monitor, living or dead, holds a trace that had arrived by then."""
        held = select(traces.c.key).where(
            traces.c.due_ns.is_not(None),
            traces.c.claim.is_not(None),
            traces.c.arrived_ns <= arrived_ns,
        )
        with self._database.reading() as connection:
            return connection.execute(held.limit(1)).first() is not None


def _held(connection: Connection, claim: Lease) -> Sequence[int]:
    """Lock what is left of a claim, in order of key like the writers of spans."""
    return connection.scalars(
        select(traces.c.key)
        .where(traces.c.key.in_(claim.keys.values()), traces.c.claim == claim.token)
        .order_by(traces.c.key)
        .with_for_update()
    ).all()


def _replace_scores(connection: Connection, by_key: Mapping[int, Scored]) -> None:
    rows = [_row(key, score) for key, each in by_key.items() for score in each.scores]
    again = [by_key[key] for key in replace_live(connection, by_key.keys(), rows)]
    for why in "sampled", "flagged":
        if gone := [each.trace_id for each in again if why not in each.queued]:
            place = review_queue.c.why == why, review_queue.c.trace_id.in_(gone)
            connection.execute(review_queue.delete().where(*place))
    now = datetime.now(UTC)
    queued = [
        {
            "trace_id": each.trace_id,
            "why": why,
            "conversation": each.scores[0].conversation,
            "created_at": now,
        }
        for each in by_key.values()
        for why in each.queued
    ]
    if queued:
        connection.execute(upsert(connection, review_queue).on_conflict_do_nothing(), queued)


def _row(key: int, score: LiveScore) -> dict[str, Any]:
    return {name: getattr(score, name) for name in FIELDS} | {
        "trace_key": key,
        "start_ns": within_range(score.start_ns),
        "checks": {storable(name): list(check) for name, check in score.checks.items()},
    }
