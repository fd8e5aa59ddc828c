"""The traces that wait for a person's review."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Literal, get_args

from sqlalchemy import func, select

from whichlayer_collector._store.database import Database, changes_a_row, upsert
from whichlayer_collector._store.tables import review_queue

Why = Literal["sampled", "flagged", "picked", "thumbs_down"]
WHYS: tuple[Why, ...] = get_args(Why)
MOST_COUNTED = 10_000


@dataclass(frozen=True, slots=True)
class Queued:
    trace_id: str
    why: Why
    conversation: str | None
    created_at: datetime


class QueueStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, trace_id: str, why: Why, conversation: str | None = None) -> bool:
        """Whether it is new. A trace may wait for several reasons, once for each.

        Otherwise flagging would take the bad traces out of the random sample.
        """
        if why not in WHYS:
            raise ValueError(f"why must be one of {', '.join(WHYS)}, not {why!r}")
        if not re.fullmatch("[0-9a-f]{32}", trace_id := trace_id.lower()):
            raise ValueError(f"a trace id is 32 hexadecimal digits, not {trace_id[:80]!r}")
        row = {"trace_id": trace_id, "why": why, "conversation": conversation}
        with self._database.writing() as connection:
            insert = upsert(connection, review_queue).values(**row, created_at=datetime.now(UTC))
            return changes_a_row(connection, insert.on_conflict_do_nothing())

    def newest(self, why: Why, limit: int) -> list[Queued]:
        query = (
            select(*(review_queue.c[each.name] for each in fields(Queued)))
            .where(review_queue.c.why == why)
            .order_by(review_queue.c.created_at.desc(), review_queue.c.trace_id.desc())
            .limit(limit)
        )
        with self._database.reading() as connection:
            return [Queued(**row._asdict()) for row in connection.execute(query)]

    def among(self, trace_ids: Collection[str], why: Why) -> list[str]:
        """Those of a few thousand traces that wait for this reason."""
        wanted = review_queue.c.trace_id.in_(list(trace_ids))
        # Asked for the reason too, SQLite would go through all that wait for it.
        query = select(review_queue.c.trace_id, review_queue.c.why).where(wanted)
        with self._database.reading() as connection:
            found = {row.trace_id for row in connection.execute(query) if row.why == why}
        return [trace_id for trace_id in trace_ids if trace_id in found]

    def count(self, why: Why) -> int:
        """Up to MOST_COUNTED, since a queue grows with the traffic."""
        some = select(review_queue.c.why).where(review_queue.c.why == why).limit(MOST_COUNTED)
        with self._database.reading() as connection:
            return connection.scalar(select(func.count()).select_from(some.subquery())) or 0

    def counts(self) -> dict[Why, int]:
        return {why: self.count(why) for why in WHYS}
