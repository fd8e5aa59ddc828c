"""Running counts of live scores and thumbs, so that a month's rates cost what an hour's do."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, func, select

from whichlayer_collector._store.database import upsert
from whichlayer_collector._store.tables import live, live_counts, thumb_counts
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
    recount(connection, live_counts, map(_outcome, old), map(_outcome, rows))
    return {row["trace_key"] for row in old}


def recount(
    connection: Connection,
    table: Table,
    gone: Iterable[tuple[int, str]],
    come: Iterable[tuple[int, str]],
) -> None:
    """Each is a time and an outcome."""
    changes = _counted(come)
    changes.subtract(_counted(gone))
    # In one order, so that two writers do not wait for each other.
    if moved := [(*key, change) for key, change in sorted(changes.items()) if change]:
        add = upsert(connection, table)
        total = {"traces": table.c.traces + add.excluded.traces}
        connection.execute(
            add.on_conflict_do_update(index_elements=list(table.primary_key), set_=total),
            [dict(zip(table.c.keys(), row, strict=True)) for row in moved],
        )


def drop_empty_counts(connection: Connection) -> None:
    for table in live_counts, thumb_counts:
        connection.execute(table.delete().where(table.c.traces == 0))


def read_counts(
    connection: Connection, table: Table, first: int, steps: int, step_ns: int
) -> list[tuple[int, str, int]]:
    """Each is a period, an outcome and its number of traces."""
    width = next(width for width in _WIDTHS_NS if step_ns % width == 0)
    each, kept = step_ns // width, table.c
    period = (kept.slot // each - first).label("period")
    query = select(period, kept.outcome, func.sum(kept.traces)).where(
        kept.width_ns == width,
        kept.slot.between(first * each, (first + steps) * each - 1),
        kept.traces > 0,
    )
    rows = connection.execute(query.group_by(period, kept.outcome))
    return [(at, outcome, int(traces)) for at, outcome, traces in rows]


def _outcome(row: Mapping[str, Any]) -> tuple[int, str]:
    return row["start_ns"], to_json([row[name] for name in _OUTCOME])


def _counted(outcomes: Iterable[tuple[int, str]]) -> Counter[tuple[int, int, str]]:
    return Counter((width, ns // width, how) for ns, how in outcomes for width in _WIDTHS_NS)
