"""Applying a `ToolFormat` to a table, and naming what it leaves unread."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TypeAlias

from whichlayer_evaluators._cases.columns import column_for, meaning_of
from whichlayer_evaluators._cases.tables import CellError, Row, Table, is_blank
from whichlayer_evaluators._model import InputError, listed, shortened

Record: TypeAlias = dict[str, object]
Convert: TypeAlias = Callable[[object], Record]
"""Gives cells by their columns, and under UNUSED the reason why it left anything out."""
_Place: TypeAlias = tuple[str | int, ...]
_NameUnread: TypeAlias = Callable[[_Place, str], None]
"""Takes the place of a value in its record, and why it is not read."""

UNUSED = "unused"
_NO_COLUMN = "no column stands for it"


@dataclass(frozen=True, kw_only=True)
class ToolFormat:
    """Where another tool keeps what our columns hold.

    A path is keys joined by dots, in snake case or camel case alike. `*` stands for each item of
    a list, `0` for the first, and `?` for the only key of an object.
    """

    tool: str
    marks: tuple[str, ...] = ()
    """A file is in this format if one of these fits. Each is paths that some record has, with
    spaces between. `!name` is a key or column that all lack, and `name~` the start of a key."""
    fields: Mapping[str, str | Convert] = field(default_factory=dict)
    """By path, the column or a conversion. Of two paths for one value, the first is read.

    Anything else under the first key of a path is named in a warning.
    """
    unused: tuple[str, ...] = ()
    """Further paths to name in a warning: labels that no check stands for."""
    ignored: tuple[str, ...] = ()
    """Keys that are no labels, and so need no warning."""
    kept: tuple[str, ...] = ()
    """Objects whose unread keys stay in the row."""
    question_in: str | None = None
    """The object in which users choose the name of the question."""
    rows: str | None = None
    """The key of the list of records, in a file that is one object."""
    unpack: Callable[[Record], list[object] | None] | None = None
    """In place of `rows`, where the records have to be put together."""
    prepare: Callable[[Record], Record] = dict
    """Brings a record's variants to the form that `fields` describes."""
    turns: str | None = None
    """The key of a conversation's turns, each of which is read by `fields` too."""
    join: Callable[[Record, list[Record]], list[Record]] | None = None
    """Makes rows of a record and its turns."""
    note: str | None = None
    """A warning for a file with several records."""

    @cached_property
    def paths(self) -> set[tuple[str, ...]]:
        """Every path that it knows, and every start of one."""
        known = (*self.fields, *self.unused, *filter(None, [self.turns]))
        whole = [tuple("*" if step == "0" else step for step in _steps(path)) for path in known]
        return {path[:length] for path in whole for length in range(1, len(path) + 1)}

    @cached_property
    def containers(self) -> set[tuple[str, ...]]:
        return {path[:-1] for path in self.paths}


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """Leading underscores count: `_id` and `__expected` are marks of their tools."""
    return re.sub(r"(?<=[a-z0-9])[_ ]", "", name[:100].strip().lower())


def _steps(path: str) -> tuple[str, ...]:
    return tuple(map(_key, path.split(".")))


