"""An index of the summaries' text, where SQLite can make one."""

from alembic import op

revision = "0002"
down_revision = "0001"

# Padded, so that a text's last two letters begin trigrams too.
_ROW = "{0}.trace_key, {0}.folded || '  '"
_ADD = f"INSERT INTO trigrams (rowid, folded) VALUES ({_ROW.format('new')});"
_REMOVE = f"INSERT INTO trigrams (trigrams, rowid, folded) VALUES ('delete', {_ROW.format('old')});"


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
        "CREATE VIRTUAL TABLE trigrams USING fts5(folded, content='', "
        "tokenize='trigram case_sensitive 1', detail=none, columnsize=0)"
    )
    op.execute("CREATE VIRTUAL TABLE trigrams_seen USING fts5vocab(trigrams, instance)")
    for event, action in ("INSERT", _ADD), ("DELETE", _REMOVE), ("UPDATE", _REMOVE + _ADD):
        name = f"trigrams_on_{event.lower()}"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} ON summaries BEGIN {action} END")
    op.execute(f"INSERT INTO trigrams (rowid, folded) SELECT {_ROW.format('s')} FROM summaries s")
