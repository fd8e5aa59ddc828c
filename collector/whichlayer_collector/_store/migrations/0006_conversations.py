"""The traces of a trial's later turns, and an index to the turns of a live conversation."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "turns",
        sa.Column("trace_id", sa.Text, nullable=False),
        sa.Column("run_key", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "run_key", name="pk_turns"),
    )
    short = sa.text("length(conversation) <= 500")
    place = ["conversation", "start_ns"]
    op.create_index("ix_live_turns", "live", place, sqlite_where=short, postgresql_where=short)
