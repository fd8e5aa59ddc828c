import secrets
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, NullPool, create_engine, event
from sqlmodel import SQLModel

from collector.otlp_requests import request, span, trace_id
from whichlayer_collector._otlp import OtlpError
from whichlayer_collector._store import Added, Store, StoreError, TrialRecord, migrations, schema
from whichlayer_collector._store.tables import metadata

ONE_SPAN = request(span(1, 1))


@pytest.fixture
def store(store_url):
    with Store.open(store_url) as opened:
        yield opened


def engine(url):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)


def python(code, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def trial(case, number=0, bucket="correct", cause=None, scenario=None, trace=None, data=None):
    return TrialRecord(case, number, trace, bucket, cause, scenario, data or {})


def new_run(store, *ids, name="nightly"):
    return store.runs.create(name, {}, [(id, {"id": id}) for id in ids]).id


# Opening


def test_the_migrations_make_the_tables_that_the_models_describe(store, store_url):
    with engine(store_url).connect() as connection:
        options = {"version_table": schema.VERSION_TABLE, "compare_type": True}
        # SQLite keeps its index of text in tables of its own.
        options["include_name"] = lambda name, *_: not str(name).startswith("trigrams")
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []


def test_the_stated_revision_is_the_last_migration():
    folder = str(Path(migrations.__file__).parent)
    assert ScriptDirectory(folder, version_locations=[folder]).get_heads() == [schema.REVISION]


def test_our_tables_stay_out_of_an_agents_own_sqlmodel_tables():
    assert "runs" in metadata.tables
    assert "runs" not in SQLModel.metadata.tables


def test_a_store_from_a_newer_version_is_refused(store, store_url):
    with engine(store_url).begin() as connection:
        connection.exec_driver_sql("UPDATE whichlayer_version SET version_num = '0999'")
    with pytest.raises(StoreError, match=r"newer whichlayer.*Upgrade"):
        Store.open(store_url)


def test_a_current_store_opens_without_alembic(store, store_url):
    code = (
        "import sys; from whichlayer_collector._store import Store\n"
        "Store.open(sys.argv[1]).close(); print('alembic' in sys.modules)"
    )
    assert python(code, store_url).communicate()[0] == "False\n"


def test_processes_can_open_a_new_store_at_the_same_moment(store_url):
    code = (
        "import sys, alembic.script; from whichlayer_collector._store import Store\n"
        "print(flush=True); sys.stdin.read()\n"
        "with Store.open(sys.argv[1]) as store: store.runs.create('mine', {}, [])"
    )
    with (
        python(code, store_url) as one,
        python(code, store_url) as two,
        python(code, store_url) as three,
    ):
        for process in (one, two, three):
            process.stdout.readline()
        for process in (one, two, three):
            process.stdin.close()
    with Store.open(store_url) as store:
        assert len(store.runs.all()) == 3


def test_the_default_store_is_in_the_home_folder_and_out_of_git():
    Store.open().close()
    assert Path(".whichlayer/store.db").is_file()
    assert Path(".whichlayer/.gitignore").read_text() == "*\n"


def test_a_home_folder_may_have_any_name(monkeypatch):
    monkeypatch.setenv("WHICHLAYER_HOME", "50% größe?#")
    Store.open().close()
    assert [file.name for file in Path("50% größe?#").iterdir()] == ["store.db"]


def test_the_environment_names_another_store(monkeypatch):
    monkeypatch.setenv("WHICHLAYER_DB", "sqlite:///new/folder/mine.db")
    Store.open().close()
    assert Path("new/folder/mine.db").is_file()
    assert not Path(".whichlayer").exists()


def test_sqlite_commits_reach_the_disk():
    with Store.open() as store, store._database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("runs.db", "not a database URL"),
        ("mysql://pat:secret@/shop", "not SQLite or PostgreSQL"),
        ("postgresql+nodriver://pat:secret@/shop", "cannot open"),
        ("sqlite:///notes.txt", "notes.txt: file is not a database"),
        ("sqlite:///notes.txt/below.db", "cannot open"),
    ],
)
def test_a_store_that_cannot_be_opened_says_why(address, message):
    Path("notes.txt").write_text("my notes " * 50)
    with pytest.raises(StoreError, match=message) as refusal:
        Store.open(address)
    assert "secret" not in str(refusal.value)
    assert Path("notes.txt").read_text() == "my notes " * 50


