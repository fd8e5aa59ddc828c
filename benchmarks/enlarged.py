"""The demo's home folder, made large by copying its rows."""

import csv
import math
import sqlite3
from contextlib import closing
from pathlib import Path

from whichlayer_collector._store import Store
from whichlayer_collector._store._values import digest
from whichlayer_evaluators._runs import all_runs
from whichlayer_evaluators._runs._run import SUMMARY
from whichlayer_evaluators._runs._totals import summarize

# Above every key and position in the demo.
APART = 10_000


def enlarge(home: Path, spans: int, trials: int) -> None:
    """Copies of a trace are older than it. The copied trials point at the demo's own traces."""
    with Store.open(f"sqlite:///{home}/store.db") as store:
        store.summaries.refresh()
        cases = len(list(store.runs.cases(all_runs(store)[0].id)))
        with closing(sqlite3.connect(home / "store.db")) as database, database:
            database.execute("PRAGMA cache_size = -300000")
            copy_traces(database, math.ceil(spans / store.counts()[0]))
            copy_trials(database, math.ceil(trials / cases))
        for run in all_runs(store):
            totals = summarize(run.trials(), dict(run._details.layers), run._details.settings.costs)
            store.runs.finish(run.id, SUMMARY.dump_python(totals, mode="json"))
    with (home / "demo.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with (home / "demo.csv").open("a", encoding="utf-8", newline="") as file:
        csv.DictWriter(file, list(rows[0])).writerows(
            row | {"id": f"{row['id']}-{n}"}
            for n in range(1, math.ceil(trials / cases))
            for row in rows
        )


def copy_traces(database: sqlite3.Connection, times: int) -> None:
    key = f"trace_key + n * {APART}"
    listed = {
        "trace_key": key,
        "trace_id": f"(SELECT trace_id FROM traces WHERE key = {key})",
        "start_ns": "start_ns - n * 60000000000",
    }
    new = {"key": f"key + n * {APART}"}
    copy(database, "traces", times, **new, trace_id="lower(hex(randomblob(16)))")
    copy(database, "spans", times, trace_key=key)
    copy(database, "fragments", times, **new, trace_key=key)
    copy(database, "summaries", times, **listed)
    copy(database, "tags", times, **listed)


def copy_trials(database: sqlite3.Connection, times: int) -> None:
    def renamed(path: str) -> str:
        return f"json_set(data, '{path}', json_extract(data, '{path}') || '-' || n)"

    database.create_function("digest", 1, digest)
    position, id = f"position + n * {APART}", "case_id || '-' || n"
    named = {"case_id": id, "id_digest": f"digest({id})", "data": renamed("$.id")}
    copy(database, "cases", times, position=position, **named)
    copy(database, "trials", times, position=position, data=renamed("$.case"))
    copy(database, "listings", times, position=position)
    count = "(SELECT count(*) FROM cases WHERE run_key = runs.key)"
    for path in "$.cases", "$.planned_trials":
        database.execute(f"UPDATE runs SET settings = json_set(settings, '{path}', {count})")


def copy(database: sqlite3.Connection, table: str, times: int, **changed: str) -> None:
    """`changed` gives columns as SQL, in which n numbers the copy."""
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
    database.execute(
        "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) "
        f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table}",
        [times - 1],
    )
