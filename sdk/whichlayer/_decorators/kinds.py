"""The decorator of each kind of step.

Each works bare, with arguments, or as a `with` block. The first argument may be a name.
"""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, overload

from whichlayer._attributes import LOOKUPS
from whichlayer._content import well_formed
from whichlayer._decorators.arguments import Subject
from whichlayer._decorators.declaration import Declaration, F
from whichlayer._tracing import NO_STUB, DeclaredStep, state

Mapper = Callable[[Any], object] | None
Arguments = Mapping[str, object] | None
Target = Callable[..., Any] | str | None


@overload
def agent(
    target: F, /, *, name: str | None = None, question: Subject = None, answer: Mapper = None
) -> F: ...
@overload
def agent(
    target: str | None = None,
    /,
    *,
    name: str | None = None,
    question: Subject = None,
    answer: Mapper = None,
    arguments: Arguments = None,
) -> Declaration: ...
def agent(
    target: Target = None,
    /,
    *,
    name: str | None = None,
    question: Subject = None,
    answer: Mapper = None,
    arguments: Arguments = None,
) -> Any:
    """The function that takes a question and gives the answer.

    `question` names its parameter, or is a function of the same arguments; in a `with` block
    it is the question itself. `answer` maps the result, or the list of a stream's items.
    """
    declared = DeclaredStep("agent", _name(target, name), mapper=answer, asks=question is not None)
    return _declare(target, declared, question, arguments)


@overload
def router(target: F, /, *, name: str | None = None, sources: Mapper = None) -> F: ...
@overload
def router(
    target: str | None = None,
    /,
    *,
    name: str | None = None,
    sources: Mapper = None,
    arguments: Arguments = None,
) -> Declaration: ...
def router(
    target: Target = None,
    /,
    *,
    name: str | None = None,
    sources: Mapper = None,
    arguments: Arguments = None,
) -> Any:
    """A step that returns the names of the sources it chose. `sources` maps any other result."""
    declared = DeclaredStep("route", _name(target, name), mapper=sources)
    return _declare(target, declared, None, arguments)


@overload
def rewriter(target: F, /, *, name: str | None = None, queries: Mapper = None) -> F: ...
@overload
def rewriter(
    target: str | None = None,
    /,
    *,
    name: str | None = None,
    queries: Mapper = None,
    arguments: Arguments = None,
) -> Declaration: ...
def rewriter(
    target: Target = None,
    /,
    *,
    name: str | None = None,
    queries: Mapper = None,
    arguments: Arguments = None,
) -> Any:
    """A step that returns a query, or several. `queries` maps any other result."""
    declared = DeclaredStep("rewrite", _name(target, name), mapper=queries)
    return _declare(target, declared, None, arguments)


@overload
def retriever(
    target: F,
    /,
    *,
    name: str | None = None,
    source: str | None = None,
    query: Subject = None,
    documents: Mapper = None,
) -> F: ...
@overload
def retriever(
    target: str | None = None,
    /,
    *,
    name: str | None = None,
    source: str | None = None,
    query: Subject = None,
    documents: Mapper = None,
    arguments: Arguments = None,
) -> Declaration: ...
def retriever(
    target: Target = None,
    /,
    *,
    name: str | None = None,
    source: str | None = None,
    query: Subject = None,
    documents: Mapper = None,
    arguments: Arguments = None,
) -> Any:
    """A search, which returns documents in rank order. `documents` maps any other result.

    The source is `source`, else the call's `source` argument, else the step's name. `query` is
    like an agent's `question`.
    """
    declared = DeclaredStep("retrieval", _name(target, name), _source(source), mapper=documents)
    return _declare(target, declared, query, arguments)


@overload
def tool(
    target: F,
    /,
    *,
    name: str | None = None,
    source: str | None = None,
    read_only: bool | None = None,
    stub: object = NO_STUB,
    documents: Mapper = None,
) -> F: ...
@overload
def tool(
    target: str | None = None,
    /,
    *,
    name: str | None = None,
    source: str | None = None,
    read_only: bool | None = None,
    stub: object = NO_STUB,
    documents: Mapper = None,
    arguments: Arguments = None,
) -> Declaration: ...
def tool(
    target: Target = None,
    /,
    *,
    name: str | None = None,
    source: str | None = None,
    read_only: bool | None = None,
    stub: object = NO_STUB,
    documents: Mapper = None,
    arguments: Arguments = None,
) -> Any:
    """A call to another system, whose result is evidence.

    In an evaluation a tool with `read_only=False` does not run. It gives its `stub`, which is a
    value or a function of the same arguments, or with none it stops the trial. One that
    neither `read_only` nor the settings declare does not run either, and stops the evaluation.
    """
    if read_only is not None and not isinstance(read_only, bool):
        raise TypeError(f"read_only= is True or False, not {read_only!r}")
    if stub is not NO_STUB and read_only is not False:
        raise TypeError("stub= stands in for a tool that writes, so it needs read_only=False")
    declared = DeclaredStep(
        "tool", _name(target, name), _source(source), read_only, stub, documents
    )
    return _declare(target, declared, None, arguments)


@overload
def reranker(target: F, /, *, name: str | None = None, documents: Mapper = None) -> F: ...
@overload
def reranker(
    target: str | None = None, /, *, name: str | None = None, documents: Mapper = None
) -> Declaration: ...
def reranker(target: Target = None, /, *, name: str | None = None, documents: Mapper = None) -> Any:
    """A step that returns the documents that go on to the model."""
    declared = DeclaredStep("rerank", _name(target, name), mapper=documents)
    return _declare(target, declared, None, None)


@overload
def step(target: F, /, *, name: str | None = None) -> F: ...
@overload
def step(
    target: str | None = None, /, *, name: str | None = None, arguments: Arguments = None
) -> Declaration: ...
def step(target: Target = None, /, *, name: str | None = None, arguments: Arguments = None) -> Any:
    """Any other step worth seeing in a trace."""
    declared = DeclaredStep("step", _name(target, name))
    return _declare(target, declared, None, arguments)


def _declare(target: Target, declared: DeclaredStep, subject: Subject, arguments: Arguments) -> Any:
    if declared.mapper is not None and not callable(declared.mapper):
        raise TypeError(f"{declared.remedy} takes a function, not {declared.mapper!r}")
    if declared.kind in LOOKUPS:
        state.has_lookups = True
    declaration = Declaration(declared, subject, arguments)
    return declaration if target is None or isinstance(target, str) else declaration(target)


def _name(target: Target, name: str | None) -> str:
    return well_formed(name or (target if isinstance(target, str) else ""))


def _source(source: object) -> str | None:
    if isinstance(source, Enum):
        source = source.value if isinstance(source.value, str) else source.name
    if source is not None and not isinstance(source, str):
        raise TypeError(f"source= is a name, not a {type(source).__name__}")
    return source and well_formed(source)
