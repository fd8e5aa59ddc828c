"""An index of the summaries' text, where SQLite can make one."""

from alembic import op

revision = "0002"
down_revision = "0001"

_ADD = "INSERT INTO trigrams (rowid, folded) VALUES (new.trace_key, new.folded);"
_REMOVE = (
    "INSERT INTO trigrams (trigrams, rowid, folded) VALUES ('delete', old.trace_key, old.folded);"
)


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite" or (connection.dialect.server_version_info or ()) < (
        3,
        34,
    ):
        return
    if not connection.exec_driver_sql("SELECT sqlite_compileoption_used('ENABLE_FTS5')").scalar():
        return
    # It keeps neither the text nor positions in it, which makes it a fraction of the size.
    op.execute(
        "CREATE VIRTUAL TABLE trigrams USING fts5(folded, content=summaries, "
        "content_rowid=trace_key, tokenize='trigram case_sensitive 1', detail=none, columnsize=0)"
    )
    for event, action in ("INSERT", _ADD), ("DELETE", _REMOVE), ("UPDATE", _REMOVE + _ADD):
        name = f"trigrams_on_{event.lower()}"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} ON summaries BEGIN {action} END")
    op.execute("INSERT INTO trigrams (trigrams) VALUES ('rebuild')")
