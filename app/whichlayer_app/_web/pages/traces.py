"""The pages that list the collector's traces, and show one."""

import re
import time
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import Search, words_of
from whichlayer_collector._trace import Ending
from whichlayer_evaluators import InputError
from whichlayer_evaluators._settings import load_settings

router = APIRouter()

_PAGE = 50
_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
_ID = re.compile("[0-9a-f]{8,32}")
_PLACE = re.compile(r"([0-9]{1,19})-([0-9a-f]{32})")
_Short = Annotated[str, Query(max_length=1000)]


@router.get("/traces")
def traces(
    request: Request,
    text: _Short = "",
    name: _Short = "",
    tag: _Short = "",
    ending: str = "",
    within: str = "",
    after: str = "",
) -> Response:
    search = _search(text, name.strip(), tag.strip(), ending, within)
    summaries, place = store_of(request).summaries, _place(after)
    found = []
    if _ID.fullmatch(id := text.strip().lower()):
        found = summaries.newest(_PAGE + 1, replace(search, words=(), id=id), place)
    found += summaries.newest(_PAGE + 1, search, place)
    found = sorted({each.place: each for each in found}.values(), key=lambda each: each.place)[::-1]
    filters = {"text": text, "name": name, "tag": tag, "ending": ending, "within": within}
    older = None
    if len(found) > _PAGE:
        older = url("/traces", **filters, after="{}-{}".format(*found[_PAGE - 1].place))
    return page(
        request,
        "traces.html",
        section="Traces",
        found=found[:_PAGE],
        filters=filters,
        endings=list(Ending),
        periods=list(_HOURS),
        older=older,
        newest=url("/traces", **filters) if after else None,
    )


@router.get("/traces/{id}")
def trace(
    request: Request,
    id: str,
    agent: Annotated[int, Query(ge=1)] = 1,
    step: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    spans = store_of(request).spans(id)
    if not spans:
        raise HTTPException(404, "There is no trace with this id. It may have been pruned.")
    agents = assemble(spans, load_settings().hints)
    if agent > len(agents) or step > max(len(agents[agent - 1].steps), 1):
        raise HTTPException(404, "The trace has no such agent or step.")
    shown = agents[agent - 1]
    scores = store_of(request).live.of(id.lower())
    return page(
        request,
        "trace.html",
        section="Traces",
        id=id.lower(),
        trace=shown,
        scored=next((each for each in scores if each.span_id == shown.span_id), None),
        agent=agent,
        agents=len(agents),
        step=step,
    )


def _search(text: str, name: str, tag: str, ending: str, within: str) -> Search:
    if ending and ending not in list(Ending):
        raise InputError(f"There is no ending '{ending}'. Choose from: {', '.join(Ending)}.")
    if within and within not in _HOURS:
        raise InputError(f"There is no period '{within}'. Choose from: {', '.join(_HOURS)}.")
    key, equals, value = tag.partition("=")
    if tag and not (key and equals):
        raise InputError("Write a tag as its name, an equals sign and its value, as in plan=pro.")
    return Search(
        words=words_of(text),
        name=name or None,
        tags=((key, value),) if tag else (),
        ending=ending or None,
        since_ns=time.time_ns() - _HOURS[within] * 3600 * 10**9 if within else None,
    )


def _place(after: str) -> tuple[int, str] | None:
    if not after:
        return None
    if not (found := _PLACE.fullmatch(after)) or int(found[1]) >= 2**63:
        raise InputError("This link to older traces is damaged. Start again from Traces.")
    return int(found[1]), found[2]
