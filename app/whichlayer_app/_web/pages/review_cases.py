"""Making golden cases of reviewed items, and downloading them."""

from fastapi import APIRouter, Request, Response

from whichlayer_app._web.pages.request import Posted, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_app._web.pages.reviewer import Desk, ask_name, desk_of, field, name_of, poster_of
from whichlayer_evaluators import InputError
from whichlayer_evaluators._curation import labelling
from whichlayer_evaluators._model import Case

router = APIRouter(prefix="/review")

_LISTED = 200


def _draft(desk: Desk, key: str) -> tuple[labelling.Subject, Case]:
    item = desk.item(key)
    # A case that a colleague made would give their view away.
    if (revealed := desk.reviewer.revealed(item)) is None:
        raise InputError("label this item before you make a golden case of it.")
    subject = desk.queue.subject(item)
    kept = labelling.kept_case(desk.queue.store, subject.address)
    return subject, kept or labelling.starting_case(subject, revealed.own.grade == "correct")


@router.get("/case")
def case_form(request: Request, item: str = "") -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    desk = desk_of(request, name)
    subject, case = _draft(desk, item)
    return page(
        request,
        "review_case.html",
        section="Review",
        name=name,
        desk=desk,
        key=item,
        subject=subject,
        case=case,
        hits=labelling.hits_of(subject, case, desk.queue.settings.id_key),
    )


@router.post("/case")
def save_case(request: Request, form: Posted, item: str = "") -> Response:
    name = poster_of(request, form)
    desk = desk_of(request, name)
    subject, case = _draft(desk, item)
    edits = labelling.Edits(
        question=field(form, "question"),
        expected_answer=[str(each) for each in form.getlist("expected_answer")],
        must_include=field(form, "must_include"),
        should_escalate="should_escalate" in form,
        scenario=field(form, "scenario"),
        ticked={str(each) for each in form.getlist("relevant")},
        other_docs=field(form, "other_docs"),
    )
    hits = labelling.hits_of(subject, case, desk.queue.settings.id_key)
    labelling.keep_case(
        desk.queue.store, subject.address, labelling.edited(case, hits, edits), name
    )
    return redirect(f"{desk.url('queue', item)}&saved=1")


@router.get("/cases")
def cases(request: Request) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    kept = labelling.kept_cases(store_of(request))
    return page(
        request,
        "review_cases.html",
        section="Review",
        name=name,
        total=len(kept),
        newest=kept[::-1][:_LISTED],
        formats=labelling.FORMATS,
    )


@router.post("/cases/remove")
def remove_case(request: Request, form: Posted) -> Response:
    labelling.drop_case(store_of(request), field(form, "case"), poster_of(request, form))
    return redirect("/review/cases")


@router.get("/cases/download")
def download(request: Request, format: str = "csv") -> Response:
    kept = labelling.kept_cases(store_of(request))
    data = labelling.cases_file([each.case for each in kept], format)
    headers = {"Content-Disposition": f'attachment; filename="reviewed-cases.{format}"'}
    return Response(data, headers=headers, media_type="application/octet-stream")
