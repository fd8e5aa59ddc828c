"""What an agent can say about the call in progress. Each does nothing where none is recorded."""

from collections.abc import Callable
from contextvars import copy_context
from functools import wraps
from inspect import iscoroutinefunction
from math import isfinite
from typing import Any, ParamSpec, TypeVar, cast

from opentelemetry.context import attach, get_current
from opentelemetry.trace import Span

from whichlayer import _attributes as names
from whichlayer._content import ValueWriter, document_rows, items_of, well_formed
from whichlayer._tracing import (
    TRIAL,
    DeclaredStep,
    StepCall,
    begin,
    calls_told_again,
    current_call,
    current_trial,
    warn_once,
)

P = ParamSpec("P")
R = TypeVar("R")


def escalate(reason: str | None = None) -> None:
    """Record that the agent hands the question off instead of answering it.

    Args:
        reason: Why, for the report.

    Example:
        >>> wl.escalate("no policy covers this")
    """
    if call := current_call():
        call.notes.escalated = True
        call.notes.reason = reason


def cite(document: object, claim: str | None = None) -> None:
    """Record that a document supports a claim of the answer.

    Args:
        document: Its id, the document itself, or a list of either.
        claim: The sentence that it supports. With none, it is cited for the whole answer.

    Example:
        >>> wl.cite("refunds", claim="A refund takes 5 days.")
    """
    if (call := current_call()) is None:
        return
    writer = ValueWriter(call.trace.privacy)
    try:
        scored = type(document) is tuple and len(document) == 2 and isinstance(document[1], float)
        items = None if scored or hasattr(document, "_asdict") else items_of(document)
        for item in [document] if items is None else items:
            call.notes.citations.append((_identifier(item, writer), claim))
    except Exception as fault:
        call.unreadable("citation", "call of cite()", fault)


def _identifier(document: object, writer: ValueWriter) -> str:
    plain = writer.plain(document)
    if isinstance(plain, int | str) and plain != f"<{type(document).__name__}>":
        return str(plain)
    return str(document_rows([document], writer)[0]["id"])


def evidence(*documents: object) -> None:
    """Declare facts that the agent was given rather than found, such as its system prompt's.

    Args:
        *documents: Texts, documents, or lists of either.

    Example:
        >>> wl.evidence("The shop opens at 9.")
    """
    if (call := current_call()) is None:
        return
    try:
        for given in documents:
            call.notes.evidence += document_rows(given, call.writer)
    except Exception as fault:
        call.unreadable("evidence", "call of evidence()", fault)


def usage(
    *,
    model: str | None = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    cost: float | None = None,
) -> None:
    """Record one call of a model. The calls of a trace add up.

    In an evaluation, it takes the place of the same call's figures from a traced library.

    Args:
        model: The model's name.
        input_tokens: The tokens that it read.
        output_tokens: The tokens that it wrote.
        cost: In US dollars. With none, the call is priced from its model and tokens.

    Example:
        >>> wl.usage(model="gpt-4o-mini", input_tokens=812, output_tokens=64)
    """
    if current_call() is None:
        return
    traced: list[Span] = []
    if (trial := current_trial()) is not None:
        read = float(input_tokens or 0) if _is_amount(input_tokens) else 0
        traced = calls_told_again(trial, None if model is None else str(model), read)
    # Of the spans for one call the lowest counts, so each statement goes below the traced one.
    for span in traced[:-1]:
        _write_usage(span, model, 0, 0, None if cost is None else 0)
    _write_usage(traced[-1] if traced else None, model, input_tokens, output_tokens, cost)


def _write_usage(
    below: Span | None, model: object, input_tokens: object, output_tokens: object, cost: object
) -> None:
    call = begin(
        DeclaredStep("model", "model" if model is None else well_formed(str(model))),
        _no_inputs,
        (),
        {},
        below,
    )
    if not isinstance(call, StepCall):
        return
    if model is not None:
        call.attributes[names.MODEL] = call.writer.whole(str(model))
    amounts: list[tuple[str, Any, type]] = [
        (names.INPUT_TOKENS, input_tokens, int),
        (names.OUTPUT_TOKENS, output_tokens, int),
        (names.COST, cost, float),
    ]
    for name, amount, number in amounts:
        if amount is None:
            continue
        if _is_amount(amount):
            call.attributes[name] = number(float(amount))
        else:
            warn_once(f"usage() left out {name}, which was not a number of 0 or more")
    call.end()


def _no_inputs(args: object, kwargs: object) -> tuple[None, dict[str, object]]:
    return None, {}


def _is_amount(value: Any) -> bool:
    try:
        return isfinite(float(value)) and 0 <= float(value) < 2**63
    except Exception:
        return False


def tag(**labels: object) -> None:
    """Label the current trace.

    Args:
        **labels: Any names and values. `session` joins the turns of a conversation, and `user`
            names who asked. None is left out.

    Example:
        >>> wl.tag(session="chat-81", user="u-7", plan="pro")
    """
    if call := current_call():
        call.trace.tags.update({key: value for key, value in labels.items() if value is not None})


def trace_id() -> str | None:
    """Give the id of the current trace, to log or to store beside the answer.

    Returns:
        32 hex digits, or None where nothing is being recorded.

    Example:
        >>> @wl.agent
        ... def support(question):
        ...     return {"answer": "A refund takes 5 days.", "trace": wl.trace_id()}
    """
    call = current_call()
    while call is not None and not call.outermost:
        call = call.parent
    return None if call is None else f"{call.span.get_span_context().trace_id:032x}"


def bind(function: Callable[P, R]) -> Callable[P, R]:
    """Carry the current trace to wherever a function is called, such as a thread pool.

    Args:
        function: A plain or async function.

    Returns:
        A function like it, whose steps belong to the trace that is current now.

    Example:
        >>> from concurrent.futures import ThreadPoolExecutor
        >>> search = wl.retriever(lambda query: [f"All about {query}."])
        >>> with wl.agent("support"), ThreadPoolExecutor() as pool:
        ...     hits = list(pool.map(wl.bind(search), ["fees", "refunds"]))
    """
    if iscoroutinefunction(function):
        return cast(Callable[P, R], _bind_async(function))
    context = copy_context()

    @wraps(function)
    def bound(*args: P.args, **kwargs: P.kwargs) -> R:
        # A context can be entered by one thread at a time, and `pool.map` uses several.
        return context.copy().run(function, *args, **kwargs)

    return bound


def _bind_async(function: Callable[..., Any]) -> Callable[..., Any]:
    context, trial = get_current(), TRIAL.get()

    @wraps(function)
    async def bound(*args: Any, **kwargs: Any) -> Any:
        outer_context, outer_trial = get_current(), TRIAL.get()
        attach(context)
        TRIAL.set(trial)
        try:
            return await function(*args, **kwargs)
        finally:
            attach(outer_context)
            TRIAL.set(outer_trial)

    return bound
