"""Each run's verdict, and the commands that set out to make a run."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "verdicts",
        sa.Column("run_key", key, nullable=False, autoincrement=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("run_key", name="pk_verdicts"),
    )
    op.create_table(
        "starts",
        sa.Column("name_digest", sa.String(32), nullable=False),
        sa.Column("after_key", key, nullable=False),
        sa.PrimaryKeyConstraint("name_digest", name="pk_starts"),
    )
