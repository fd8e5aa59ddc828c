"""Evidence in the order that it came, in which only the latest status of a row counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import orjson

from whichlayer import Document

_STATUS_KEYS = ("status", "state")
_DEEPEST = 4


class Latest:
    """A status is out of date once a later result has another, or a write names its row."""

    def __init__(self) -> None:
        self.documents: list[Document] = []
        self._statuses: defaultdict[str, dict[int, str]] = defaultdict(dict)
        """By a row's id, the documents that hold a status for it that still stands."""

    def add(self, result: Iterable[Document]) -> None:
        """Documents that came together, so that none outdates another."""
        found: list[tuple[str, int, str]] = []
        for document in result:
            rows = _rows(_parsed(document.text or ""))
            found += ((id, len(self.documents), row[key]) for id, row, key in rows)
            self.documents.append(document)
        for id, _, status in found:
            self._outdate(id, unless=status)
        for id, index, status in found:
            self._statuses[id][index] = status

    def wrote(self, arguments: Mapping[str, Any]) -> None:
        for value in arguments.values():
            for item in value if isinstance(value, list) else [value]:
                if type(item) in (str, int):
                    self._outdate(str(item))

    def _outdate(self, id: str, unless: str | None = None) -> None:
        standing = self._statuses.get(id, {})
        # All that stand are the same status, so one tells for the rest.
        if not standing or next(iter(standing.values())) == unless:
            return
        for index in self._statuses.pop(id):
            whole = _parsed(self.documents[index].text or "")
            for _, row, key in [found for found in _rows(whole) if found[0] == id]:
                row["was"] = row.pop(key)
            text = orjson.dumps(whole).decode()
            self.documents[index] = replace(self.documents[index], text=text)


def _parsed(text: str) -> object:
    if text[:1] not in ("{", "[") or not any(f'"{key}"' in text for key in _STATUS_KEYS):
        return None
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _rows(value: object, depth: int = _DEEPEST) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each object that has an id and a status: the id, the object, and the status's key."""
    if isinstance(value, dict):
        key = next((key for key in _STATUS_KEYS if isinstance(value.get(key), str)), None)
        ids = (name for name in ("id", *value) if name == "id" or name.endswith(("_id", "Id")))
        id = next((value[name] for name in ids if type(value.get(name)) in (str, int)), None)
        if key is not None and id is not None:
            yield str(id), value, key
        value = list(value.values())
    if isinstance(value, list) and depth:
        for item in value:
            yield from _rows(item, depth - 1)
