"""The golden cases made in review: their list, drawing more, and downloading them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages import review_case_form
from whichlayer_app._web.pages.request import Posted, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_app._web.pages.review_case_form import next_address
from whichlayer_app._web.pages.reviewer import (
    USUAL_SIZE,
    ask_name,
    field,
    name_of,
    poster_of,
    whole_number,
)
from whichlayer_evaluators._curation import new_cases
from whichlayer_evaluators._settings import load_settings

router = APIRouter(prefix="/review")
router.include_router(review_case_form.router)

_CASES_A_PAGE = 50
_REMOVED_LISTED = 20


@router.get("/cases")
def cases(
    request: Request, skip: Annotated[int, Query(ge=0)] = 0, saved: bool = False, removed: str = ""
) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    kept = new_cases.kept_cases(store_of(request))
    kept.sort(key=lambda each: (each.reviewed, each.label.created_at), reverse=True)
    standing, gone = ([each for each in kept if each.removed is flag] for flag in (False, True))
    reviewed, end = sum(each.reviewed for each in standing), skip + _CASES_A_PAGE
    return page(
        request,
        "review_cases.html",
        section="Review",
        name=name,
        reviewed=reviewed,
        unreviewed=len(standing) - reviewed,
        listed=standing[skip:end],
        newer=url("/review/cases", skip=max(skip - _CASES_A_PAGE, 0)) if skip else None,
        older=url("/review/cases", skip=end) if standing[end:] else None,
        gone=sorted(gone, key=lambda each: each.label.created_at)[::-1][:_REMOVED_LISTED],
        just_removed=next((each for each in gone if each.key == removed), None),
        saved=saved,
        formats=new_cases.FORMATS,
        size=USUAL_SIZE,
        most=new_cases.MOST_DRAWN,
    )


@router.post("/cases/draw")
def draw(request: Request, form: Posted) -> Response:
    name, size = poster_of(request, form), whole_number(field(form, "size"), "the number to draw")
    new_cases.draw_unreviewed(store_of(request), load_settings(), size, name)
    return redirect(next_address(request, name))


@router.get("/cases/next")
def next_case(request: Request, after: str = "") -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    return redirect(next_address(request, name, after))


@router.post("/cases/remove")
def remove(request: Request, form: Posted) -> Response:
    name = poster_of(request, form)
    key = new_cases.set_removed(store_of(request), field(form, "case"), name, removed=True)
    if field(form, "then") == "next":
        return redirect(next_address(request, name, key, removed=key))
    return redirect(url("/review/cases", removed=key))


@router.post("/cases/restore")
def restore(request: Request, form: Posted) -> Response:
    name = poster_of(request, form)
    key = new_cases.set_removed(store_of(request), field(form, "case"), name, removed=False)
    opens = field(form, "then") == "open"
    return redirect(url("/review/case", key=key) if opens else "/review/cases")


@router.get("/cases/download")
def download(request: Request, format: str = "csv") -> Response:
    kept = new_cases.kept_cases(store_of(request))
    data = new_cases.cases_file([k.case for k in kept if k.reviewed and not k.removed], format)
    headers = {"Content-Disposition": f'attachment; filename="reviewed-cases.{format}"'}
    return Response(data, headers=headers, media_type="application/octet-stream")
