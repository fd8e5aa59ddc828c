"""Reading the documents that a golden set is about."""

from pathlib import Path

from whichlayer import Document
from whichlayer_evaluators._cases.cells import Cell
from whichlayer_evaluators._cases.columns import document_field
from whichlayer_evaluators._cases.documents import document_of
from whichlayer_evaluators._cases.tables import CellError, Row, is_blank, read_table, read_text
from whichlayer_evaluators._model import InputError

_TEXT_FILES = (".md", ".markdown", ".txt", ".rst")


def read_corpus(path: str | Path) -> list[Document]:
    """A table of documents, or a folder with a corpus.jsonl or with text files."""
    folder = Path(path).expanduser()
    if folder.is_dir():
        table_file = folder / "corpus.jsonl"
        return read_corpus(table_file) if table_file.is_file() else _text_files(folder)
    table = read_table(path, prefer="id", unpack=_texts_by_id)
    documents = []
    for row in table.rows:
        if all(map(is_blank, row.cells.values())):
            continue
        try:
            documents.append(document_of(Cell(_fields(row), warn=lambda _: None)))
        except CellError as error:
            raise InputError(f"{table.name}, {row.place}: {error}") from None
    if not any(document.text for document in documents):
        raise InputError(f"{table.name}: no document has a text. Give each an 'id' and a 'text'.")
    return documents


def _texts_by_id(file: dict[str, object]) -> list[object] | None:
    """LlamaIndex keeps the corpus of a retrieval data set in the same file as its queries."""
    corpus = file.get("corpus")
    if not isinstance(corpus, dict) or not all(isinstance(t, str) for t in corpus.values()):
        return None
    return [{"id": id, "text": text} for id, text in corpus.items()]


def _fields(row: Row) -> dict[str, object]:
    fields: dict[str, object] = {}
    for header, value in row.cells.items():
        name = document_field(header)
        # Only padded text is rebuilt: stripping would turn a bare number into a string.
        padded = isinstance(value, str) and value != value.strip()
        fields[header if name in row.cells else name] = str(value).strip() if padded else value
    return fields


def _text_files(folder: Path) -> list[Document]:
    documents = []
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        hidden = any(part.startswith(".") for part in relative.parts)
        if file.suffix.lower() in _TEXT_FILES and file.is_file() and not hidden:
            stem = relative.with_suffix("").as_posix()
            documents.append(Document(relative.as_posix(), read_text(file), parent_id=stem))
    if not documents:
        raise InputError(f"{folder}: holds no corpus.jsonl and no .md or .txt files. Name a file.")
    return documents
