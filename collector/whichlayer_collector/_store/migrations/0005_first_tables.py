"""The tables of release 0.1.0, whose stores are marked with this number."""

from contextlib import suppress

import sqlalchemy as sa
from alembic import op
from sqlalchemy.exc import DBAPIError

revision = "0005"
down_revision = None

_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_span_tables()
    _create_run_tables()
    _create_labels()
    _create_review_queue()
    _create_calibrations()
    _create_alert_tables()
    _create_live_tables()
    if op.get_bind().dialect.name == "sqlite":
        _index_text_in_sqlite()
    else:
        _index_text_in_postgres()


def _create_span_tables() -> None:
    op.create_table(
        "traces",
        sa.Column("key", _KEY, nullable=False),
        sa.Column("trace_id", sa.String(32), nullable=False),
        sa.Column("span_count", sa.Integer, nullable=False),
        sa.Column("arrived_ns", sa.BigInteger, nullable=False),
        sa.Column("stale", sa.Boolean, nullable=False),
        sa.Column("due_ns", sa.BigInteger),
        sa.Column("claim", sa.BigInteger),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("key", name="pk_traces"),
        sqlite_autoincrement=True,
    )
    waiting = sa.text("due_ns IS NOT NULL")
    op.create_index(
        "ix_traces_due_ns", "traces", ["due_ns"], sqlite_where=waiting, postgresql_where=waiting
    )
    op.create_index("ix_traces_trace_id", "traces", ["trace_id"], unique=True)
    op.create_index(
        "ix_traces_stale",
        "traces",
        ["key"],
        sqlite_where=sa.text("stale = 1"),
        postgresql_where=sa.text("stale"),
    )
    op.create_table(
        "spans",
        sa.Column("trace_key", _KEY, nullable=False),
        sa.Column("span_id", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("trace_key", "span_id", name="pk_spans"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fragments",
        sa.Column("key", _KEY, nullable=False),
        sa.Column("trace_key", _KEY, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_fragments"),
    )
    op.create_index("ix_fragments_trace_key", "fragments", ["trace_key"])
    op.create_table(
        "summaries",
        sa.Column("trace_key", _KEY, nullable=False, autoincrement=False),
        sa.Column("trace_id", sa.String(32), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("question", sa.Text),
        sa.Column("answer", sa.Text),
        sa.Column("ending", sa.Text, nullable=False),
        sa.Column("start_ns", sa.BigInteger, nullable=False),
        sa.Column("seconds", sa.Double),
        sa.Column("tags", sa.JSON, nullable=False),
        sa.Column("span_count", sa.Integer, nullable=False),
        sa.Column("arrived_ns", sa.BigInteger, nullable=False),
        sa.Column("folded", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("trace_key", name="pk_summaries"),
    )
    order = ["start_ns", "trace_id"]
    for columns in (order, ["name", *order], ["ending", *order], ["arrived_ns"]):
        op.create_index("_".join(["ix_summaries", *columns]), "summaries", columns)
    op.create_table(
        "tags",
        sa.Column("trace_key", _KEY, nullable=False),
        sa.Column("digest", sa.String(32), nullable=False),
        sa.Column("start_ns", sa.BigInteger, nullable=False),
        sa.Column("trace_id", sa.String(32), nullable=False),
        sa.PrimaryKeyConstraint("trace_key", "digest", name="pk_tags"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_tags_digest_start_ns_trace_id", "tags", ["digest", *order])


def _create_run_tables() -> None:
    op.create_table(
        "runs",
        sa.Column("key", _KEY, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("totals", sa.JSON),
        sa.PrimaryKeyConstraint("key", name="pk_runs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_id", "runs", ["id"], unique=True)
    op.create_table(
        "cases",
        sa.Column("run_key", _KEY, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("id_digest", sa.String(32), nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("run_key", "position", name="pk_cases"),
    )
    op.create_index("ix_cases_run_key_id_digest", "cases", ["run_key", "id_digest"], unique=True)
    op.create_table(
        "trials",
        sa.Column("run_key", _KEY, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("trial", sa.BigInteger, nullable=False),
        sa.Column("trace_id", sa.Text),
        sa.Column("bucket", sa.Text, nullable=False),
        sa.Column("cause", sa.Text),
        sa.Column("scenario", sa.Text),
        sa.Column("data", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("run_key", "position", "trial", name="pk_trials"),
    )
    op.create_index("ix_trials_trace_id", "trials", ["trace_id"])
    for column in ("bucket", "cause", "scenario"):
        op.create_index(f"ix_trials_{column}", "trials", ["run_key", column, "position", "trial"])
    op.create_table(
        "listings",
        sa.Column("run_key", _KEY, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("trial", sa.BigInteger, nullable=False),
        sa.Column("marks", sa.Text, nullable=False),
        sa.Column("folded", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("run_key", "position", "trial", name="pk_listings"),
    )
    op.create_table(
        "documents",
        sa.Column("run_key", _KEY, nullable=False),
        sa.Column("id_digest", sa.String(32), nullable=False),
        sa.Column("document_id", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("run_key", "id_digest", name="pk_documents"),
    )
    op.create_table(
        "scorecards",
        sa.Column("run_key", _KEY, nullable=False, autoincrement=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("run_key", name="pk_scorecards"),
    )


def _create_labels() -> None:
    op.create_table(
        "labels",
        sa.Column("identity", sa.String(32), nullable=False),
        sa.Column("trace_id", sa.Text),
        sa.Column("run_id", sa.Text),
        sa.Column("case_id", sa.Text),
        sa.Column("trial", sa.BigInteger),
        sa.Column("document_id", sa.Text),
        sa.Column("reviewer", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("identity", name="pk_labels"),
    )
    op.create_index("ix_labels_trace_id", "labels", ["trace_id"])
    op.create_index("ix_labels_run_id", "labels", ["run_id"])


def _create_review_queue() -> None:
    op.create_table(
        "review_queue",
        sa.Column("trace_id", sa.String(32), nullable=False),
        sa.Column("why", sa.String(16), nullable=False),
        sa.Column("conversation", sa.Text),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "why", name="pk_review_queue"),
    )
    op.create_index(
        "ix_review_queue_why_created_at_trace_id", "review_queue", ["why", "created_at", "trace_id"]
    )


def _create_live_tables() -> None:
    op.create_table(
        "live",
        sa.Column("trace_key", _KEY, nullable=False),
        sa.Column("span_id", sa.String(16), nullable=False),
        sa.Column("trace_id", sa.String(32), nullable=False),
        sa.Column("start_ns", sa.BigInteger, nullable=False),
        sa.Column("conversation", sa.Text),
        sa.Column("question", sa.Text),
        sa.Column("topic", sa.Text),
        sa.Column("escalated", sa.Boolean),
        sa.Column("crashed", sa.Boolean, nullable=False),
        sa.Column("failed", sa.Boolean),
        sa.Column("layer", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("judged", sa.Boolean, nullable=False),
        sa.Column("seconds", sa.Double),
        sa.Column("cost", sa.Double),
        sa.Column("checks", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("trace_key", "span_id", name="pk_live"),
    )
    order = ["start_ns", "trace_id", "span_id"]
    op.create_index("ix_live_start_ns_trace_id_span_id", "live", order)
    blamed = sa.text("layer IS NOT NULL")
    op.create_index(
        "ix_live_blamed", "live", ["layer", *order], sqlite_where=blamed, postgresql_where=blamed
    )
    op.create_table(
        "live_counts",
        sa.Column("width_ns", sa.BigInteger, nullable=False),
        sa.Column("slot", sa.BigInteger, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("traces", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("width_ns", "slot", "outcome", name="pk_live_counts"),
    )
    op.create_table(
        "judged_days",
        sa.Column("day", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("traces", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("day", name="pk_judged_days"),
    )


def _create_calibrations() -> None:
    op.create_table(
        "calibrations",
        sa.Column("key", _KEY, nullable=False),
        sa.Column("subject", sa.String(32), nullable=False),
        sa.Column("check_name", sa.Text, nullable=False),
        sa.Column("judge", sa.Text, nullable=False),
        sa.Column("prompt_version", sa.Text),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_calibrations"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_calibrations_subject", "calibrations", ["subject"])


def _create_alert_tables() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
    )
    op.create_table(
        "alert_notices",
        sa.Column("key", _KEY, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_alert_notices"),
    )
    op.create_table(
        "alert_deliveries",
        sa.Column("notice", _KEY, nullable=False),
        sa.Column("webhook", sa.String(32), nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_ns", sa.BigInteger, nullable=False),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("notice", "webhook", name="pk_alert_deliveries"),
    )


def _index_text_in_sqlite() -> None:
    """An index of the summaries' text, where SQLite can make one."""
    connection = op.get_bind()
    has_fts = connection.exec_driver_sql("SELECT sqlite_compileoption_used('ENABLE_FTS5')").scalar()
    if not has_fts or (connection.dialect.server_version_info or ()) < (3, 34):
        return
    # It keeps neither the text nor positions in it, which makes it a fraction of the size.
    op.execute(
        "CREATE VIRTUAL TABLE trigrams USING fts5(folded, content='', "
        "tokenize='trigram case_sensitive 1', detail=none, columnsize=0)"
    )
    op.execute("CREATE VIRTUAL TABLE trigrams_seen USING fts5vocab(trigrams, instance)")
    # Padded, so that a text's last two letters begin trigrams too.
    new, old = (f"{row}.trace_key, {row}.folded || '  '" for row in ("new", "old"))
    add = f"INSERT INTO trigrams (rowid, folded) VALUES ({new});"
    remove = f"INSERT INTO trigrams (trigrams, rowid, folded) VALUES ('delete', {old});"
    for event, action in ("INSERT", add), ("DELETE", remove), ("UPDATE", remove + add):
        name = f"trigrams_on_{event.lower()}"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} ON summaries BEGIN {action} END")


def _index_text_in_postgres() -> None:
    """The same, where PostgreSQL has pg_trgm and lets us use it."""
    connection = op.get_bind()
    with suppress(DBAPIError), connection.begin_nested():
        op.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        schema = connection.exec_driver_sql(
            "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'"
        ).scalar()
        op.execute(f"CREATE INDEX trigrams ON summaries USING gin (folded {schema}.gin_trgm_ops)")
