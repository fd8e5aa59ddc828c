"""BEIR's judgments, which stand in a file apart from its queries."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from whichlayer_evaluators._cases.columns import plain_key
from whichlayer_evaluators._cases.tables import Row, Table, is_url, plain_text, read_table
from whichlayer_evaluators._model import InputError, counted, listed

_QUERIES = "queries.jsonl"
_COLUMNS = ("query-id", "corpus-id", "score")


def find_qrels(source: str | Path) -> tuple[str | Path, list[Path]]:
    """The file to read, and the judgments that may go with it, the one to use first.

    A data set is named by its folder, its queries, or one split's file of judgments.
    """
    if is_url(source):
        return source, []
    path = Path(source).expanduser()
    try:
        for folder in (path.parent, path.parent.parent):
            is_qrels = "qrels" in (path.stem, path.parent.name) and path.name != _QUERIES
            if is_qrels and (folder / _QUERIES).is_file():
                return folder / _QUERIES, [path]
        if (path / _QUERIES).is_file():
            source = path = path / _QUERIES
        found = [*path.parent.glob("qrels/[!.]*.*"), *path.parent.glob("qrels.*")]
    except OSError:
        # Reading the file will say what is wrong with its path.
        return source, []
    return source, sorted(found, key=lambda file: (file.stem != "test", file.stem != "dev", file))


def with_qrels(queries: Table, qrels: list[Path]) -> Table:
    """The queries that the split judges, each with its `relevant_docs`."""
    if not qrels:
        if not any("relevant_docs" in row.cells for row in queries.rows):
            queries.warnings.add(
                "these look like BEIR's queries, but no qrels/test.tsv is beside them, "
                "so no case has relevant_docs."
            )
        return queries
    split, *others = qrels
    if others:
        queries.warnings.add(
            f"the judgments are those of {split.name}, not {listed(f.name for f in others)}. "
            "For another split, give its file."
        )
    judged = _judgments(split)
    ids, rows = [], []
    for row in queries.rows:
        cells = {"_id" if key == "id" else key: cell for key, cell in row.cells.items()}
        ids.append(id := plain_text(cells.get("_id")))
        if id in judged:
            rows.append(Row(row.place, cells | {"relevant_docs": judged[id]}))
    if not rows:
        raise InputError(f"{split}: none of its queries is in {queries.name}. Check the files.")
    if left := len(ids) - len(rows):
        unjudged = counted(left, "query", "queries")
        queries.warnings.add(f"left out: {unjudged} that {split.name} does not judge.")
    if unknown := sorted(judged.keys() - set(ids)):
        queries.warnings.add(f"{split.name} also judges {listed(unknown)}, which are not here.")
    return replace(queries, rows=rows)


def _judgments(file: Path) -> dict[str, list[object]]:
    judged: dict[str, list[object]] = defaultdict(list)
    for row in read_table(file).rows:
        cells = {plain_key(header): cell for header, cell in row.cells.items()}
        query, document, score = values = [cells.get(plain_key(name)) for name in _COLUMNS]
        if None in values or not re.fullmatch(r"-?\d+(?:\.\d+)?", plain_text(score).strip()):
            raise InputError(
                f"{file}, {row.place}: expected two ids and a number, under the header "
                f"{listed(_COLUMNS)}."
            )
        # TREC marks a document that is of no use with a grade below 0.
        grade = max(0.0, float(plain_text(score)))
        judged[plain_text(query).strip()].append({"id": document, "grade": grade})
    return dict(judged)
