"""The list of runs, one run, one trial, and a run's reports."""

from functools import partial

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, StreamingResponse

from whichlayer_app._reports import FORMATS
from whichlayer_app._reports.html import (
    LONGEST_SEARCH,
    STORY_VALUES,
    paged,
    run_url,
    run_values,
    trace_url,
    trial_url,
    url,
    view_of,
)
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_app._web.pages.trends import charts
from whichlayer_evaluators import InputError
from whichlayer_evaluators._evaluation import as_last_totalled
from whichlayer_evaluators._runs import FILTERS, Run, find_run, find_trials, newest_runs, story_of

router = APIRouter()

_RUNS_A_PAGE = 20
_TRIALS_A_PAGE = 25
_DOWNLOADS = {
    "html": ("Web page, to share", "html", "text/html"),
    "csv": ("CSV, for a spreadsheet", "csv", "text/csv"),
    "md": ("Markdown", "md", "text/markdown"),
    "json": ("JSON", "json", "application/json"),
    "junit": ("JUnit XML", "xml", "application/xml"),
    "text": ("Plain text", "txt", "text/plain"),
}


@router.get("/")
def list_runs(request: Request) -> HTMLResponse:
    asked = request.query_params.get("page", "")
    paging, runs = paged(partial(newest_runs, store_of(request)), asked, _RUNS_A_PAGE)
    return page(
        request,
        "runs.html",
        runs=runs,
        charts=charts(runs),
        paging=paging,
        page_url=lambda number: url("/", page=number),
    )


@router.get("/runs/{id}")
def one_run(request: Request, id: str) -> HTMLResponse:
    run, query = as_last_totalled(_found(request, id)), request.query_params
    filters = {name: query[name] for name in FILTERS if query.get(name)}
    if len(filters.get("text", "")) > LONGEST_SEARCH:
        raise InputError(f"a search has at most {LONGEST_SEARCH} characters. Give fewer words.")
    paging, trials = paged(
        partial(find_trials, run, filters), query.get("page", ""), _TRIALS_A_PAGE
    )
    return page(
        request,
        "run.html",
        **run_values(run, filters),
        trials=trials,
        paging=paging,
        page_url=lambda number: _cases_url(run, **filters, page=number),
        cases_url=partial(_cases_url, run),
        story_url=partial(trial_url, run),
        downloads={format: label for format, (label, _, _) in _DOWNLOADS.items()},
    )


@router.get("/runs/{id}/trial")
def one_trial(request: Request, id: str, case: str, trial: int | None = None) -> HTMLResponse:
    run = _found(request, id)
    try:
        story = story_of(run, case, trial)
    except InputError as error:
        raise HTTPException(404, str(error)) from None
    return page(
        request,
        "trial.html",
        **STORY_VALUES,
        run=run,
        view=view_of(story),
        overview_url=run_url(run),
        cases_url=partial(_cases_url, run),
        story_url=partial(trial_url, run),
        trace_link=trace_url(story.trace.id) if story.trace and story.trace.id else None,
    )


@router.get("/runs/{id}/report")
def download(request: Request, id: str, format: str = "html") -> StreamingResponse:
    run = _found(request, id)
    if format not in _DOWNLOADS:
        raise InputError(f"there is no report format '{format}'. Give {', '.join(_DOWNLOADS)}.")
    _, ending, media_type = _DOWNLOADS[format]
    # A run's name is the user's text, so only its plainest characters go in a header.
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in run.name).strip("-")
    return StreamingResponse(
        (piece.encode(errors="replace") for piece in FORMATS[format](run)),
        media_type=media_type,
        headers={"Content-Disposition": f'attachment; filename="{name or run.id}.{ending}"'},
    )


def _found(request: Request, id: str) -> Run:
    try:
        return find_run(store_of(request), id)
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def _cases_url(run: Run, /, **filters: object) -> str:
    return f"{run_url(run, **filters)}#cases"
