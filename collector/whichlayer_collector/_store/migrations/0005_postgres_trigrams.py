"""An index of the summaries' text, where PostgreSQL has pg_trgm and lets us use it."""

from contextlib import suppress

from alembic import op
from sqlalchemy.exc import DBAPIError

revision = "0005"
down_revision = "0004"

_SCHEMA = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'"


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "postgresql":
        return
    with suppress(DBAPIError), connection.begin_nested():
        op.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        schema = connection.exec_driver_sql(_SCHEMA).scalar()
        op.execute(f"CREATE INDEX trigrams ON summaries USING gin (folded {schema}.gin_trgm_ops)")
