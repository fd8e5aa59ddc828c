"""Conversations' turns, runs' verdicts and starts, log records, feedback, and live patterns."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "turns",
        sa.Column("trace_id", sa.Text, nullable=False),
        sa.Column("run_key", _KEY, nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "run_key", name="pk_turns"),
    )
    short = sa.text("length(conversation) <= 500")
    place = ["conversation", "start_ns"]
    op.create_index("ix_live_turns", "live", place, sqlite_where=short, postgresql_where=short)
    op.create_table(
        "verdicts",
        sa.Column("run_key", _KEY, nullable=False, autoincrement=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("run_key", name="pk_verdicts"),
    )
    op.create_table(
        "starts",
        sa.Column("name_digest", sa.String(32), nullable=False),
        sa.Column("after_key", _KEY, nullable=False),
        sa.PrimaryKeyConstraint("name_digest", name="pk_starts"),
    )
    op.create_table(
        "logs",
        sa.Column("trace_key", _KEY, nullable=False),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("trace_key", "digest", name="pk_logs"),
        sqlite_with_rowid=False,
    )
    _search_live_scores()
    _keep_feedback()
    # Summaries now cover every agent call of a trace, and more libraries' spans are read.
    op.execute(sa.table("traces", sa.column("stale", sa.Boolean)).update().values(stale=True))


def _search_live_scores() -> None:
    place = ["start_ns", "trace_id", "span_id"]
    op.add_column("live", sa.Column("patterns", sa.Text))
    outcomes = {name: sa.column(name) == sa.true() for name in ("failed", "crashed", "escalated")}
    for name, rows in {**outcomes, "unmeasured": sa.column("failed").is_(None)}.items():
        op.create_index(f"ix_live_{name}", "live", place, sqlite_where=rows, postgresql_where=rows)


def _keep_feedback() -> None:
    op.create_table(
        "feedback",
        sa.Column("trace_key", _KEY, nullable=False, autoincrement=False),
        sa.Column("trace_id", sa.String(32), nullable=False),
        sa.Column("thumb", sa.String(4), nullable=False),
        sa.Column("given_ns", sa.BigInteger, nullable=False),
        sa.Column("has_spans", sa.Boolean, nullable=False),
        sa.Column("comment", sa.Text),
        sa.PrimaryKeyConstraint("trace_key", name="pk_feedback"),
    )
    op.create_index("ix_feedback_given", "feedback", ["has_spans", "given_ns", "trace_id"])
    op.create_index("ix_feedback_thumb", "feedback", ["has_spans", "thumb", "given_ns", "trace_id"])
    op.create_table(
        "thumb_counts",
        sa.Column("width_ns", sa.BigInteger, nullable=False),
        sa.Column("slot", sa.BigInteger, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("traces", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("width_ns", "slot", "outcome", name="pk_thumb_counts"),
    )
