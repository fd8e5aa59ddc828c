"""One trace from an endpoint's reply and the spans that its agent sent to the store."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer._attributes import SPAN_COUNT
from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_collector._dialects import Hints, assemble
from whichlayer_evaluators._model import Exchange

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_SECONDS_BETWEEN_LOOKS = 0.1


def wait_for_spans(
    store: "Store", exchange: Exchange, hints: Hints, pause: Callable[[float], None]
) -> None:
    """Until the remote trace is whole, or time is up."""
    deadline = time.monotonic() + exchange.wait_for_spans
    while time.monotonic() < deadline and _remote(store, exchange, hints).gap:
        pause(_SECONDS_BETWEEN_LOOKS)


def joined(reported: Trace, exchange: Exchange, store: "Store", hints: Hints) -> Trace:
    """The reply says what was answered, and the spans say how."""
    if exchange.fault == "endpoint":
        reported = _crashed(reported, exchange)
    elif exchange.fault == "synthesis":
        reported = replace(reported, content_hidden=True)
    if not exchange.wait_for_spans:
        return reported
    remote = _remote(store, exchange, hints)
    # A search-only target is scored on the top of its reply, however much it looked at.
    own = () if exchange.search_only else remote.steps
    shows_lookups = bool(own and remote.lookups)
    return replace(
        remote,
        question=reported.question,
        history=reported.history,
        answer=reported.answer,
        fields=reported.fields,
        escalated=None if exchange.search_only else remote.escalated,
        steps=own if shows_lookups else (*own, *reported.steps),
        citations=(() if exchange.search_only else remote.citations) or reported.citations,
        ending=reported.ending,
        error=reported.error and (remote.error or reported.error),
        seconds=reported.seconds,
        cost=remote.cost if reported.cost is None else reported.cost,
        content_hidden=reported.content_hidden or remote.content_hidden,
        reported=bool(reported.steps) and not (shows_lookups or remote.gap),
    )


def _crashed(reported: Trace, exchange: Exchange) -> Trace:
    steps = reported.steps
    if exchange.search_only:
        problem = exchange.problem
        steps = (Step(kind=StepKind.RETRIEVAL, name="search", ending=Ending.ERROR, error=problem),)
    return replace(reported, steps=steps, ending=Ending.ERROR, error=exchange.problem)


def _remote(store: "Store", exchange: Exchange, hints: Hints) -> Trace:
    spans = store.spans(exchange.trace_id)
    traces = assemble(spans, hints)
    if not traces:
        return Trace(gap=f"no span reached this store within {exchange.wait_for_spans:g} s")
    trace = traces[-1]
    if len(traces) > 1:
        return replace(trace, gap=f"{len(traces)} agents ran. Put one @wl.agent around them")
    # Our SDK counts its spans. Of another's, the one below our request ends last.
    ended = any(s.parent_id == exchange.span_id or SPAN_COUNT in s.attributes for s in spans)
    return trace if ended or trace.gap else replace(trace, gap="the outermost span never arrived")
