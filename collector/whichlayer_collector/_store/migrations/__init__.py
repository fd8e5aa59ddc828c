"""The alembic history: one file a revision, numbered in order."""
