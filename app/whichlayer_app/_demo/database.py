"""The assistant's sources, loaded from data/ into an in-memory SQLite database."""

import atexit
import csv
import sqlite3
import threading
from functools import cache
from pathlib import Path

from whichlayer_app._demo.language import keywords

DATA = Path(__file__).parent / "data"

Row = dict[str, str]

_SCHEMA = """
CREATE VIRTUAL TABLE policies USING fts5(id UNINDEXED, merchant_id, title, text, tokenize=porter);
CREATE VIRTUAL TABLE tickets USING fts5(id UNINDEXED, merchant_id, title, text, tokenize=porter);
CREATE TABLE transactions (id PRIMARY KEY, merchant_id, kind, date, amount, status, reason);
CREATE TABLE accounts (id PRIMARY KEY, merchant_id, kind);
CREATE TABLE fee_refunds (dispute_id PRIMARY KEY, account_id);
"""
_lock = threading.Lock()


def execute(statement: str, *parameters: str | None) -> list[Row]:
    with _lock:
        return [dict(row) for row in _connection().execute(statement, parameters)]


def full_text_search(table: str, query: str, merchant_id: str | None) -> list[Row]:
    """The best four by BM25, among the documents for everyone and those of this merchant."""
    return execute(
        f"SELECT * FROM {table} WHERE {table} MATCH ? AND merchant_id IN ('', upper(?))"
        " ORDER BY rank LIMIT 4",
        " OR ".join(f'"{word}"' for word in keywords(query)) or '""',
        merchant_id,
    )


@cache
def vocabulary() -> list[str]:
    rows = execute("SELECT title, text FROM policies UNION SELECT title, text FROM tickets")
    return keywords(" ".join(f"{row['title']} {row['text']}" for row in rows))


@cache
def _connection() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    atexit.register(connection.close)
    connection.row_factory = sqlite3.Row
    connection.executescript(_SCHEMA)
    for table in ("policies", "tickets", "transactions", "accounts"):
        with (DATA / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        slots = ", ".join("?" * len(header))
        connection.executemany(f"INSERT INTO {table} VALUES ({slots})", rows)
    return connection
