"""Who is reviewing and in which queue, as a request says it."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote

from fastapi import HTTPException, Request, Response
from starlette.datastructures import FormData

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_collector._store import WHYS
from whichlayer_evaluators import InputError
from whichlayer_evaluators._curation.labelling import (
    Queue,
    Reviewer,
    RunQueue,
    TraceQueue,
    UngradedQueue,
    reviewer_name,
)
from whichlayer_evaluators._runs import Item, find_run
from whichlayer_evaluators._settings import load_settings

USUAL_SIZE = 50
TITLES = {
    "thumbs_down": "Thumbs down",
    "sampled": "Random sample",
    "flagged": "Flagged traces",
    "picked": "Picked traces",
}
_COOKIE = "whichlayer_reviewer"
_A_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class QueueView:
    """One reviewer's view of a queue, and the addresses of its pages."""

    reviewer: Reviewer
    title: str
    query: Mapping[str, object]

    @property
    def queue(self) -> Queue:
        return self.reviewer.queue

    @property
    def ungraded(self) -> UngradedQueue | None:
        return self.queue if isinstance(self.queue, UngradedQueue) else None

    def url(self, to: str = "queue", key: str | None = None) -> str:
        return url(f"/review/{to}", **self.query, item=key)

    def item(self, key: str) -> Item:
        if key not in self.queue.items:
            raise HTTPException(404, "This queue has no such item.")
        return self.queue.items[key]


def name_of(request: Request) -> str | None:
    try:
        return reviewer_name(unquote(request.cookies.get(_COOKIE, "")))
    except InputError:
        return None


def ask_name(request: Request) -> Response:
    back = f"{request.url.path}?{request.url.query}".removesuffix("?")
    return page(request, "review_name.html", section="Review", name="", back=back)


def remember_name(response: Response, typed: str) -> None:
    name = quote(reviewer_name(typed), safe="")
    response.set_cookie(_COOKIE, name, max_age=_A_YEAR, path="/review", httponly=True)


def poster_of(request: Request, form: FormData) -> str:
    """Two people may share a browser, and one's open tab must not label as the other."""
    if (name := name_of(request)) is None or name != field(form, "reviewer"):
        raise InputError("the reviewer changed since that page was opened. Go back, and reload it.")
    return name


def field(form: FormData, name: str) -> str:
    return str(form.get(name, ""))


def whole_number(typed: str, what: str) -> int:
    try:
        return int(typed)
    except ValueError:
        raise InputError(f"{what} must be a whole number.") from None


def queue_view(request: Request, name: str) -> QueueView:
    store, asked = store_of(request), request.query_params
    check, opened = asked.get("check") or None, asked.get("item", "")
    queue: Queue
    for why in WHYS:
        if asked.get("traces") == why:
            queue = TraceQueue(store, why, check, load_settings(), opened)
            return QueueView(
                Reviewer(queue, name), TITLES[why], {"traces": why, "check": queue.check}
            )
    if "traces" in asked or not asked.get("run"):
        raise HTTPException(404, "There is no such queue.")
    run = find_run(store, asked["run"])
    if asked.get("only") == "ungraded":
        queue = UngradedQueue(run, name, opened)
        return QueueView(Reviewer(queue, name), run.name, {"run": run.id, "only": "ungraded"})
    size = whole_number(asked.get("size") or str(USUAL_SIZE), "the number of items")
    queue = RunQueue(run, check, size)
    query = {"run": run.id, "check": queue.check, "size": None if size == USUAL_SIZE else size}
    return QueueView(Reviewer(queue, name), run.name, query)
