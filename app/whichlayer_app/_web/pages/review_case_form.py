"""The form that makes a golden case of a live conversation or a trial, or edits one."""

from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import FormData

from whichlayer_app._reports.html import url
from whichlayer_app._web.pages.request import Posted, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_app._web.pages.reviewer import ask_name, field, name_of, poster_of, whole_number
from whichlayer_evaluators import InputError
from whichlayer_evaluators._curation import new_cases
from whichlayer_evaluators._curation.new_cases import (
    ActionRow,
    CaseDraft,
    CaseForm,
    Choice,
    KeptCase,
)
from whichlayer_evaluators._runs import find_run
from whichlayer_evaluators._settings import load_settings

router = APIRouter()


@router.get("/case")
def case_form(request: Request) -> Response:
    if (name := name_of(request)) is None:
        return ask_name(request)
    cases = new_cases.kept_cases(store_of(request))
    draft = _draft(request, cases)
    opened = draft.kept.version if draft.kept else ""
    rivals = new_cases.rivals_of(cases, draft.target, draft.case, opened)
    in_a_row = "key" in request.query_params and not draft.is_reviewed
    form = new_cases.form_of(draft)
    return _shown(request, name, draft, form, opened, cases, in_a_row=in_a_row, rivals=rivals)


@router.post("/case")
def save(request: Request, sent: Posted) -> Response:
    """A form that is not saved comes back as it was typed."""
    name, store = poster_of(request, sent), store_of(request)
    cases = new_cases.kept_cases(store)
    draft, form, opened = _draft(request, cases), _form_of(sent), field(sent, "opened")
    choice = next((each for each in Choice if each == field(sent, "choice")), None)
    seen, warned = _texts(sent, "seen"), field(sent, "warned")
    again = partial(_shown, request, name, draft, form, opened, cases, in_a_row="next" in sent)
    try:
        case = new_cases.edited(draft.case, form)
        weakness = new_cases.why_too_weak(case)
        if weakness and weakness != warned and choice is not Choice.THEIRS:
            rivals = new_cases.rivals_of(cases, draft.target, case, opened)
            return again(warning=weakness, rivals=rivals, choice=choice)
        new_cases.save_case(
            store, draft.target, case, name, opened=opened, choice=choice, seen=seen
        )
    except new_cases.CaseConflict as conflict:
        return again(rivals=conflict.rivals, warning=weakness or "")
    except InputError as error:
        return again(error=str(error))
    if back := _back(request):
        return redirect(f"{back}&saved=1")
    if "next" in sent:
        return redirect(next_address(request, name, opened.partition("-")[0], saved=1))
    return redirect(url("/review/cases", saved=1))


def next_address(request: Request, name: str, after: str = "", **news: object) -> str:
    """That of the next unreviewed case, or of the list when there is none."""
    found = new_cases.next_unreviewed(new_cases.kept_cases(store_of(request)), name, after)
    return url("/review/case", key=found.key, **news) if found else url("/review/cases", **news)


def _draft(request: Request, cases: Sequence[KeptCase]) -> CaseDraft:
    """A conversation that has a case opens that case."""
    store, asked = store_of(request), request.query_params
    if kept := next((each for each in cases if each.key == asked.get("key")), None):
        return new_cases.draft_of_kept(store, load_settings(), kept)
    if asked.get("trace"):
        draft = new_cases.draft_of_trace(store, load_settings(), asked["trace"], asked.get("span"))
    elif asked.get("run") and asked.get("case"):
        number = whole_number(asked["trial"], "a trial's number") if asked.get("trial") else None
        draft = new_cases.draft_of_trial(find_run(store, asked["run"]), asked["case"], number)
    else:
        raise HTTPException(404, "There is no such golden case.")
    own = [each for each in cases if each.target == draft.target and not each.removed]
    return draft.continuing(own[-1] if own else None)


def _back(request: Request) -> str | None:
    back = request.query_params.get("back", "")
    return back if back.startswith("/review/queue?") else None


def _shown(
    request: Request,
    name: str,
    draft: CaseDraft,
    form: CaseForm,
    opened: str,
    cases: Sequence[KeptCase],
    *,
    in_a_row: bool,
    rivals: Sequence[KeptCase] = (),
    choice: Choice | None = None,
    warning: str = "",
    error: str = "",
) -> Response:
    asked, suggestion, is_posted = request.query_params, draft.suggestion, request.method == "POST"
    standing = [each for each in cases if not each.removed]
    offered = (*draft.prefilled.must_include, *suggestion.facts, *suggestion.more_facts)
    return page(
        request,
        "review_case.html",
        400 if error else 200,
        section="Review",
        name=name,
        draft=draft,
        form=form,
        facts=list(dict.fromkeys([*offered, *form.facts])),
        documents=new_cases.document_choices(draft),
        opened=opened,
        rivals=rivals,
        choice=choice,
        warning=warning,
        error=error,
        is_posted=is_posted,
        back=_back(request),
        in_a_row=in_a_row,
        reviewed=sum(each.reviewed for each in standing),
        total=len(standing),
        saved="saved" in asked and not is_posted,
        just_removed=next((c for c in cases if c.removed and c.key == asked.get("removed")), None),
    )


def _form_of(sent: FormData) -> CaseForm:
    ticked = _texts(sent, "action")
    actions = zip(_texts(sent, "action_name"), _texts(sent, "action_arguments"), strict=False)
    return CaseForm(
        question=field(sent, "question"),
        follow_ups=_texts(sent, "follow_up"),
        expected_answer=_texts(sent, "expected_answer"),
        facts=_texts(sent, "fact"),
        other_facts=field(sent, "other_facts"),
        must_not_include=field(sent, "must_not_include"),
        documents=_texts(sent, "document"),
        other_documents=field(sent, "other_documents"),
        actions=[
            ActionRow(tool, arguments, str(place) in ticked)
            for place, (tool, arguments) in enumerate(actions)
            if (tool + arguments).strip()
        ],
        no_actions="no_actions" in sent,
        hand_off=field(sent, "hand_off"),
        should_ask="should_ask" in sent,
        scenario=field(sent, "scenario"),
    )


def _texts(sent: FormData, name: str) -> list[str]:
    return [str(each).replace("\r\n", "\n") for each in sent.getlist(name)]
