"""One row a trace for lists and searches, filled apart from the writing of spans."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields

from sqlalchemy import select, true

from whichlayer_collector._dialects import assemble
from whichlayer_collector._span import Span
from whichlayer_collector._store._database import Database
from whichlayer_collector._store._spans import lock_traces, read_spans
from whichlayer_collector._store._tables import summaries, traces
from whichlayer_collector._trace import Trace

# Small enough that a writer of spans never waits long behind one transaction.
_BATCH = 200
# OTLP's times are unsigned, and the databases' integers are not.
_LAST_NS = 2**63 - 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """Of the first agent in a trace, where it has several. The span count is of all of it."""

    trace_id: str
    name: str
    question: str | None
    answer: str | None
    ending: str
    start_ns: int
    seconds: float | None
    tags: Mapping[str, str]
    span_count: int
    arrived_ns: int
    """When its last span was stored."""


class SummaryStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def refresh(self) -> int:
        """Summarise the traces that gained spans since their last summary; return how many."""
        stale = select(traces).where(traces.c.stale == true()).order_by(traces.c.key).limit(_BATCH)
        written = after = 0
        while True:
            with self._database.reading() as connection:
                rows = connection.execute(stale.where(traces.c.key > after)).all()
                spans = read_spans(connection, [row.trace_id for row in rows])
            if not rows:
                return written
            written += self._write(
                {row.key: _summary(spans[row.trace_id], row.arrived_ns) for row in rows}
            )
            after = rows[-1].key

    def rebuild(self) -> int:
        """Summarise every trace again. The old summaries stay readable until replaced."""
        keys = select(traces.c.key).order_by(traces.c.key).limit(_BATCH)
        after = 0
        while True:
            with self._database.writing() as connection:
                batch = connection.scalars(keys.where(traces.c.key > after).with_for_update()).all()
                connection.execute(traces.update().where(traces.c.key.in_(batch)), {"stale": True})
            if not batch:
                return self.refresh()
            after = batch[-1]

    def newest(self, limit: int) -> list[Summary]:
        """The traces that started last, as of the last refresh."""
        query = (
            select(*(summaries.c[field.name] for field in fields(Summary)))
            .order_by(summaries.c.start_ns.desc(), summaries.c.trace_key.desc())
            .limit(limit)
        )
        with self._database.reading() as connection:
            return [Summary(**row._asdict()) for row in connection.execute(query)]

    def _write(self, by_key: Mapping[int, Summary]) -> int:
        with self._database.writing() as connection:
            counts = lock_traces(connection, list(by_key))
            # A trace that gained a span since it was read stays stale, for the next refresh.
            keys = [key for key, count in counts.items() if count == by_key[key].span_count]
            if keys:
                connection.execute(summaries.delete().where(summaries.c.trace_key.in_(keys)))
                connection.execute(
                    summaries.insert(), [dict(asdict(by_key[key]), trace_key=key) for key in keys]
                )
                connection.execute(traces.update().where(traces.c.key.in_(keys)), {"stale": False})
        return len(keys)


def _summary(spans: Sequence[Span], arrived_ns: int) -> Summary:
    trace = min(assemble(spans), key=lambda trace: trace.start_ns, default=Trace())
    return Summary(
        trace_id=spans[0].trace_id,
        name=trace.name,
        question=trace.question,
        answer=trace.answer,
        ending=trace.ending.value,
        start_ns=min(_LAST_NS, *(span.start_ns for span in spans)),
        seconds=trace.seconds,
        tags=dict(trace.tags),
        span_count=len(spans),
        arrived_ns=arrived_ns,
    )
