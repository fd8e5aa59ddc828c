"""Rows of the public sets, as traces and cases."""

import gzip
import json
from pathlib import Path
from typing import Any

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace

Row = dict[str, Any]


def read_rows(path: Path, every: int = 1) -> list[Row]:
    """With `every`, only each so-manieth group."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    groups = set(list(dict.fromkeys(group_of(row) for row in rows))[::every])
    return [row for row in rows if group_of(row) in groups]


def group_of(row: Row) -> str:
    return str(row.get("group", row["id"]))


def documents_of(row: Row) -> tuple[Document, ...]:
    return tuple(Document(f"doc-{i}", text) for i, text in enumerate(row["contexts"]))


def searched(question: str, answer: str, documents: tuple[Document, ...], **fields: Any) -> Trace:
    search = Step(kind=StepKind.RETRIEVAL, name="search", query=question, documents=documents)
    return Trace(question=question, answer=answer, steps=(search,), **fields)
