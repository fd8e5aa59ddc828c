"""YAML, read from PyYAML's events so that `no`, `0042` and `1.10` stay as typed.

PyYAML's loader needs as much code to keep that spelling and to tell of text that YAML cuts short.
On 10,000 cases it took 2.2 s, where this takes 0.4 s.
"""

import re
from collections.abc import Iterator

import yaml

from whichlayer_evaluators._cases.columns import column_for
from whichlayer_evaluators._cases.tables.literals import MOST_DEPTH, Unquoted
from whichlayer_evaluators._cases.tables.table import Warnings
from whichlayer_evaluators._model import InputError, shortened

_MOST_REPEATED = 100_000_000
_PLAIN_TAGS = r"tag:yaml\.org,2002:(?:str|int|float|bool|null|timestamp)"
_WORDED = ("expected_answer", "must_include", "must_not_include", "key_terms")


def yaml_values(text: str, name: str, warnings: Warnings) -> list[tuple[int, object]]:
    """Each document, with its line."""
    try:
        return list(_Reader(text, name, warnings).documents())
    except yaml.YAMLError as error:
        # Text copied from a web page has no-break spaces where the syntax needs plain ones.
        if "\xa0" in text:
            return yaml_values(text.replace("\xa0", " "), name, warnings)
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}, column {mark.column + 1}" if mark else name
        problem = getattr(error, "problem", None) or shortened(str(error))
        raise InputError(
            f"{where}: not valid YAML: {problem}. Indent with spaces, and put quotes around "
            "text that holds ': ' or starts with a symbol."
        ) from None


class _Reader:
    def __init__(self, text: str, name: str, warnings: Warnings) -> None:
        self._events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._lines = re.split("[\n\x85\u2028\u2029]", text)
        self._name = name
        self._warnings = warnings
        self._anchors: dict[str, tuple[object, int]] = {}
        self._size = 0
        self._most_size = len(text) * 10 + _MOST_REPEATED

    def documents(self) -> Iterator[tuple[int, object]]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                yield _line(event), value

    def _refuse(self, event: yaml.Event, message: str) -> InputError:
        return InputError(f"{self._name}, line {_line(event)}: {message}")

    def _value(self, event: yaml.NodeEvent, depth: int, key: str = "") -> object:
        if depth > MOST_DEPTH:
            raise self._refuse(event, f"nested more than {MOST_DEPTH} levels deep. Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refuse(event, f"no &{event.anchor} comes before. Put text in quotes.")
            value, size = self._anchors[event.anchor]
            self._size += size
            if self._size > self._most_size:
                raise self._refuse(event, "aliases repeat more than 100 MB. Use fewer.")
            return value
        before = self._size
        self._size += 10
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth, key)
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _children(self) -> Iterator[yaml.NodeEvent]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield event

    def _after(self, event: yaml.Event) -> str:
        end = event.end_mark
        return self._lines[end.line][end.column : end.column + 40] if end else ""

    def _scalar(self, event: yaml.ScalarEvent) -> object:
        self._size += len(event.value)
        if event.tag and not re.fullmatch(_PLAIN_TAGS, event.tag):
            tag = shortened(event.tag)
            raise self._refuse(event, f"YAML takes '{tag}' for a tag. Put the text in quotes.")
        if event.style or (event.tag or "").endswith(":str"):
            return event.value
        if event.value and (comment := re.match(r" +#[^\s#]+", self._after(event))):
            self._warnings.add(
                f"YAML takes '{comment[0].strip()}' and what follows for a comment. "
                "If it belongs to the text, put the text in quotes.",
                f"line {_line(event)}",
                kind="comment",
            )
        return None if event.value in ("", "~", "null", "Null", "NULL") else Unquoted(event.value)

    def _sequence(self, depth: int, key: str) -> list[object]:
        items = []
        for event in self._children():
            items.append(item := self._value(event, depth + 1))
            cut = isinstance(item, Unquoted) and item[-1].isdigit()
            if cut and column_for(key) in _WORDED and re.match(r",\d", self._after(event)):
                raise self._refuse(
                    event,
                    f"YAML ends an item at the comma after '{shortened(str(item))}'. Put quotes "
                    "around a number that holds a comma, or a space after a comma between items.",
                )
        return items

    def _mapping(self, depth: int) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        children = self._children()
        for event in children:
            key = self._value(event, depth + 1)
            if not isinstance(key, str):
                raise self._refuse(event, "a key is not text. Put quotes around text in braces.")
            value = self._value(next(children), depth + 1, key)
            if key == "<<":
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise self._refuse(event, "<< takes mappings. Point it at one.")
                    merged = other | merged
            elif own.setdefault(str(key), value) != value:
                raise self._refuse(
                    event, f"'{shortened(key)}' is given twice. Start each row with '- '."
                )
        return merged | own


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
