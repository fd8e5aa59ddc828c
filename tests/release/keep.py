"""Keep what this version stores, for every later one to open.

At a release: python tests/release/keep.py VERSION URL_OF_AN_EMPTY_POSTGRESQL_DATABASE
"""

import csv
import gzip
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import MetaData, NullPool, create_engine

from whichlayer_app._demo import CASES
from whichlayer_collector._store import Store
from whichlayer_evaluators._curation.labelling import Reviewer, RunQueue
from whichlayer_evaluators._curation.new_cases import draft_of_trial, save_case
from whichlayer_evaluators._runs import find_run

KEPT_CASES = {"q12", "q16", "q17", "q18", "q19", "q20", "q21", "q22", "q35", "q47", "q55", "q56"}
SETTINGS = """
cases = "golden.csv"
targets = { support = "whichlayer_app._demo:support" }
constraints = [{ never_call = ["issue_refund"] }]
alerts = [{ rule = "failed <= 5%" }]
"""
LIVE = """
import whichlayer as wl
from whichlayer_app._demo import support
wl.init()
with wl.step("request"):
    support("What card fee does M-4821 pay?", scrub_ids=True)
    wl.feedback("down", comment="That is not my fee.")
"""
UNSENT = """
import whichlayer as wl
from whichlayer_app._demo import support
wl.init()
support("When does a payout arrive?")
"""


def keep(into, postgres_url):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = {k: v for k, v in os.environ.items() if not k.startswith(("WHICHLAYER_", "OTEL_"))}

        def python(*arguments):
            command = [sys.executable, *arguments]
            return subprocess.check_output(command, cwd=folder, env=env)

        def whichlayer(line):
            return python("-m", "whichlayer_app", *line.split())

        _write_project(folder)
        whichlayer("run support --name before")
        whichlayer("run support --name after --set scrub_ids=true --confirm")
        whichlayer("calibrate after --labels labels.csv")
        whichlayer("score --run before --name gated --baseline before")
        whichlayer("runs --set-baseline gated")
        python("-c", LIVE)
        whichlayer("monitor --once")
        traces = whichlayer("traces --format json")
        store = folder / ".whichlayer/store.db"
        _label(store)
        _forget_folders(store)
        into.mkdir()
        (into / "store.db.gz").write_bytes(gzip.compress(store.read_bytes(), mtime=0))
        (into / "report.json").write_bytes(whichlayer("report before --format json"))
        (into / "gated.json").write_bytes(whichlayer("report gated --format json"))
        (into / "traces.json").write_bytes(traces)
        dump = dump_from_postgres(store, postgres_url)
        (into / "postgres.sql.gz").write_bytes(gzip.compress(dump, mtime=0))
        python("-c", UNSENT)
        shutil.copytree(folder / ".whichlayer/spans", into / "spans")


def dump_from_postgres(file, url):
    """The same rows in the tables that this version makes on PostgreSQL, as plain SQL."""
    Store.open(url).close()
    source = create_engine(f"sqlite:///{file}", poolclass=NullPool)
    target = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    tables = MetaData()
    tables.reflect(target)
    with source.connect() as reading, target.begin() as writing:
        writing.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        for name, table in tables.tables.items():
            rows = [row._asdict() for row in reading.execute(table.select())]
            if rows and name != "whichlayer_version":
                writing.execute(table.insert(), rows)
                if "key" in table.c:
                    sequence = f"pg_get_serial_sequence('{name}', 'key')"
                    writing.exec_driver_sql(f"SELECT setval({sequence}, max(key)) FROM {name}")
    options = "--inserts", "--no-owner", "--no-privileges", "--no-comments"
    lines = subprocess.check_output(["pg_dump", *options, url]).splitlines(keepends=True)
    # These commands are for psql, and the tests give the dump straight to the server.
    return b"".join(line for line in lines if not line.startswith((b"\\restrict", b"\\unrestrict")))


def _write_project(folder):
    with CASES.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    with (folder / "golden.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(row for row in rows if row[0] in KEPT_CASES)])
    (folder / "whichlayer.toml").write_text(SETTINGS)
    labels = "case,check,label,reviewer\nq16,correctness,wrong,first reviewer\n"
    (folder / "labels.csv").write_text(labels)


def _label(file):
    with Store.open(f"sqlite:///{file}") as store:
        queue = RunQueue(find_run(store, "after"), "correctness", 1)
        Reviewer(queue, "first reviewer").label(queue.items["1"], "wrong", "")
        draft = draft_of_trial(queue.run, "q16", None)
        save_case(store, draft.target, draft.case, "first reviewer")


def _forget_folders(store):
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        anywhere = "json_set(settings, '$.settings_folder', '.', '$.target_folder', '.')"
        checkout = f"{Path(__file__).resolve().parents[2]}/"
        database.execute(f"UPDATE runs SET settings = replace({anywhere}, ?, '')", [checkout])
        database.execute("VACUUM")


if __name__ == "__main__":
    keep(Path(__file__).with_name("stored") / sys.argv[1], sys.argv[2])