def _find(value: object, steps: Sequence[str], at: _Place = ()) -> Iterator[tuple[_Place, object]]:
    if not steps:
        yield at, value
    elif isinstance(value, list) and steps[0] in ("*", "0"):
        for index, item in enumerate(value if steps[0] == "*" else value[:1]):
            yield from _find(item, steps[1:], (*at, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if _key(key) == steps[0] or (steps[0] == "?" and len(value) == 1):
                yield from _find(item, steps[1:], (*at, key))


class Records:
    """A file's records, to be held against the marks of many formats."""

    def __init__(self, records: Iterable[object]) -> None:
        self._records = [record for record in records if isinstance(record, Mapping)]
        self._headers = set().union(*self._records)
        self._keys = set(map(_key, self._headers))
        self._columns = set(map(meaning_of, self._headers))

    def fit(self, format: ToolFormat) -> bool:
        return any(all(map(self._have, mark.split())) for mark in format.marks)

    def _have(self, term: str) -> bool:
        if term.startswith("!"):
            return term[1:] not in self._keys and term[1:] not in self._columns
        if term.endswith("~"):
            return any(header.lower().startswith(term[:-1]) for header in self._headers)
        steps = _steps(term)
        found = (any(_find(dict(each), steps)) for each in self._records)
        return steps[0] in self._keys and any(found)


def translated(table: Table, format: ToolFormat) -> Table:
    if format.note and len(table.rows) > 1:
        table.warnings.add(format.note)
    rows = []
    for row in table.rows:

        def name_unread(at: _Place, reason: str, place: str = row.place) -> None:
            path = shortened(".".join(step for step in at if isinstance(step, str)))
            part = "part of " if isinstance(at[-1], int) else ""
            message = f"{part}{format.tool}'s '{path}' is not read: {reason}."
            table.warnings.add(message, place)

        try:
            records = _rows_of(dict(row.cells), format, name_unread)
        except CellError as error:
            raise InputError(f"{table.name}, {row.place}: {error}") from None
        for number, cells in enumerate(records, 1):
            rows.append(Row(f"{row.place}, turn {number}" if records[1:] else row.place, cells))
    return replace(table, rows=rows)


def _rows_of(record: Record, format: ToolFormat, name_unread: _NameUnread) -> list[Record]:
    record = format.prepare(record)
    turns = []
    for (key, *_), listing in list(_find(record, _steps(format.turns or ""))):
        if not isinstance(listing, list | None) or not all(
            isinstance(turn, dict) for turn in listing or ()
        ):
            raise CellError(f"'{key}' is no list of turns, as {format.tool} writes them.")
        del record[str(key)]
        for turn in listing or ():
            others, cells = _read(format.prepare(turn), format, name_unread)
            for other, value in others.items():
                if not _is_empty(value) and _key(other) not in map(_key, format.ignored):
                    name_unread((key, other), _NO_COLUMN)
            turns.append(cells)
    others, cells = _read(record, format, name_unread)
    names = record.get(format.question_in or "")
    if isinstance(names, dict) and names and "question" not in map(meaning_of, others | cells):
        raise CellError(
            f"'{format.question_in}' has {listed(names)}, and no question as plain text. "
            "Name the one that the agent is asked 'question'."
        )
    return format.join(others | cells, turns) if format.join and turns else [others | cells]


def _read(record: Record, format: ToolFormat, name_unread: _NameUnread) -> tuple[Record, Record]:
    """The keys that the format says nothing of, and the cells that it makes of the rest."""
    others = {key: value for key, value in record.items() if (_key(key),) not in format.paths}
    given = {column_for(key) for key, value in others.items() if not is_blank(value)}
    cells: Record = {}
    sources: dict[str, str] = {}
    read: set[_Place] = set()
    for path, convert in format.fields.items():
        for at, value in _find(record, _steps(path)):
            if is_blank(value) or at in read:
                continue
            new = {convert: value} if isinstance(convert, str) else convert(value)
            reason = new.pop(UNUSED, None)
            if given.isdisjoint(new) and _added(cells, new, sources, path):
                read.add(at)
                if reason:
                    name_unread((*at, 0) if new else at, str(reason))
            elif format.question_in != at[0]:
                read.add(at)
                name_unread(at, f"the case already has {listed(new)}")
    for key, value in record.items():
        if key in format.kept and isinstance(value, dict):
            cells[key] = {name: item for name, item in value.items() if (key, name) not in read}
        elif key not in others:
            for at in _unread(value, (key,), read, format):
                name_unread(at, _NO_COLUMN)
    # In a list, a reference that starts with a bracket is not taken for alternatives.
    if isinstance(cells.get("expected_answer"), str):
        cells["expected_answer"] = [cells["expected_answer"]]
    # A blank column gives way to the one that was filled.
    return {key: value for key, value in others.items() if column_for(key) not in cells}, cells


def _added(cells: Record, new: Record, sources: dict[str, str], path: str) -> bool:
    """Lists grow, and the texts of one path are joined. Anything else can be given only once."""
    merged = {}
    for column, value in new.items():
        match cells.get(column), value:
            case None, _:
                merged[column] = value
            # A second list of references would turn "and" into "or".
            case list(old), list(more) if column != "expected_answer":
                merged[column] = old + more
            case str(before), str(after) if sources[column] == path:
                merged[column] = f"{before}\n{after}"
            case _:
                return False
    cells |= merged
    sources |= dict.fromkeys(merged, path)
    return True


def _unread(value: object, at: _Place, read: set[_Place], format: ToolFormat) -> Iterator[_Place]:
    path = tuple(_key(step) if isinstance(step, str) else "*" for step in at)
    if at in read or _is_empty(value) or path[-1] in map(_key, format.ignored):
        return
    if path in format.containers and isinstance(value, list | dict):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unread(item, (*at, step), read, format)
    else:
        yield at


def _is_empty(value: object) -> bool:
    return is_blank(value) or value in ([], {})
