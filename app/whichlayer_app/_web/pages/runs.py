"""The list of runs, one run, one trial, and a run's reports."""

from collections.abc import Callable, Mapping
from functools import partial

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, StreamingResponse

from whichlayer_app._report_formats import formats_for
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
from whichlayer_app._web.pages import run_actions
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_app._web.pages.run_actions import run_of, state_values
from whichlayer_app._web.pages.trends import charts
from whichlayer_evaluators import InputError
from whichlayer_evaluators._decisions.comparison import ComparedRun, runs_to_compare
from whichlayer_evaluators._evaluation import as_last_totalled
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import (
    FILTERS,
    Run,
    find_among,
    find_trials,
    held_by_its_gate,
    is_marked,
    newest_runs,
    places_behind,
    saved_trials,
    story_of,
    verdicts_of,
)

router = APIRouter()
router.include_router(run_actions.router)

_RUNS_A_PAGE = 20
_TRIALS_A_PAGE = 25


@router.get("/")
def list_runs(request: Request) -> HTMLResponse:
    asked = request.query_params.get("page", "")
    paging, runs = paged(partial(newest_runs, store_of(request)), asked, _RUNS_A_PAGE)
    verdicts = verdicts_of(runs)
    return page(
        request,
        "runs.html",
        runs=runs,
        verdicts=verdicts,
        marked={run.id for run in runs if is_marked(run)},
        saved={run.id: saved_trials(run) for run in runs if not run.finished},
        to_compare=runs_to_compare(runs, verdicts, None, None),
        charts=charts(runs),
        paging=paging,
        page_url=lambda number: url("/", page=number),
    )


@router.get("/runs/{id}")
def one_run(request: Request, id: str) -> HTMLResponse:
    run, query = as_last_totalled(run_of(request, id)), request.query_params
    filters = {name: query[name] for name in (*FILTERS, "behind", "compared") if query.get(name)}
    if len(filters.get("text", "")) > LONGEST_SEARCH:
        raise InputError(f"a search has at most {LONGEST_SEARCH} characters. Give fewer words.")
    find, compared_with = _finder(request, run, filters)
    paging, trials = paged(find, query.get("page", ""), _TRIALS_A_PAGE)
    return page(
        request,
        "run.html",
        **run_values(run, filters, state=False),
        **state_values(run),
        is_baseline=is_marked(run),
        is_held=held_by_its_gate(run),
        compared_with=compared_with,
        trials=trials,
        paging=paging,
        page_url=lambda number: _cases_url(run, **filters, page=number),
        cases_url=partial(_cases_url, run),
        story_url=partial(trial_url, run),
        formats=formats_for("run"),
    )


@router.get("/runs/{id}/trial")
def one_trial(request: Request, id: str, case: str, trial: int | None = None) -> HTMLResponse:
    run = run_of(request, id)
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
    run = run_of(request, id)
    if (chosen := formats_for("run").get(format)) is None:
        raise InputError(f"there is no report format '{format}'. Give {', '.join(FORMATS)}.")
    # A run's name is the user's text, so only its plainest characters go in a header.
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in run.name).strip("-")
    return StreamingResponse(
        (piece.encode(errors="replace") for piece in FORMATS[format](run)),
        media_type=chosen.media_type,
        headers={"Content-Disposition": f'attachment; filename="{name or run.id}.{chosen.ending}"'},
    )


def _finder(
    request: Request, run: Run, filters: Mapping[str, str]
) -> tuple[Callable[[int, int], tuple[int, list[Trial]]], Run | None]:
    """What lists the trials, and the run whose comparison with this one grades them, if any."""
    plain = {name: value for name, value in filters.items() if name in FILTERS}
    if "behind" in filters:
        return partial(find_among, run, places_behind(run).get(filters["behind"], ()), plain), None
    if "compared" in filters:
        other = run_of(request, filters["compared"])
        return partial(ComparedRun(run, other).find, plain), other
    return partial(find_trials, run, plain), None


def _cases_url(run: Run, /, **filters: object) -> str:
    return f"{run_url(run, **filters)}#cases"
