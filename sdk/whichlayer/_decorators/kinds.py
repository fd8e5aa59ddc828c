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
    """Record the function that takes a question and gives the answer.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        question: The name of the parameter that holds the question, or a function of the same
            arguments. In a `with` block it is the question itself.
        answer: A function from the result, or the list of a stream's items, to the answer.
        arguments: In a `with` block, what a function would have been given.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> @wl.agent(answer=lambda result: result["reply"])
        ... def support(question):
        ...     return {"reply": "A refund takes 5 days."}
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
    """Record a step that returns the names of the sources it chose.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        sources: A function from any other result to those names.
        arguments: In a `with` block, what a function would have been given.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> @wl.router
        ... def choose(question):
        ...     return ["billing"] if "fee" in question else ["policies"]
    """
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
    """Record a step that returns a query, or several.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        queries: A function from any other result to the queries.
        arguments: In a `with` block, what a function would have been given.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> @wl.rewriter
        ... def rewrite(question):
        ...     return question.removeprefix("Please tell me ")
    """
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
    """Record a search, which returns documents in rank order.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        source: What it searches. By default it is the call's `source` argument, else the name.
        query: The name of the parameter that holds the query, or a function of the same
            arguments. In a `with` block it is the query itself.
        documents: A function from any other result to the documents.
        arguments: In a `with` block, what a function would have been given.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> @wl.retriever(source="policies")
        ... def search(query):
        ...     return [{"id": "refunds", "text": "A refund takes 5 days."}]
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
    """Record a call to another system, whose result is evidence.

    In an evaluation, a tool that writes does not run: it gives its stub, or stops the trial. One
    that neither `read_only` nor the settings declare does not run either, and stops the evaluation.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        source: What it consults. By default it is the call's `source` argument, else the name.
        read_only: True if it changes nothing, and False if it writes.
        stub: What a tool that writes gives in an evaluation: a value, or a function of the same
            arguments.
        documents: A function from the result to the documents in it.
        arguments: In a `with` block, what a function would have been given.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> @wl.tool(read_only=False, stub={"status": "queued"})
        ... def issue_refund(order):
        ...     return {"status": "paid"}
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
    """Record a step that returns the documents that go on to the model.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        documents: A function from any other result to the documents.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> @wl.reranker
        ... def best_three(hits):
        ...     return sorted(hits, key=lambda hit: -hit["score"])[:3]
    """
    declared = DeclaredStep("rerank", _name(target, name), mapper=documents)
    return _declare(target, declared, None, None)


@overload
def step(target: F, /, *, name: str | None = None) -> F: ...
@overload
def step(
    target: str | None = None, /, *, name: str | None = None, arguments: Arguments = None
) -> Declaration: ...
def step(target: Target = None, /, *, name: str | None = None, arguments: Arguments = None) -> Any:
    """Record any other step that is worth seeing in a trace.

    Args:
        target: The function, or the step's name.
        name: The step's name. By default it is the function's.
        arguments: In a `with` block, what a function would have been given.

    Returns:
        The function, recorded. With no function, a decorator that is also a `with` block.

    Example:
        >>> with wl.step("detect language", arguments={"text": "Hola"}) as step:
        ...     language = step.record("es")
    """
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
