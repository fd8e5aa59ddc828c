"""The demo's home folder, made large by copying its rows."""

import csv
import math
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import text

from whichlayer_collector._store import Feedback, Store
from whichlayer_collector._store.feedback_writing import write_feedback
from whichlayer_collector._store.live_counts import replace_live
from whichlayer_collector._store.tables import feedback, live, metadata, traces
from whichlayer_collector._store.values import digest
from whichlayer_evaluators._evaluation.finishing import finish_run
from whichlayer_evaluators._runs import find_run

# Above every key and position in the demo.
APART = 10_000
SECONDS_APART = 20
LIVE = "(SELECT trace_key FROM live)"


def enlarge(home: Path, spans: int, trials: int, runs: Sequence[str]) -> None:
    """The traces that the monitor scored are copied back in time, and these runs' cases anew.

    The copied trials point at the demo's own traces.
    """
    with Store.open(f"sqlite:///{home}/store.db") as store:
        store.summaries.refresh()
        ids = [find_run(store, name).id for name in runs]
        times = math.ceil(trials / len(list(store.runs.cases(ids[0]))))
        with closing(sqlite3.connect(home / "store.db")) as database, database:
            database.execute("PRAGMA cache_size = -300000")
            [(each,)] = database.execute(f"SELECT sum(span_count) FROM traces WHERE key IN {LIVE}")
            copy_traces(database, math.ceil(spans / each))
            for id in ids:
                copy_trials(database, id, times)
        copy_scores(store, math.ceil(spans / each))
        for id in ids:
            finish_run(find_run(store, id))
    with (home / "demo.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with (home / "demo.csv").open("a", encoding="utf-8", newline="") as file:
        csv.DictWriter(file, list(rows[0])).writerows(
            row | {"id": f"{row['id']}-{n}"} for n in range(1, times) for row in rows
        )


def copy_traces(database: sqlite3.Connection, times: int) -> None:
    key, scored = f"trace_key + n * {APART}", f"trace_key IN {LIVE}"
    listed = {
        "trace_key": key,
        "trace_id": f"(SELECT trace_id FROM traces WHERE key = {key})",
        "start_ns": f"start_ns - n * {SECONDS_APART * 10**9}",
    }
    new = {"key": f"key + n * {APART}"}
    copy(database, "traces", f"key IN {LIVE}", times, **new, trace_id="lower(hex(randomblob(16)))")
    copy(database, "spans", scored, times, trace_key=key)
    copy(database, "fragments", scored, times, **new, trace_key=key)
    copy(database, "summaries", scored, times, **listed)
    # Each copy of a conversation has a session of its own.
    copy(database, "tags", scored, times, **listed, digest="substr(n || '-' || digest, 1, 32)")


def copy_scores(store: Store, times: int) -> None:
    """Users' thumbs too."""
    with store._database.writing() as connection:
        scores = [row._asdict() for row in connection.execute(live.select())]
        ids = {row.key: row.trace_id for row in connection.execute(traces.select())}
        thumbs = connection.execute(feedback.select()).all()
        for n in range(1, times):
            ago = n * SECONDS_APART * 10**9
            copies = [
                score
                | {"trace_key": (key := score["trace_key"] + n * APART), "trace_id": ids[key]}
                | {"start_ns": score["start_ns"] - ago}
                | {"conversation": f"{score['conversation']}-{n}"}
                for score in scores
            ]
            replace_live(connection, (), copies)
            given = (
                Feedback(ids[row.trace_key + n * APART], row.thumb, row.comment, row.given_ns - ago)
                for row in thumbs
            )
            write_feedback(connection, given, (), time.time_ns())


def copy_trials(database: sqlite3.Connection, run_id: str, times: int) -> None:
    def renamed(path: str) -> str:
        return f"json_set(data, '{path}', json_extract(data, '{path}') || '-' || n)"

    database.create_function("digest", 1, digest)
    [(key,)] = database.execute("SELECT key FROM runs WHERE id = ?", [run_id])
    position, id, own = f"position + n * {APART}", "case_id || '-' || n", f"run_key = {key}"
    named = {"case_id": id, "id_digest": f"digest({id})", "data": renamed("$.id")}
    copy(database, "cases", own, times, position=position, **named)
    copy(database, "trials", own, times, position=position, data=renamed("$.case"))
    copy(database, "listings", own, times, position=position)
    count = f"(SELECT count(*) FROM cases WHERE {own})"
    for path in "$.cases", "$.planned_trials":
        counted = f"json_set(settings, '{path}', {count})"
        database.execute(f"UPDATE runs SET settings = {counted} WHERE key = {key}")


def copy(database: sqlite3.Connection, table: str, where: str, times: int, **changed: str) -> None:
    """`changed` gives columns as SQL, in which n numbers the copy."""
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
    database.execute(
        "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) "
        f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table} WHERE {where}",
        [times - 1],
    )


def move_to_postgres(home: Path, url: str) -> None:
    with (
        Store.open(f"sqlite:///{home}/store.db") as old,
        Store.open(url) as new,
        old._database.reading() as source,
        new._database.writing() as target,
    ):
        for table in metadata.sorted_tables:
            for rows in source.execute(table.select()).mappings().partitions(5000):
                target.execute(table.insert(), [dict(row) for row in rows])
            if "key" in table.c:
                serial = f"pg_get_serial_sequence('{table.name}', 'key')"
                target.execute(text(f"SELECT setval({serial}, max(key)) FROM {table.name}"))
        # What autovacuum would have done while the rows came in.
        target.execute(text("SELECT gin_clean_pending_list('trigrams')"))
        target.execute(text("ANALYZE"))
