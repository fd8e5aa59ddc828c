"""Cells of an answers file that list documents and citations."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from whichlayer import Document
from whichlayer_collector import Citation
from whichlayer_evaluators._cases.cells import Cell, identifier, text
from whichlayer_evaluators._cases.columns import DOCUMENT_IDS, DOCUMENT_TEXTS
from whichlayer_evaluators._cases.labels import field_of
from whichlayer_evaluators._cases.lists import filled, literal, split_names, split_passages
from whichlayer_evaluators._cases.rows import Entry
from whichlayer_evaluators._cases.tables import CellError, json_value, plain_text

_FILE_NAME = re.compile(r"[^\n]{1,200}\.(?:pdf|docx?|md|txt|html?|pptx?|xlsx?|csv)(?:#\S+)?", re.I)
# Scripts that put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u9fff]")


def document_of(cell: Cell) -> Document:
    """A document from an object. Keys that are not a document's own become its metadata."""
    assert isinstance(cell.value, dict)
    record = {key.strip().lower(): value for key, value in cell.value.items()}
    own = (*DOCUMENT_IDS, *DOCUMENT_TEXTS, "score", "source", "parent_id", "metadata")
    others = {key: value for key, value in cell.value.items() if key.strip().lower() not in own}
    nested = record.get("metadata")
    metadata = json_value(others | (nested if isinstance(nested, dict) else {}))
    assert isinstance(metadata, dict)

    def named(*keys: str) -> str | None:
        value = field_of(record, *keys)
        return None if value is None else identifier(cell.holding(value))

    body = next((record[key] for key in DOCUMENT_TEXTS if record.get(key) is not None), None)
    if isinstance(body, list | dict):
        raise cell.refuse("has a text that is not plain text. Give it as one string.")
    name = named(*DOCUMENT_IDS, "url")
    if name is None and body is None:
        raise cell.refuse('has no id and no text. Write it as {"id": "d1", "text": "..."}.')
    score = json_value(record.get("score"))
    return Document(
        name,
        None if body is None else plain_text(body),
        score=float(score) if isinstance(score, int | float) else None,
        source=named("source"),
        parent_id=named("parent_id"),
        metadata=metadata,
    )


def documents_of(
    entries: Sequence[Entry], known: Collection[str]
) -> Iterator[tuple[Document, ...]]:
    """Each row's documents. `known` holds the ids that the golden set names."""
    columns = {
        column: _column(entries, column, known)
        for column in ("retrieved_context_ids", "documents", "contexts")
    }
    for entry, *lists in zip(entries, *columns.values(), strict=True):
        yield _joined(
            entry, {name: each for name, each in zip(columns, lists, strict=True) if each}
        )


def _joined(entry: Entry, lists: Mapping[str, list[Document]]) -> tuple[Document, ...]:
    """Ids from one column go with texts from another, position by position."""
    first, *others = list(lists.values()) or [[]]
    for other in others:
        if len(other) != len(first):
            sizes = " and ".join(f"{len(lists[name])} in '{entry.headers[name]}'" for name in lists)
            raise entry.refuse(f"the documents do not pair up: {sizes}. Give as many in each.")
        first = [
            replace(one, id=one.id or two.id, text=one.text or two.text or (one.id and two.id))
            if one.id != two.id
            else replace(one, text=one.text or two.text)
            for one, two in zip(first, other, strict=True)
        ]
    return tuple(first)


def _column(
    entries: Sequence[Entry], column: str, known: Collection[str]
) -> Iterator[list[Document]]:
    """Whether plain strings are ids or texts is settled for the column, not for each string."""
    only_ids = column == "retrieved_context_ids"
    table = entries[0].table
    rows = table.kept(
        entry.read(column, lambda cell: _items(cell, known, only_ids)) or [] for entry in entries
    )
    strings = table.kept(item for row in rows for item in row if isinstance(item, str))
    if any(item in known for item in strings):
        are_ids = True
    elif column == "contexts":
        are_ids = all(map(_is_token, strings)) and any(map(_is_code, strings))
    else:
        are_ids = not any(map(_is_prose, strings))
    guessed = next((item for item in strings if not _is_token(item) and item not in known), None)
    if are_ids and guessed and not only_ids and not any(item in known for item in strings):
        table.warnings.add(
            f"the documents, such as '{guessed}', are read as ids. "
            "If they are texts, name the column 'contexts'."
        )

    def document(item: str | Document) -> Document:
        if isinstance(item, Document):
            return item
        is_id = not _is_prose(item) if are_ids else column == "documents" and _is_code(item)
        return (
            Document(item.strip()) if only_ids or is_id or item in known else Document(None, item)
        )

    return ([document(item) for item in row] for row in rows)


def _items(cell: Cell, known: Collection[str], only_ids: bool) -> list[str | Document]:
    value = literal(cell)
    if value is None:
        doubts: list[str] = []
        try:
            names = split_names(replace(cell, warn=doubts.append), known)
        except CellError:
            if only_ids or not _is_prose(text(cell)):
                raise
            names = [text(cell)]
        sure = only_ids or any(name in known for name in names) or all(map(_is_token, names))
        if not sure and (_is_prose(text(cell)) or any(map(_is_prose, names))):
            return list(split_passages(cell))
        for doubt in doubts:
            cell.warn(doubt)
        return [str(name) for name in names]
    if isinstance(value, dict) and not any(
        key.lower() in (*DOCUMENT_IDS, *DOCUMENT_TEXTS, "url") for key in value
    ):
        raise cell.refuse('is not a list of documents. Write ["d1", "d2"], best first.')
    items: list[str | Document] = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            items.append(document_of(cell.holding(item)))
        elif isinstance(item, list):
            raise cell.refuse("holds a list in a list. Give one list of ids, texts or objects.")
        elif item is None or not plain_text(item).strip():
            # An empty hit keeps its rank, and the number that a citation counts to.
            items.append(Document(None, ""))
        else:
            items.append(plain_text(item))
    return items


def _is_token(item: str) -> bool:
    if _FILE_NAME.fullmatch(item):
        return True
    return bool(re.fullmatch(r"\S{1,2000}(?<![.!?])", item.strip())) and not _UNSPACED.search(item)


def _is_code(item: str) -> bool:
    return _is_token(item) and bool(re.search(r"[\d_:/#.-]", item))


def _is_prose(item: str) -> bool:
    if _is_token(item):
        return False
    if _UNSPACED.search(item) and (len(item) > 20 or re.search("[。！？]", item)):
        return True
    return len(item) > 200 or len(item.split()) > 6 or item.rstrip().endswith((".", "!", "?"))


def citations(cell: Cell, known: Collection[str]) -> tuple[Citation, ...]:
    value = literal(cell)
    if value is None:
        value = split_names(cell, known)
    return tuple(map(_citation, filled(cell, value if isinstance(value, list) else [value])))


def _citation(cell: Cell) -> Citation:
    if not isinstance(cell.value, dict):
        return Citation(identifier(cell))
    name = field_of(cell.value, *DOCUMENT_IDS, "document", "url", "source")
    if name is None:
        raise cell.refuse('names no document. Write it as {"id": "d1", "claim": "..."}.')
    claim = field_of(cell.value, "claim", "sentence")
    return Citation(
        identifier(cell.holding(name)), None if claim is None else text(cell.holding(claim))
    )
