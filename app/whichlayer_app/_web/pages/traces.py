"""The pages that list the collector's traces, and show one or its conversation."""

import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages.live_topics import topics_in
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_collector._dialects import Hints, assemble
from whichlayer_collector._store import Store
from whichlayer_evaluators._live.browsing import (
    CHOICES,
    FILTERS,
    ScoredCall,
    calls_in,
    chosen_call,
    conversation_around,
    find_calls,
    known_checks,
    read_filters,
    with_feedback,
)
from whichlayer_evaluators._settings import load_settings

router = APIRouter()

_PAGE = 50


@router.get("/traces")
def traces(request: Request, after: str = "") -> Response:
    query = request.query_params
    given = {name: value for name in FILTERS if (value := query.get(name, "").strip())}
    filters = read_filters(given, time.time_ns())
    store = _up_to_date(request)
    narrowed, topics = filters, None
    if "topic" in given:
        topics = topics_in(request, filters.search.since_ns, filters.search.until_ns)
        narrowed = filters.among(topics.members(given["topic"]))
    found = find_calls(store, narrowed, after, _PAGE)
    return page(
        request,
        "traces.html",
        section="Traces",
        found=found,
        filters=given,
        search=filters.search,
        thumbs=filters.thumbs,
        topics=topics,
        choices=CHOICES,
        checks=known_checks(store),
        older=found.older and url("/traces", **given, after=found.older),
        newest=url("/traces", **given) if after else None,
    )


@router.get("/traces/{id}")
def trace(
    request: Request,
    id: str,
    span: str = "",
    agent: Annotated[int | None, Query(ge=1)] = None,
    step: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    calls = _calls(_up_to_date(request), id, load_settings().hints)
    call = chosen_call(calls, span, agent)
    if call is None or step > max(len(call.trace.steps), 1):
        raise HTTPException(404, "The trace has no such agent call or step.")
    return page(request, "trace.html", section="Traces", call=call, calls=calls, step=step)


@router.get("/traces/{id}/conversation")
def conversation(request: Request, id: str, span: str = "") -> Response:
    store, hints = _up_to_date(request), load_settings().hints
    calls = _calls(store, id, hints)
    call = chosen_call(calls if span else [c for c in calls if c.session] or calls, span, None)
    if call is None or call.session is None:
        raise HTTPException(404, "This agent call names no session, so it has no conversation.")
    found = conversation_around(store, call, call.session, hints)
    return page(request, "trace_conversation.html", section="Traces", call=call, found=found)


def _up_to_date(request: Request) -> Store:
    """An agent that was given no endpoint writes its spans to files, also beside a server."""
    store = store_of(request)
    if store.take_in_files():
        # The receiver summarises any more than these soon.
        next(store.summaries.refresh_in_steps(_PAGE), None)
    return store


def _calls(store: Store, id: str, hints: Hints) -> list[ScoredCall]:
    if not (agents := assemble(store.spans(id), hints)):
        raise HTTPException(404, "There is no trace with this id. It may have been pruned.")
    return with_feedback(store, calls_in(agents, store.live.of(id.lower())))
