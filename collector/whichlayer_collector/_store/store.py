"""Opening the store, and its spans."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from sqlalchemy import URL, func, select

from whichlayer._export import home, make_home
from whichlayer_collector._otlp import Split, split_with_logs
from whichlayer_collector._span import Span
from whichlayer_collector._store.alerts import AlertStore
from whichlayer_collector._store.backlog import Backlog
from whichlayer_collector._store.calibrations import CalibrationStore
from whichlayer_collector._store.database import Database, StoreError
from whichlayer_collector._store.exporting import all_trace_ids, read_requests
from whichlayer_collector._store.feedback import FeedbackStore
from whichlayer_collector._store.importing import Imported, import_file, take_in_files
from whichlayer_collector._store.labels import LabelStore
from whichlayer_collector._store.live import LiveStore
from whichlayer_collector._store.pruning import Pruned, prune
from whichlayer_collector._store.queue import QueueStore
from whichlayer_collector._store.runs import RunStore
from whichlayer_collector._store.schema import bring_up_to_date
from whichlayer_collector._store.spans import read_spans
from whichlayer_collector._store.starts import StartStore
from whichlayer_collector._store.summaries import SummaryStore
from whichlayer_collector._store.tables import traces
from whichlayer_collector._store.verdicts import VerdictStore
from whichlayer_collector._store.writing import Added, write_splits

_TRACES_AT_ONCE = 100


class Store:
    """Safe to use from several threads, and beside other processes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.server_url = database.server_url
        """How another machine opens this store, with any password. None for SQLite."""
        self.is_read_only = database.is_read_only
        self.runs = RunStore(database)
        self.starts = StartStore(database)
        self.verdicts = VerdictStore(database)
        self.labels = LabelStore(database)
        self.queue = QueueStore(database)
        self.calibrations = CalibrationStore(database)
        self.live = LiveStore(database)
        self.feedback = FeedbackStore(database)
        self.backlog = Backlog(database)
        self.alerts = AlertStore(database)
        self.summaries = SummaryStore(database)

    @classmethod
    def open(cls, url: str | None = None) -> Self:
        """Open `url`, else WHICHLAYER_DB, else the file in the home folder. Creates or migrates."""
        database = Database(url or os.environ.get("WHICHLAYER_DB") or _default_url(home()))
        try:
            bring_up_to_date(database)
        except BaseException:
            database.close()
            raise
        return cls(database)

    def close(self) -> None:
        self._database.close()

    def checkpoint(self) -> None:
        self._database.checkpoint()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add_spans(self, request: bytes) -> Added:
        """Store a serialised OTLP request. Its spans are on disk when this returns."""
        return self.add_splits(split_with_logs(request))

    def add_requests(self, requests: Sequence[ExportTraceServiceRequest]) -> Added:
        """The same for parsed requests, in one transaction."""
        return self.add_spans(b"".join(request.SerializeToString() for request in requests))

    def add_splits(self, splits: Sequence[Split]) -> Added:
        """The same for spans and log records that are already regrouped by trace."""
        with self._database.writing() as connection:
            return write_splits(connection, splits)

    def import_file(self, file: BinaryIO) -> Imported:
        """Store what is sound in a file of traces, in any form that we read."""
        return import_file(self._database, file)

    def take_in_files(self) -> int:
        """Move the SDK's span files into the store, and return the number of new spans."""
        return take_in_files(self._database, home())

    def spans(self, trace_id: str) -> list[Span]:
        """In order of arrival. Empty for a trace that the store does not have."""
        trace_id = trace_id.lower()
        if not re.fullmatch("[0-9a-f]{32}", trace_id):
            return []
        with self._database.reading() as connection:
            return read_spans(connection, [trace_id]).get(trace_id, [])

    def spans_of(self, trace_ids: Iterable[str]) -> dict[str, list[Span]]:
        """By trace id, of those that the store has. For a few hundred at a time."""
        with self._database.reading() as connection:
            return read_spans(connection, list(trace_ids))

    def trace_ids(self) -> Iterator[str]:
        return all_trace_ids(self._database, fewest_spans=1)

    def export(self, trace_ids: Iterable[str] | None = None) -> Iterator[bytes]:
        """A serialised OTLP request for each of these traces, or for every trace.

        It has its log records and feedback. "Every trace" includes those that have no span yet.
        """
        every = all_trace_ids(self._database, fewest_spans=0)
        ids = every if trace_ids is None else iter(trace_ids)
        while page := list(islice(ids, _TRACES_AT_ONCE)):
            yield from read_requests(self._database, page)

    def prune(self, *, before_ns: int | None, keep: int, dry_run: bool = False) -> Pruned:
        """Delete the traces that started before a time and are not among the newest `keep`."""
        self.summaries.refresh()
        return prune(self._database, before_ns, keep, dry_run)

    def counts(self) -> tuple[int, int]:
        """The numbers of spans and of traces."""
        query = select(func.sum(traces.c.span_count), func.count()).where(traces.c.span_count > 0)
        with self._database.reading() as connection:
            row = connection.execute(query).one()
        return int(row[0] or 0), row[1]


def _default_url(folder: Path) -> URL:
    try:
        make_home(folder)
    except OSError as error:
        # A store that is there may still be read.
        if not os.access(folder / "store.db", os.R_OK):
            raise StoreError(
                f"cannot keep the store in {folder}: {error.strerror}. "
                "Set WHICHLAYER_HOME to a folder that can be written."
            ) from error
    return URL.create("sqlite", database=str(folder / "store.db"))