def test_a_sqlite_that_is_too_old_is_named_with_the_version_needed(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.32 or later"):
        Store.open()


def test_no_write_needs_returning_which_sqlite_3_34_lacks(request):
    def refuse(_connection, _cursor, statement, *_):
        assert "RETURNING" not in statement

    Store.open().close()  # alembic asks SQLite what it can do.
    event.listen(Engine, "before_cursor_execute", refuse)
    request.addfinalizer(lambda: event.remove(Engine, "before_cursor_execute", refuse))
    with Store.open() as store:
        store.runs.add_trial(new_run(store, "q"), trial("q"), ONE_SPAN, {})
        assert store.queue.add(trace_id(1), "sampled")
        assert [store.live.take_judging_turn(0, cap=1) for _ in range(2)] == [True, False]
        assert store.alerts.put("a", 0, {}, {"at": "2026-01-01"})
        assert store.prune(before_ns=None, keep=0).traces == 1


def test_after_a_checkpoint_commits_write_over_sqlites_log():
    with Store.open("sqlite:///store.db") as store:
        store.add_spans(ONE_SPAN)
        size = Path("store.db-wal").stat().st_size
        store.checkpoint()
        store.add_spans(request(span(2, 1)))
        assert (Path("store.db-wal").stat().st_size, store.counts()) == (size, (2, 2))


def test_a_migration_that_fails_leaves_no_tables_behind():
    with closing(sqlite3.connect("theirs.db")) as theirs:
        theirs.execute("CREATE TABLE runs (distance)")
        with pytest.raises(StoreError, match="runs already exists"):
            Store.open("sqlite:///theirs.db")
        assert theirs.execute("SELECT name FROM sqlite_master").fetchall() == [("runs",)]


# Spans


def test_spans_may_come_in_any_order_and_again(store):
    child, root = span(1, 2**64 - 1, parent=1), span(1, 1)
    assert store.add_spans(request(child, child)) == Added(stored=1, repeated=1, rejected=0)
    assert store.add_spans(request(root, child, span(0, 1))) == Added(1, 1, 1)
    assert store.add_spans(request(child)) == Added(0, 1, 0)
    assert [one.span_id for one in store.spans(trace_id(1))] == ["f" * 16, "0000000000000001"]
    assert store.counts() == (2, 1)


ids = st.tuples(st.integers(1, 4), st.integers(1, 6))


@settings(max_examples=25)
@given(st.lists(st.lists(ids, max_size=8), max_size=5))
def test_the_store_holds_each_span_that_was_sent_once(batches):
    sent = {pair for batch in batches for pair in batch}
    with Store.open("sqlite://") as store:
        added = [store.add_spans(request(*(span(*pair) for pair in batch))) for batch in batches]
        found = [(n, int(one.span_id, 16)) for n in range(1, 5) for one in store.spans(trace_id(n))]
        assert sorted(found) == sorted(sent)
        assert store.counts() == (len(sent), len({trace for trace, _ in sent}))
        assert sum(one.stored for one in added) == len(sent)


def test_writers_of_the_same_traces_neither_collide_nor_double(store):
    def send(writer):
        order = range(1, 21) if writer % 2 else range(20, 0, -1)
        batches = [[span(t, n + k) for t in order for k in (0, writer)] for n in range(1, 9)]
        stored = sum(store.add_spans(request(*batch)).stored for batch in batches)
        store.summaries.refresh()
        return stored

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(send, range(8))) == 20 * 15
    assert store.counts() == (20 * 15, 20)
    assert len(store.spans(trace_id(7))) == 15
    store.summaries.refresh()
    assert [summary.span_count for summary in store.summaries.newest(99)] == [15] * 20


def test_one_request_may_hold_more_traces_than_one_statement_can(store):
    many = request(*(span(trace, 1) for trace in range(1, 5202)))
    assert store.add_spans(many) == Added(5201, 0, 0)
    assert store.add_spans(many) == Added(0, 5201, 0)


def test_nul_and_half_an_emoji_are_replaced_and_other_text_is_kept(store):
    sent = request(span(1, 1, text="Größe 東京"), span(1, 2, text="a\0b@@@c"), span(1, 3, text=""))
    store.add_spans(sent.replace(b"@@@", "\ud83d".encode(errors="surrogatepass")))
    texts = [one.attributes["text"] for one in store.spans(trace_id(1))]
    assert texts == ["Größe 東京", "a\ufffdb\ufffd\ufffd\ufffdc", ""]


