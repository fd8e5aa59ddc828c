"""The review queue: choosing one, labelling its items, and the agreement."""

from fastapi import APIRouter, BackgroundTasks, Request, Response

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages.request import Posted, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_app._web.pages.reviewer import (
    TITLES,
    USUAL_SIZE,
    ask_name,
    field,
    name_of,
    poster_of,
    queue_view,
    remember_name,
)
from whichlayer_evaluators import InputError
from whichlayer_evaluators._curation.labelling import MOST_ITEMS, TRACE_CHECKS, pick, total_again
from whichlayer_evaluators._runs import newest_runs
from whichlayer_evaluators._settings import load_settings

router = APIRouter(prefix="/review")

_CHECKS = ("correctness", "faithfulness", "citations", "relevance")
_CANNOT_TELL = "?"
_RUNS_FOR_RUBRICS = 20
_RUNS_LISTED = 100
_QUICK_TO_TOTAL = 500
"""Trials. A larger run is totalled after the reply is sent, so that nobody waits for it."""


@router.get("")
def queues(request: Request) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    store = store_of(request)
    runs = [run for run in newest_runs(store, 0, _RUNS_LISTED)[1] if run.finished]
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
    key = pick(store_of(request), field(form, "trace"), field(form, "span"), load_settings())
    return redirect(url("/review/queue", traces="picked", item=key))


@router.get("/queue")
def one_item(request: Request, item: str = "", saved: bool = False) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    view = queue_view(request, name)
    if not item:
        key = view.reviewer.next_key()
        return redirect(view.url("queue", key) if key else view.url("agreement"))
    found, keys = view.item(item), list(view.queue.items)
    place, following = keys.index(item), view.reviewer.next_key(item)
    return page(
        request,
        "review_item.html",
        section="Review",
        name=name,
        view=view,
        key=item,
        place=place + 1,
        previous=view.url("queue", keys[place - 1]) if place else None,
        following=view.url("queue", following) if following else None,
        shown=view.queue.shown(found),
        revealed=view.reviewer.revealed(found),
        saved=saved,
        cannot_tell=_CANNOT_TELL,
    )


@router.post("/queue")
def label(request: Request, form: Posted, later: BackgroundTasks, item: str = "") -> Response:
    view = queue_view(request, poster_of(request, form))
    if not (grade := field(form, "grade")):
        raise InputError("no label was chosen. Go back, and choose one.")
    given = None if grade == _CANNOT_TELL else grade
    view.reviewer.label(view.item(item), given, field(form, "note"))
    if (queue := view.ungraded) is None:
        return redirect(view.url("queue", item))
    queue.apply_grades(view.item(item), load_settings())
    if queue.run.summary.trials <= _QUICK_TO_TOTAL:
        total_again(queue.run)
    else:
        later.add_task(total_again, queue.run)
    if view.reviewer.is_disputed(view.item(item)):
        return redirect(view.url("queue", item))
    # No machine has a verdict to reveal, so the next answer comes at once.
    return redirect(view.url("queue", view.reviewer.next_key(item)))


@router.get("/agreement")
def agreement(request: Request, later: BackgroundTasks) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    view = queue_view(request, name)
    if queue := view.ungraded:
        # The server may have been stopped between a grade and its totals.
        if queue.totals_are_behind:
            later.add_task(total_again, queue.run)
        return page(request, "review_graded.html", section="Review", name=name, view=view)
    return page(
        request,
        "review_agreement.html",
        section="Review",
        name=name,
        view=view,
        agreed=view.reviewer.agreement(),
        keys={tuple(item): key for key, item in view.queue.items.items()},
    )
