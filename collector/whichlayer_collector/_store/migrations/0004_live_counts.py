"""Running counts of the live scores, and an index to each layer's examples."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    counts = op.create_table(
        "live_counts",
        sa.Column("width_ns", sa.BigInteger, nullable=False),
        sa.Column("slot", sa.BigInteger, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("traces", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("width_ns", "slot", "outcome", name="pk_live_counts"),
    )
    blamed = sa.text("layer IS NOT NULL")
    place = ["layer", "start_ns", "trace_id", "span_id"]
    op.create_index("ix_live_blamed", "live", place, sqlite_where=blamed, postgresql_where=blamed)
    flags = [sa.column(name, sa.Boolean) for name in ("failed", "escalated", "crashed")]
    for width in 3600 * 10**9, 120 * 10**9:
        alike: list[Any] = [sa.literal_column(f"start_ns / {width}"), sa.column("layer"), *flags]
        query = sa.select(sa.func.count(), *alike).select_from(sa.table("live")).group_by(*alike)
        rows = [
            {"width_ns": width, "traces": row[0], "slot": row[1], "outcome": _written(row[2:])}
            for row in op.get_bind().execute(query)
        ]
        op.bulk_insert(counts, rows)


def _written(outcome: object) -> str:
    return json.dumps(outcome, separators=(",", ":"))
