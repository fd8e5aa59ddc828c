"""Runs, their cases and their trials. The store does not look inside their JSON."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import zstandard
from sqlalchemy import ColumnElement, Connection, Row, Select, func, select, tuple_

from whichlayer_collector._otlp import split_with_logs
from whichlayer_collector._store import tables
from whichlayer_collector._store.database import (
    Database,
    StoreError,
    changes_a_row,
    inserted_key,
    upsert,
)
from whichlayer_collector._store.listings import listed, write_listings
from whichlayer_collector._store.starts import free_name
from whichlayer_collector._store.tables import cases, runs, scorecards, trials
from whichlayer_collector._store.values import digest
from whichlayer_collector._store.writing import write_splits

Json = Mapping[str, Any]

_PAGE = 500
_NOTES = "_notes"
"""The key, in the column `settings`, of a record's `process` and `baseline`."""
_OUTCOME = ("trace_id", "bucket", "cause", "scenario", "data")
_TRIALS_WITH_CASES = trials.join(
    cases, (cases.c.run_key == trials.c.run_key) & (cases.c.position == trials.c.position)
)


@dataclass(frozen=True, slots=True)
class RunRecord:
    id: str
    name: str
    created_at: datetime
    finished_at: datetime | None
    settings: Json
    totals: Json | None
    process: Json | None = field(default=None, compare=False)
    """What the process that is making it last said of itself."""
    baseline: Json | None = field(default=None, compare=False)
    """The mark of the one run that is the baseline."""