@pytest.mark.parametrize("unknown", [trace_id(9), "", "\0\ud83d"])
def test_an_unknown_trace_has_no_spans(store, unknown):
    assert store.spans(unknown) == []


def test_saved_trials_outlive_a_kill(store, store_url):
    run = new_run(store, "q1")
    code = (
        "import os, signal, sys; from whichlayer_collector._store import Store, TrialRecord\n"
        "trial = TrialRecord('q1', 0, None, 'wrong', None, None, {})\n"
        "Store.open(sys.argv[1]).runs.add_trial(sys.argv[2], trial, None, {})\n"
        "os.kill(os.getpid(), signal.SIGKILL)"
    )
    with python(code, store_url, run) as process:
        assert process.wait() == -signal.SIGKILL
    assert store.runs.done(run) == {("q1", 0)}


# Summaries


def test_a_summary_is_written_on_refresh_and_follows_late_spans(store):
    store.add_spans(request(span(1, 2, parent=1, start=20), span(2, 1, start=2**63 + 1)))
    assert store.summaries.newest(10) == []
    assert store.summaries.refresh() == 2
    store.add_spans(request(span(1, 1, name="support", start=10), span(2, 1)))
    assert store.summaries.refresh() == 1
    later, earlier = store.summaries.newest(10)
    assert (earlier.trace_id, earlier.start_ns, earlier.span_count) == (trace_id(1), 10, 2)
    assert earlier.arrived_ns > later.arrived_ns
    assert store.summaries.refresh() == 0


def test_summaries_can_be_rebuilt_from_the_spans(store, store_url):
    store.add_spans(request(*(span(trace, 1, start=trace) for trace in range(1, 251))))
    store.summaries.refresh()
    before = store.summaries.newest(999)
    with engine(store_url).begin() as connection:
        connection.exec_driver_sql("DELETE FROM summaries")
        connection.exec_driver_sql("UPDATE traces SET stale = true")
    assert store.summaries.refresh() == 250
    assert store.summaries.newest(999) == before


# Runs


def test_a_run_is_found_by_id_by_name_or_as_the_latest(store):
    assert store.runs.find("latest") is None
    first, second, third = new_run(store), new_run(store), new_run(store, name="other")
    found = [store.runs.find(reference).id for reference in (first, "nightly", "latest")]
    assert found == [first, second, third]
    assert [run.id for run in store.runs.all()] == [third, second, first]
    assert store.runs.find("weekly") is None


def test_a_finished_run_keeps_its_settings_totals_and_times(store):
    before = datetime.now(UTC)
    created = store.runs.create("nightly", {"trials": 2}, [])
    assert (created.finished_at, created.totals) == (None, None)
    store.runs.finish(created.id, {"correct": 3})
    run = store.runs.find(created.id)
    assert (run.settings, run.totals) == ({"trials": 2}, {"correct": 3})
    assert before <= run.created_at <= run.finished_at <= datetime.now(UTC)


def test_trials_come_in_the_order_of_the_cases_and_can_be_filtered(store):
    other, run = new_run(store, "a"), new_run(store, "b", "a")
    a0, b1, b0 = trial("a", 0, "wrong", "rewrite"), trial("b", 1, "wrong"), trial("b", scenario="x")
    for one in (a0, b1, b0):
        store.runs.add_trial(run, one, None, {})
    store.runs.add_trial(other, trial("a", 5, "wrong"), None, {})
    assert list(store.runs.trials(run)) == [b0, b1, a0]
    assert list(store.runs.trials(run, case="a")) == [a0]
    assert store.runs.done(run) == {("a", 0), ("b", 0), ("b", 1)}
    assert store.runs.case(run, "a") == {"id": "a"}
    assert store.runs.case(other, "b") is None


def test_long_runs_stream_while_their_reader_writes(store, monkeypatch):
    monkeypatch.setattr("whichlayer_collector._store.runs._PAGE", 3)
    run, copy = new_run(store, *"gfedcba"), new_run(store, *"gfedcba")
    for case in store.runs.cases(run):
        for number in (1, 0):
            store.runs.add_trial(run, trial(case["id"], number), None, {})
    for one in store.runs.trials(run):
        store.runs.add_trial(copy, one, None, {})
    assert list(store.runs.trials(copy)) == [trial(id, n) for id in "gfedcba" for n in (0, 1)]


