"""The golden set's page, and the runs that it starts."""

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import FormData

from whichlayer_app._reports.html import page_of
from whichlayer_app._web.launcher import (
    LONGEST_PROMPT,
    Launch,
    Launcher,
    RunChoices,
    RunForm,
    prompts_of,
    request_for,
)
from whichlayer_app._web.pages.request import Posted, choices_cache_of, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_evaluators import InputError

router = APIRouter()

_CASES_A_PAGE = 25
_FINDINGS_OF_A_KIND = 10


@router.get("/golden")
def golden(request: Request) -> Response:
    asked = request.query_params
    sent = FormData([(name, asked[name]) for name in ("q", "scenario", "page") if name in asked])
    return _shown(request, choices_cache_of(request).get(), sent)


@router.post("/golden")
def browse(request: Request, sent: Posted) -> Response:
    """Paging and searching post the whole form, so that ticks and edits last with no script."""
    return _shown(request, choices_cache_of(request).get(), sent)


@router.post("/golden/reload")
def reload(request: Request, sent: Posted) -> Response:
    return _shown(request, choices_cache_of(request).get(reload=True), sent, reloaded=True)


@router.post("/golden/runs")
def start(request: Request, sent: Posted) -> Response:
    choices, form, store = choices_cache_of(request).get(), _form_of(sent), store_of(request)
    try:
        launch = _launcher(request).start(lambda names: request_for(form, choices, store, names))
    except InputError as error:
        return _shown(request, choices, sent, refusal=str(error))
    return redirect(f"/golden/runs/{launch.id}")


@router.get("/golden/runs/{id}")
def follow(request: Request, id: str) -> Response:
    launch = _launch(request, id)
    return page(
        request, "launch.html", section="Golden set", launch=launch, progress=launch.progress
    )


@router.post("/golden/runs/{id}/stop")
def stop(request: Request, id: str) -> Response:
    launch = _launch(request, id)
    launch.stop()
    return redirect(f"/golden/runs/{launch.id}")


def _launcher(request: Request) -> Launcher:
    launcher: Launcher = request.app.state.launcher
    return launcher


def _launch(request: Request, id: str) -> Launch:
    if (launch := _launcher(request).find(id)) is None:
        raise HTTPException(404, "The server no longer follows this run. Look for it under Runs.")
    return launch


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
    )


def _shown(
    request: Request,
    choices: RunChoices,
    sent: FormData,
    refusal: str = "",
    *,
    reloaded: bool = False,
) -> Response:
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
        400 if refusal and request.method == "POST" else 200,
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
        launches=[(launch, launch.progress) for launch in _launcher(request).launches],
        refusal=refusal,
        reloaded=reloaded,
    )
