"""Running counts of live scores, so that a month's rates take no longer than an hour's."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from whichlayer_collector._store.database import upsert
from whichlayer_collector._store.tables import live, live_counts
from whichlayer_collector._store.values import to_json

_WIDTHS_NS = (3600 * 10**9, 120 * 10**9)
_OUTCOME = ("layer", "failed", "escalated", "crashed")


class LiveCount(NamedTuple):
    """How many traces of one period ended alike."""

    period: int
    layer: str | None
    failed: bool | None
    escalated: bool | None
    crashed: bool
    traces: int


def replace_live(
    connection: Connection, keys: Collection[int], rows: Sequence[Mapping[str, Any]]
) -> set[int]:
    """Put these rows in place of those traces' scores. Returns the keys that had some.

    All writes to `live` come through here, which keeps the counts true. The caller holds the
    traces' rows.
    """
    counted = (live.c[name] for name in ("trace_key", "start_ns", *_OUTCOME))
    of_traces = live.c.trace_key.in_(keys)
    old = [row._asdict() for row in connection.execute(select(*counted).where(of_traces))]
    if old:
        connection.execute(live.delete().where(of_traces))
    if rows:
        connection.execute(live.insert(), rows)
    changes = _counted(rows)
    changes.subtract(_counted(old))
    # In one order, so that two monitors do not wait for each other.
    if moved := [(*key, change) for key, change in sorted(changes.items()) if change]:
        add = upsert(connection, live_counts)
        total = {"traces": live_counts.c.traces + add.excluded.traces}
        connection.execute(
            add.on_conflict_do_update(index_elements=list(live_counts.primary_key), set_=total),
            [dict(zip(live_counts.c.keys(), row, strict=True)) for row in moved],
        )
    return {row["trace_key"] for row in old}


def drop_empty_counts(connection: Connection) -> None:
    connection.execute(live_counts.delete().where(live_counts.c.traces == 0))


def _counted(rows: Iterable[Mapping[str, Any]]) -> Counter[tuple[int, int, str]]:
    return Counter(
        (width, row["start_ns"] // width, to_json([row[name] for name in _OUTCOME]))
        for row in rows
        for width in _WIDTHS_NS
    )


def read_counts(connection: Connection, first: int, steps: int, step_ns: int) -> list[LiveCount]:
    width = next(width for width in _WIDTHS_NS if step_ns % width == 0)
    each, kept = step_ns // width, live_counts.c
    period = (kept.slot // each - first).label("period")
    query = select(period, kept.outcome, func.sum(kept.traces)).where(
        kept.width_ns == width,
        kept.slot.between(first * each, (first + steps) * each - 1),
        kept.traces > 0,
    )
    rows = connection.execute(query.group_by(period, kept.outcome))
    return [LiveCount._make([at, *json.loads(how), int(traces)]) for at, how, traces in rows]