def test_a_trial_added_twice_stays_as_it_was_first_saved(store):
    run = new_run(store, "q1")
    store.runs.add_trial(run, trial("q1", 0, "wrong"), None, {})
    store.runs.finish(run, {}, b"card")
    store.runs.add_trial(run, trial("q1"), request(span(1, 1)), {"faq": "f1"})
    assert list(store.runs.trials(run)) == [trial("q1", 0, "wrong")]
    assert (store.counts(), store.runs.documents(run)) == ((0, 0), {})
    assert store.runs.scorecard(run) == b"card"


def test_a_trial_that_is_put_replaces_the_first(store):
    run = new_run(store, "q1")
    store.runs.add_trial(run, trial("q1", 0, "wrong", "tool"), None, {})
    store.runs.put_trials(run, [trial("q1", data={"answer": "yes"})], {})
    assert list(store.runs.trials(run)) == [trial("q1", data={"answer": "yes"})]


def test_totals_so_far_never_replace_those_of_a_finished_run(store):
    run = new_run(store, "q1")
    store.runs.keep_totals_so_far(run, {"trials": 1})
    assert store.runs.find(run).totals == {"trials": 1}
    store.runs.finish(run, {"trials": 9})
    store.runs.keep_totals_so_far(run, {"trials": 2})
    assert store.runs.find(run).totals == {"trials": 9}


def test_a_trial_is_saved_with_its_spans_and_documents_or_not_at_all(store):
    run = new_run(store, "q1")
    with pytest.raises(StoreError):
        store.runs.add_trial(run, trial("q1"), request(span(1, 1)), {"faq": None})
    with pytest.raises(StoreError, match="q2"):
        store.runs.add_trial(run, trial("q2"), request(span(1, 1)), {})
    with pytest.raises(OtlpError):
        store.runs.add_trial(run, trial("q1"), b"nonsense", {})
    assert (store.counts(), store.runs.done(run)) == ((0, 0), set())
    store.runs.add_trial(run, trial("q1"), request(span(1, 1)), {"faq": "f1"})
    assert (store.counts(), store.runs.documents(run)) == ((1, 1), {"faq": "f1"})


def test_a_documents_fingerprint_does_not_depend_on_the_order_of_trials(store):
    runs = new_run(store, "q"), new_run(store, "q")
    for run, fingerprints in zip(runs, ["ab", "ba"], strict=True):
        for number, fingerprint in enumerate(fingerprints):
            store.runs.add_trial(run, trial("q", number), None, {"faq": fingerprint})
    assert store.runs.documents(runs[0]) == store.runs.documents(runs[1]) == {"faq": "a"}


@pytest.mark.parametrize(
    ("text", "kept"),
    [("a\0b", "a\ufffdb"), ("a\ud83d", "a\ufffd"), ("\\u0000", None), ("Größe 東京 🙂", None)],
    ids=["nul", "surrogate", "backslash", "unicode"],
)
def test_any_text_can_be_saved_and_looked_up(store, text, kept):
    kept = kept or text
    run = store.runs.create(text, {text: [text]}, [(text, {"q": text})]).id
    store.runs.add_trial(run, trial(text, scenario=text, data={"a": text}), None, {text: "f"})
    assert store.runs.find(text).settings == {kept: [kept]}
    assert store.runs.case(run, text) == {"q": kept}
    found = list(store.runs.trials(run, case=text))
    assert found == [trial(kept, scenario=kept, data={"a": kept})]
    assert store.runs.documents(run) == {kept: "f"}


def test_json_holds_other_scripts_as_themselves(store, store_url):
    store.runs.create("n", {"q": "Größe 東京"}, [])
    with engine(store_url).connect() as connection:
        raw = connection.exec_driver_sql("SELECT CAST(settings AS TEXT) FROM runs").scalar()
    assert raw == '{"q":"Größe 東京"}'


def test_huge_numbers_and_long_ids_are_kept(store):
    long = secrets.token_hex(5000)
    run = store.runs.create("n", {"id": 10**30, "nan": float("nan")}, [(long, {})])
    store.runs.add_trial(run.id, trial(long), None, {long: "f"})
    assert store.runs.find(run.id).settings == {"id": 10**30, "nan": None}
    assert store.runs.done(run.id) == {(long, 0)}
