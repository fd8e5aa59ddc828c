"""The review queue: choosing one, labelling its items, and the agreement."""

from fastapi import APIRouter, Request, Response

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages.request import Posted, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_app._web.pages.reviewer import (
    TITLES,
    USUAL_SIZE,
    ask_name,
    desk_of,
    field,
    name_of,
    poster_of,
    remember_name,
)
from whichlayer_evaluators import InputError
from whichlayer_evaluators._curation.labelling import MOST_ITEMS, TRACE_CHECKS, pick
from whichlayer_evaluators._runs import all_runs
from whichlayer_evaluators._settings import load_settings

router = APIRouter(prefix="/review")

_CHECKS = ("correctness", "faithfulness", "citations", "relevance")
_CANNOT_TELL = "?"
_RUNS_FOR_RUBRICS = 20


@router.get("")
def queues(request: Request) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    store = store_of(request)
    runs = [run for run in all_runs(store) if run.finished]
    recent = (run._details.settings for run in runs[:_RUNS_FOR_RUBRICS])
    rubrics = dict.fromkeys(rubric.name for settings in recent for rubric in settings.rubrics)
    return page(
        request,
        "review.html",
        section="Review",
        name=name,
        runs=runs,
        checks=[*_CHECKS, *rubrics],
        trace_checks=TRACE_CHECKS,
        counts=store.queue.counts(),
        titles=TITLES,
        size=USUAL_SIZE,
        most=MOST_ITEMS,
    )


@router.get("/name")
def change_name(request: Request) -> Response:
    name = name_of(request) or ""
    return page(request, "review_name.html", section="Review", name=name, back="/review")


@router.post("/name")
def set_name(form: Posted) -> Response:
    back = field(form, "back")
    response = redirect(back if back.startswith("/review") else "/review")
    remember_name(response, field(form, "name"))
    return response


@router.post("/pick")
def pick_trace(request: Request, form: Posted) -> Response:
    key = pick(store_of(request), field(form, "trace"), load_settings())
    return redirect(url("/review/queue", traces="picked", item=key))


@router.get("/queue")
def one_item(request: Request, item: str = "", saved: bool = False) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    desk = desk_of(request, name)
    if not item:
        key = desk.reviewer.next_key()
        return redirect(desk.url("queue", key) if key else desk.url("agreement"))
    found, keys = desk.item(item), list(desk.queue.items)
    place, following = keys.index(item), desk.reviewer.next_key(item)
    return page(
        request,
        "review_item.html",
        section="Review",
        name=name,
        desk=desk,
        key=item,
        place=place + 1,
        previous=desk.url("queue", keys[place - 1]) if place else None,
        following=desk.url("queue", following) if following else None,
        subject=desk.queue.subject(found),
        revealed=desk.reviewer.revealed(found),
        saved=saved,
        cannot_tell=_CANNOT_TELL,
    )


@router.post("/queue")
def label(request: Request, form: Posted, item: str = "") -> Response:
    desk = desk_of(request, poster_of(request, form))
    if not (grade := field(form, "grade")):
        raise InputError("no label was chosen. Go back, and choose one.")
    given = None if grade == _CANNOT_TELL else grade
    desk.reviewer.label(desk.item(item), given, field(form, "note"))
    return redirect(desk.url("queue", item))


@router.get("/agreement")
def agreement(request: Request) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    desk = desk_of(request, name)
    return page(
        request,
        "review_agreement.html",
        section="Review",
        name=name,
        desk=desk,
        agreed=desk.reviewer.agreement(),
        keys={tuple(item): key for key, item in desk.queue.items.items()},
    )
