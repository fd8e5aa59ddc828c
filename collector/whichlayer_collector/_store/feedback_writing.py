"""Keeping one thumb for each trace, with the counts and the review queue that follow from it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, select

from whichlayer_collector._otlp import Feedback
from whichlayer_collector._store.database import in_batches, upsert
from whichlayer_collector._store.live_counts import recount
from whichlayer_collector._store.tables import feedback, review_queue, thumb_counts, traces

LONGEST_COMMENT = 20_000
_WHY = "thumbs_down"


class _Kept(NamedTuple):
    given: Feedback
    has_spans: bool


def write_feedback(
    connection: Connection, arrived: Iterable[Feedback], begun: Collection[str], now_ns: int
) -> None:
    """`begun` are traces that had a row and now gain their first span. The caller holds all."""
    by_trace: dict[str, list[Feedback]] = {id: [] for id in begun}
    for each in sorted(arrived, key=attrgetter("given_ns")):
        # A sender whose clock is far ahead must not make its thumb final.
        given_ns = min(each.given_ns or now_ns, now_ns)
        by_trace.setdefault(each.trace_id, []).append(
            each._replace(comment=_cut(each.comment), given_ns=given_ns)
        )
    old: dict[int, _Kept] = {}
    new: dict[int, _Kept] = {}
    for ids in in_batches(list(by_trace)):
        query = select(traces.c.key, traces.c.trace_id, traces.c.span_count)
        rows = connection.execute(query.where(traces.c.trace_id.in_(ids))).all()
        old |= _read(connection, [row.key for row in rows])
        for key, trace_id, span_count in rows:
            latest = old[key].given if key in old else None
            for each in by_trace[trace_id]:
                latest = each if latest is None else _merged(latest, each)
            if latest is not None:
                new[key] = _Kept(latest, span_count > 0)
    _replace(connection, old, new)


def delete_feedback(connection: Connection, keys: Sequence[int]) -> None:
    _replace(connection, _read(connection, keys), {})


def _merged(kept: Feedback, arrived: Feedback) -> Feedback:
    """The later of the two. A second click on the same thumb does not erase its comment."""
    earlier, later = sorted([kept, arrived], key=attrgetter("given_ns"))
    if later.comment is None and later.thumb == earlier.thumb:
        return later._replace(comment=earlier.comment)
    return later


def _cut(comment: str | None) -> str | None:
    """To the limit with its mark, so that an exported comment is not cut again."""
    if comment is None or len(comment) <= LONGEST_COMMENT:
        return comment
    kept = LONGEST_COMMENT - 40
    return f"{comment[:kept]}… [{len(comment) - kept} characters cut]"


def _read(connection: Connection, keys: Sequence[int]) -> dict[int, _Kept]:
    rows = connection.execute(select(feedback).where(feedback.c.trace_key.in_(keys)))
    return {
        row.trace_key: _Kept(
            Feedback(row.trace_id, row.thumb, row.comment, row.given_ns), row.has_spans
        )
        for row in rows
    }


def _replace(connection: Connection, old: Mapping[int, _Kept], new: Mapping[int, _Kept]) -> None:
    for keys in in_batches(list(old)):
        connection.execute(feedback.delete().where(feedback.c.trace_key.in_(keys)))
    if new:
        connection.execute(
            feedback.insert(),
            [
                {"trace_key": key, "has_spans": has_spans, **given._asdict()}
                for key, (given, has_spans) in new.items()
            ],
        )
    gone, come = ([each.given for each in kept.values() if each.has_spans] for kept in (old, new))
    when_and_how = attrgetter("given_ns", "thumb")
    recount(connection, thumb_counts, map(when_and_how, gone), map(when_and_how, come))
    down = {each.trace_id: each.given_ns for each in come if each.thumb == "down"}
    for ids in in_batches([each.trace_id for each in gone if each.trace_id not in down]):
        queued = review_queue.c.why == _WHY, review_queue.c.trace_id.in_(ids)
        connection.execute(review_queue.delete().where(*queued))
    if down:
        connection.execute(
            upsert(connection, review_queue).on_conflict_do_nothing(),
            [
                {"trace_id": id, "why": _WHY, "created_at": datetime.fromtimestamp(ns / 1e9, UTC)}
                for id, ns in down.items()
            ],
        )
