"""The golden set's page, and the runs that it starts."""

import secrets
from collections.abc import Iterator

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import FormData

from whichlayer_app._reports.html import page_of, run_url, url
from whichlayer_app._web.launcher import (
    LONGEST_PROMPT,
    FormDraft,
    Launch,
    RunChoices,
    RunForm,
    prompts_of,
    request_for,
)
from whichlayer_app._web.pages import run_actions
from whichlayer_app._web.pages.request import Posted, choices_cache_of, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_app._web.pages.run_actions import launcher_of
from whichlayer_evaluators import InputError, Run

router = APIRouter()

_CASES_A_PAGE = 25
_FINDINGS_OF_A_KIND = 10


@router.get("/golden")
def golden(request: Request) -> Response:
    asked = request.query_params
    sent = FormData([(name, asked[name]) for name in ("q", "scenario", "page") if name in asked])
    draft = launcher_of(request).drafts.find(asked.get("form", "")) or FormDraft(sent)
    return _shown(request, choices_cache_of(request).get(), draft)


@router.post("/golden")
def browse(request: Request, sent: Posted) -> Response:
    """Paging and searching post the whole form, so that ticks and edits last with no script."""
    return _show_again(request, FormDraft(sent))


@router.post("/golden/reload")
def reload(request: Request, sent: Posted) -> Response:
    choices_cache_of(request).get(reload=True)
    return _show_again(request, FormDraft(sent, reloaded=True))


@router.post("/golden/runs")
def start(request: Request, sent: Posted) -> Response:
    choices, form, store = choices_cache_of(request).get(), _form_of(sent), store_of(request)
    if store.runs.find(id := form.run_id) is None:
        try:
            launcher_of(request).start(id, lambda names: request_for(form, choices, store, names))
        except InputError as error:
            return _show_again(request, FormDraft(sent, refusal=str(error)))
    return redirect(f"/golden/runs/{id}")


@router.get("/golden/runs/{id}")
def follow(request: Request, id: str) -> Response:
    """A run that has stopped, or that another process has taken up, is shown by its own page."""
    launch, run = launcher_of(request).find(id), _stored(request, id)
    if launch is None:
        if run is None:
            raise HTTPException(404, "No run was made here. Start one from the golden set.")
        return redirect(run_url(run))
    progress = launch.progress
    if run is not None and (progress.state == "stopped" or _is_taken_up(launch, run)):
        return redirect(run_url(run))
    return page(
        request, "launch.html", section="Golden set", launch=launch, progress=progress, run=run
    )


@router.post("/golden/runs/{id}/stop")
def stop(request: Request, id: str) -> Response:
    if launch := launcher_of(request).find(id):
        launch.stop()
        return redirect(f"/golden/runs/{launch.id}")
    return run_actions.stop(request, id)


def _stored(request: Request, id: str) -> Run | None:
    record = store_of(request).runs.find(id)
    return None if record is None else Run(store_of(request), record)


def _is_taken_up(launch: Launch, run: Run) -> bool:
    return launch.progress.state in ("stopped", "failed") and run.state != "stopped"


def _own_launches(request: Request) -> Iterator[Launch]:
    for launch in launcher_of(request).launches:
        if (run := _stored(request, launch.id)) is None or not _is_taken_up(launch, run):
            yield launch


def _show_again(request: Request, draft: FormDraft) -> Response:
    return redirect(url("/golden", form=launcher_of(request).drafts.keep(draft)))


def _form_of(sent: FormData) -> RunForm:
    def group(prefix: str) -> dict[str, str]:
        return {k.removeprefix(prefix): str(v) for k, v in sent.items() if k.startswith(prefix)}

    return RunForm(
        target=str(sent.get("target", "")),
        scope=str(sent.get("scope", "all")),
        cases=list(dict.fromkeys(map(str, sent.getlist("case")))),
        judge=str(sent.get("judge", "all")),
        values=group("set:"),
        prompts=group("prompt:"),
        name=str(sent.get("name", "")),
        fingerprint=str(sent.get("fingerprint", "")),
        visit=str(sent.get("visit") or secrets.token_hex(8)),
    )


def _shown(request: Request, choices: RunChoices, draft: FormDraft) -> Response:
    sent, refusal = draft.sent, draft.refusal
    words, scenario = str(sent.get("q", "")), str(sent.get("scenario", ""))
    cases = choices.loaded.golden.cases if choices.loaded else ()
    found = choices.loaded.matching(words, scenario) if choices.loaded else ()
    # The form holds the page that it is on, and the button that was pressed may name another.
    asked = str(sent.get("go") or sent.get("page", ""))
    paging, rows = page_of(found, asked, _CASES_A_PAGE)
    findings = choices.loaded.findings if choices.loaded else []
    form = _form_of(sent)
    ticked = set(form.cases) & {case.id for case in cases} if form.cases else set()
    try:
        prompts = prompts_of(choices.settings)
    except InputError as error:
        prompts, refusal = {}, refusal or str(error)
    return page(
        request,
        "golden.html",
        400 if draft.refusal else 200,
        section="Golden set",
        choices=choices,
        findings=findings,
        errors=sum(len(kind) for kind in findings if kind[0].severity == "error"),
        most_findings=_FINDINGS_OF_A_KIND,
        rows=rows,
        paging=paging,
        words=words,
        scenario=scenario,
        form=form,
        ticked=ticked,
        ticked_elsewhere=sorted(ticked - {case.id for case in rows}),
        prompts=prompts,
        longest_prompt=LONGEST_PROMPT,
        launches=[(launch, launch.progress) for launch in _own_launches(request)],
        refusal=refusal,
        reloaded=draft.reloaded,
        visit=secrets.token_hex(8),
        lost_ticks=[id for id in form.cases if id not in ticked],
        unshown=[(name, value) for name, value in sent.multi_items() if name != "go"],
    )