@dataclass(frozen=True, slots=True)
class TrialRecord:
    case_id: str
    trial: int
    trace_id: str | None
    bucket: str
    cause: str | None
    scenario: str | None
    data: Json
    marks: tuple[str, ...] = field(default=(), compare=False)
    """With `text`, what `RunStore.search` finds it by. Neither is read back."""
    text: str = field(default="", compare=False)
    later_traces: tuple[str, ...] = field(default=(), compare=False)
    """The ids of the traces of its later turns."""


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        name: str,
        settings: Json,
        cases: Iterable[tuple[str, Json]],
        *,
        numbered: bool = False,
        id: str | None = None,
    ) -> RunRecord:
        """Start a run with its own copy of the cases, whose ids must differ.

        With `numbered`, the name gets the first number that no other run has.
        """
        with self._database.writing() as connection:
            name = free_name(connection, name) if numbered else name
            new = runs.insert().values(
                id=id or secrets.token_hex(6),
                name=name,
                created_at=datetime.now(UTC),
                settings=settings,
            )
            key = inserted_key(connection, new)
            run = connection.execute(select(runs).where(runs.c.key == key)).one()
            rows = (
                {
                    "run_key": run.key,
                    "position": at,
                    "id_digest": digest(case_id),
                    "case_id": case_id,
                    "data": data,
                }
                for at, (case_id, data) in enumerate(cases)
            )
            while page := list(islice(rows, _PAGE)):
                connection.execute(tables.cases.insert(), page)
        return _run_record(run)

    def find(self, reference: str) -> RunRecord | None:
        """The newest run for "latest"; else the run with this id, or the newest with this name."""
        newest = select(runs).order_by(runs.c.key.desc()).limit(1)
        queries = [newest.where(runs.c.id == reference), newest.where(runs.c.name == reference)]
        with self._database.reading() as connection:
            for query in [newest] if reference == "latest" else queries:
                if row := connection.execute(query).first():
                    return _run_record(row)
        return None

    def all(self) -> list[RunRecord]:
        """Newest first."""
        return [_run_record(row) for row in self._rows(select(runs).order_by(runs.c.key.desc()))]

    def newest(self, skip: int, most: int) -> tuple[int, list[RunRecord]]:
        """How many runs there are, and one page of them."""
        [(count,)] = self._rows(select(func.count()).select_from(runs))
        page = select(runs).order_by(runs.c.key.desc()).offset(min(skip, count)).limit(most)
        return count, [_run_record(row) for row in self._rows(page)]

    def cases(self, run_id: str) -> Iterator[Json]:
        query = select(cases.c.position, cases.c.data).where(cases.c.run_key == _key(run_id))
        return (row.data for row in self._pages(query, "position"))

    def case(self, run_id: str, case_id: str) -> Json | None:
        rows = self._rows(select(cases.c.data).where(_is_case(run_id, case_id)))
        return rows[0].data if rows else None

    def add_trial(
        self, run_id: str, trial: TrialRecord, spans: bytes | None, documents: Mapping[str, str]
    ) -> None:
        """Save a trial with its spans and its documents' fingerprints: all of it, or none.

        If it is saved already, nothing changes. So of two processes that make one run, the slower
        cannot alter the trials that the faster has totalled.
        """
        splits = split_with_logs(spans) if spans else []
        with self._database.writing() as connection:
            # Spans come first, which is the order in which pruning takes its locks.
            write_splits(connection, splits)
            [row] = _trial_rows(connection, run_id, [trial])
            if changes_a_row(connection, upsert(connection, trials).on_conflict_do_nothing(), row):
                _write_beside(connection, [row], [trial], documents)
            else:
                connection.rollback()

    def put_trials(
        self, run_id: str, batch: Sequence[TrialRecord], documents: Mapping[str, str]
    ) -> None:
        """Save up to a few hundred different trials with no spans, each in place of its last."""
        with self._database.writing() as connection:
            rows = _trial_rows(connection, run_id, batch)
            insert = upsert(connection, trials)
            outcome = {column: insert.excluded[column] for column in _OUTCOME}
            connection.execute(
                insert.on_conflict_do_update(index_elements=list(trials.primary_key), set_=outcome),
                rows,
            )
            _write_beside(connection, rows, batch, documents)

    def done(self, run_id: str) -> set[tuple[str, int]]:
        """The case id and number of each trial that is saved."""
        query = select(cases.c.case_id, trials.c.trial).select_from(_TRIALS_WITH_CASES)
        rows = self._rows(query.where(trials.c.run_key == _key(run_id)))
        return {(row.case_id, row.trial) for row in rows}

    def count(self, run_id: str) -> int:
        """How many trials are saved."""
        [(count,)] = self._rows(select(func.count()).where(trials.c.run_key == _key(run_id)))
        return int(count)

    def trials_at(self, run_id: str, places: Sequence[tuple[str, int]]) -> Iterator[Json]:
        """The data of the trials with these case ids and numbers, in the order given."""
        query = select(cases.c.case_id, trials.c.trial, trials.c.data)
        query = query.select_from(_TRIALS_WITH_CASES).where(cases.c.run_key == _key(run_id))
        for start in range(0, len(places), _PAGE):
            page = places[start : start + _PAGE]
            rows = self._rows(query.where(cases.c.id_digest.in_({digest(id) for id, _ in page})))
            found = {(row.case_id, row.trial): row.data for row in rows}
            yield from (found[place] for place in page if place in found)

    def trials(self, run_id: str, *, case: str | None = None) -> Iterator[TrialRecord]:
        """All, or one case's, in the order of the cases and then by number."""
        query = select(trials, cases.c.case_id).select_from(_TRIALS_WITH_CASES)
        query = query.where(trials.c.run_key == _key(run_id))
        if case is not None:
            query = query.where(_is_case(run_id, case))
        for row in self._pages(query, "position", "trial"):
            yield TrialRecord(
                row.case_id, row.trial, row.trace_id, row.bucket, row.cause, row.scenario, row.data
            )

    def search(
        self,
        run_id: str,
        marks: Iterable[str],
        words: Iterable[str],
        skip: int,
        most: int,
        **columns: str,
    ) -> tuple[int, list[Json]]:
        """How many trials have every mark and word, and the data of one page of them.

        `columns` may give their `bucket`, `cause` and `scenario`.
        """
        with self._database.reading() as connection:
            return listed(connection, _key(run_id), columns, marks, words, skip, most)

    def documents(self, run_id: str) -> dict[str, str]:
        """The fingerprint of each document that the run saw, by the document's id."""
        query = select(tables.documents).where(tables.documents.c.run_key == _key(run_id))
        return {row.document_id: row.fingerprint for row in self._rows(query)}

    def scorecard(self, run_id: str) -> bytes | None:
        """None if none was kept, or a trial has been saved since."""
        rows = self._rows(select(scorecards.c.data).where(scorecards.c.run_key == _key(run_id)))
        return zstandard.decompress(rows[0].data) if rows else None

    def finish(self, run_id: str, totals: Json, scorecard: bytes | None = None) -> None:
        with self._database.writing() as connection:
            key = _locked(connection, run_id).key
            _write_totals(connection, key, scorecard, totals=totals, finished_at=datetime.now(UTC))

    def keep_totals_so_far(self, run_id: str, totals: Json) -> None:
        """Does nothing to a run that another process has finished meanwhile."""
        unfinished = runs.update().where(runs.c.id == run_id, runs.c.finished_at.is_(None))
        with self._database.writing() as connection:
            connection.execute(unfinished.values(totals=totals))

    def revise(self, read: RunRecord, totals: Json, scorecard: bytes) -> bool:
        """Replace a finished run's totals, unless another has since this record was read."""
        with self._database.writing() as connection:
            now = _locked(connection, read.id)
            if unchanged := _run_record(now) == read:
                _write_totals(connection, now.key, scorecard, totals=totals)
        return unchanged

    def change_process(self, run_id: str, change: Callable[[RunRecord], Json | None]) -> RunRecord:
        """Set `process` from the run as it is now, which nobody else can change meanwhile."""
        with self._database.writing() as connection:
            row = _locked(connection, run_id)
            process = change(record := _run_record(row))
            _write_note(connection, row, "process", process)
        return replace(record, process=process)

    def set_baseline(self, run_id: str | None, mark: Json | None = None) -> None:
        """Give this run the mark, and take it from any other."""
        every = select(runs).order_by(runs.c.key)
        with self._database.writing() as connection:
            for row in connection.execute(every.with_for_update(key_share=True)).all():
                _write_note(connection, row, "baseline", mark if row.id == run_id else None)

    def _rows(self, query: Select[Any]) -> list[Row[Any]]:
        with self._database.reading() as connection:
            return list(connection.execute(query))

    def _pages(self, query: Select[Any], *order: str) -> Iterator[Row[Any]]:
        """No connection is held between pages, so the reader may be slow, write, or walk away."""
        columns = [query.selected_columns[name] for name in order]
        query = query.order_by(*columns).limit(_PAGE)
        rows = self._rows(query)
        yield from rows
        while len(rows) == _PAGE:
            last = tuple(getattr(rows[-1], name) for name in order)
            rows = self._rows(query.where(tuple_(*columns) > last))
            yield from rows


