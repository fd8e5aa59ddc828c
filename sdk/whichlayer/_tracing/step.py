"""What each kind of step records of its arguments and its result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import orjson

from whichlayer import _attributes as names
from whichlayer._attributes import Kind
from whichlayer._content import (
    Masker,
    UnreadableError,
    ValueWriter,
    answer_text,
    document_rows,
    input_messages,
    items_of,
    output_messages,
)

NO_STUB: Any = object()

Attributes = dict[str, Any]

_OPERATIONS = {
    "agent": "invoke_agent",
    "retrieval": "retrieval",
    "tool": "execute_tool",
    "model": "chat",
}
_MAPPERS = {"agent": "answer", "route": "sources", "rewrite": "queries"}


@dataclass(frozen=True, slots=True)
class Dispatch:
    """What a framework's hook knows of one call."""

    owner: object = None
    """A retriever, whose simple attributes count among the arguments."""
    watched: object = None
    """The run's own state, which a recording could not change as the tool does."""
    inexact: str | None = None
    """Why no recording can stand for the call."""
    passes_on: bool = False
    """It is the framework's own code around other steps, and always runs."""


@dataclass(frozen=True, slots=True)
class Wrapped:
    """A tool's result, out of what a framework or MCP put around it."""

    value: Any
    original: Any = None


def unwrapped(result: Any) -> Any:
    return result.value if type(result) is Wrapped else result


@dataclass(slots=True)
class DeclaredStep:
    """A step as its decorator or `with` block declared it."""

    kind: Kind
    name: str
    source: str | None = None
    read_only: bool | None = None
    stub: Any = NO_STUB
    mapper: Callable[[Any], object] | None = None
    """The user's function from the result to the answer, sources, queries or documents."""
    asks: bool = False
    """The user said where the question is."""
    dispatch: Dispatch | None = None
    """Set where a framework's hook declared it."""
    fixed: Attributes = field(init=False)
    title: str = field(init=False)
    name_holds_secret: bool = field(init=False)

    def __post_init__(self) -> None:
        self.fixed = {names.KIND: self.kind, names.NAME: self.name}
        self.title = self.name
        if operation := _OPERATIONS.get(self.kind):
            self.fixed[names.OPERATION] = operation
            subject = self.source if self.kind == "retrieval" and self.source else self.name
            self.title = f"{operation} {subject}"
        names_given = f"{self.name} {self.source}"
        self.name_holds_secret = Masker().secrets(names_given) != names_given
        if self.kind == "agent":
            self.fixed[names.AGENT_NAME] = self.name
        elif self.kind == "tool":
            self.fixed[names.TOOL_NAME] = self.name
        if self.kind in names.LOOKUPS:
            self.fixed[names.SOURCE] = self.source or self.name
        if self.dispatch is not None:
            self.fixed[names.DISPATCHED] = True
        if self.read_only is not None:
            self.fixed[names.READ_ONLY] = self.read_only

    @property
    def remedy(self) -> str:
        return f"{_MAPPERS.get(self.kind, 'documents')}="

    def write_inputs(
        self,
        into: Attributes,
        subject: object,
        arguments: Mapping[str, object],
        writer: ValueWriter,
    ) -> None:
        """`subject` is an agent's question or a retriever's query."""
        kind = self.kind
        if self.source is None and names.SOURCE in into:
            source = arguments.get("source")
            if isinstance(source, str | Enum):
                into[names.SOURCE] = _word(source, writer)
        if not writer.shows_content or kind == "rerank":
            return
        if writer.masker is not None and len(arguments) > 1:
            # The question or query is written first, and may repeat one of them.
            writer.masker.note(arguments)
        if kind == "agent":
            if messages := input_messages(subject, arguments.get("history"), writer):
                into[names.INPUT_MESSAGES] = messages
            arguments = {
                name: value
                for name, value in arguments.items()
                if value is not subject and name != "history"
            }
        elif subject is not None:
            into[names.QUERY] = writer.output(subject)
        if kind == "tool":
            into[names.TOOL_ARGUMENTS] = writer.arguments(arguments)
        elif arguments:
            into[names.ARGUMENTS] = writer.arguments(arguments)

    def write_result(
        self, into: Attributes, result: Any, streamed: bool, writer: ValueWriter
    ) -> None:
        kind, result = self.kind, unwrapped(result)
        if writer.shows_content and kind in ("tool", "step"):
            whole = result
            if streamed and result and all(isinstance(item, str) for item in result):
                whole = "".join(result)
            into[names.TOOL_RESULT if kind == "tool" else names.OUTPUT] = writer.output(whole)
            writer.renew()
        if self.mapper is not None:
            result, streamed = self.mapper(result), False
        if kind in ("retrieval", "rerank") or (kind == "tool" and self.mapper is not None):
            if streamed:
                result = _flattened(result)
            key = names.RETRIEVED if kind == "retrieval" else names.DOCUMENTS
            into[key] = orjson.dumps(document_rows(result, writer)).decode()
        elif kind == "route":
            into[names.CHOSEN] = _words(result, writer)
        elif not writer.shows_content:
            return
        elif kind == "rewrite":
            into[names.REWRITES] = _words(result, writer)
        elif kind == "agent":
            answer = answer_text(result, writer, streamed=streamed)
            if answer is not None:
                into[names.OUTPUT_MESSAGES] = output_messages(answer, writer)


def _flattened(items: list[Any]) -> list[Any]:
    """A stream may yield documents one at a time or in pages."""
    return [part for item in items for part in (item if isinstance(item, list) else [item])]


def _words(result: object, writer: ValueWriter) -> str:
    items = () if result is None else items_of(result)
    return orjson.dumps(
        [_word(item, writer) for item in ([result] if items is None else items)]
    ).decode()


def _word(value: object, writer: ValueWriter) -> str:
    if isinstance(value, Enum):
        value = value.value if isinstance(value.value, str) else value.name
    if not isinstance(value, str):
        raise UnreadableError(f"a {type(value).__name__} is not text")
    return writer.text(str.__str__(value))
