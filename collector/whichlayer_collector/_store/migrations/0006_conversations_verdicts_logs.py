"""The turns of conversations, runs' verdicts and starts, and the digests of log records."""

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