def _key(run_id: str) -> ColumnElement[int]:
    return select(runs.c.key).where(runs.c.id == run_id).scalar_subquery()


def _is_case(run_id: str, case_id: str) -> ColumnElement[bool]:
    return (cases.c.run_key == _key(run_id)) & (cases.c.id_digest == digest(case_id))


def _run_record(row: Row[Any]) -> RunRecord:
    settings = dict(row.settings)
    notes = settings.pop(_NOTES, {})
    return RunRecord(
        row.id, row.name, row.created_at, row.finished_at, settings, row.totals, **notes
    )


def _write_note(connection: Connection, run: Row[Any], name: str, value: Json | None) -> None:
    notes = run.settings.get(_NOTES, {})
    if notes.get(name) != value:
        settings = run.settings | {_NOTES: notes | {name: value}}
        connection.execute(runs.update().values(settings=settings).where(runs.c.key == run.key))


def _locked(connection: Connection, run_id: str) -> Row[Any]:
    query = select(runs).where(runs.c.id == run_id).with_for_update(key_share=True)
    if (run := connection.execute(query).first()) is None:
        raise StoreError(f"the store has no run {run_id}")
    return run


def _write_totals(
    connection: Connection, key: int, scorecard: bytes | None, **values: object
) -> None:
    connection.execute(runs.update().values(values).where(runs.c.key == key))
    if scorecard:
        connection.execute(scorecards.delete().where(scorecards.c.run_key == key))
        data = zstandard.compress(scorecard)
        connection.execute(scorecards.insert().values(run_key=key, data=data))


def _trial_rows(
    connection: Connection, run_id: str, batch: Sequence[TrialRecord]
) -> list[dict[str, Any]]:
    wanted = {digest(case_id): case_id for case_id in {trial.case_id for trial in batch}}
    query = select(cases.c.id_digest, cases.c.run_key, cases.c.position).where(
        cases.c.run_key == _key(run_id), cases.c.id_digest.in_(wanted)
    )
    found = {wanted[row.id_digest]: row for row in connection.execute(query)}
    rows = []
    for trial in batch:
        if (case := found.get(trial.case_id)) is None:
            raise StoreError(f"the store has no run {run_id} with a case {trial.case_id!r}")
        place = {"run_key": case.run_key, "position": case.position, "trial": trial.trial}
        rows.append(place | {column: getattr(trial, column) for column in _OUTCOME})
    return rows


def _write_beside(
    connection: Connection,
    rows: Sequence[Json],
    batch: Sequence[TrialRecord],
    documents: Mapping[str, str],
) -> None:
    """What must change with a run's trials: their listings, its scorecard and its documents."""
    places = ({column.name: row[column.name] for column in trials.primary_key} for row in rows)
    write_listings(connection, ((p, t.marks, t.text) for p, t in zip(places, batch, strict=True)))
    run_key = rows[0]["run_key"]
    connection.execute(scorecards.delete().where(scorecards.c.run_key == run_key))
    if later := sorted({id for trial in batch for id in trial.later_traces}):
        keep = upsert(connection, tables.turns).on_conflict_do_nothing()
        connection.execute(keep, [{"trace_id": id, "run_key": run_key} for id in later])
    if documents:
        _write_documents(connection, run_key, documents)


def _write_documents(connection: Connection, run_key: int, seen: Mapping[str, str]) -> None:
    """Of two fingerprints for one id the lesser stays, so the order of trials does not matter."""
    insert = upsert(connection, tables.documents)
    by_digest = {digest(id): (id, fingerprint) for id, fingerprint in seen.items()}
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=list(tables.documents.primary_key),
            set_={"fingerprint": insert.excluded.fingerprint},
            where=insert.excluded.fingerprint < tables.documents.c.fingerprint,
        ),
        [
            {"run_key": run_key, "id_digest": key, "document_id": id, "fingerprint": fingerprint}
            for key, (id, fingerprint) in sorted(by_digest.items())
        ],
    )
