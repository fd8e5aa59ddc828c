"""What a run's page can do: stop the run, resume it, and mark it as the baseline."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from whichlayer_app._reports import resume_command
from whichlayer_app._reports.html import run_url
from whichlayer_app._web.launcher import Launcher, resume_request, why_not_resumable
from whichlayer_app._web.pages.request import Posted, store_of
from whichlayer_app._web.pages.responses import page, redirect
from whichlayer_evaluators import InputError
from whichlayer_evaluators._runs import (
    Run,
    ask_to_stop,
    clear_baseline,
    find_run,
    is_marked,
    mark_baseline,
    saved_trials,
)

router = APIRouter()


@router.get("/runs/{id}/state")
def state(request: Request, id: str) -> Response:
    """The part of a running run's page that its script keeps up to date."""
    run = run_of(request, id)
    return page(request, "run_state.html", run=run, **state_values(run))


@router.post("/runs/{id}/stop")
def stop(request: Request, id: str) -> Response:
    ask_to_stop(run := run_of(request, id))
    # The server's own child hears of it at once, and is killed if it does not stop.
    if launch := launcher_of(request).find(run.id):
        launch.stop()
    return redirect(run_url(run))


@router.post("/runs/{id}/resume")
def resume(request: Request, id: str) -> Response:
    if (run := run_of(request, id)).state != "stopped":
        return redirect(run_url(run))
    launcher_of(request).start(run.id, lambda _: resume_request(run))
    return redirect(f"/golden/runs/{run.id}")


@router.post("/runs/{id}/baseline")
def baseline(request: Request, id: str, sent: Posted) -> Response:
    run = run_of(request, id)
    if "clear" not in sent:
        mark_baseline(run, force="force" in sent)
    elif is_marked(run):
        clear_baseline(store_of(request))
    return redirect(run_url(run))


def state_values(run: Run) -> dict[str, Any]:
    """For run_state.html."""
    if run.finished:
        return {}
    return {
        "saved": saved_trials(run),
        "stopping": run._process is not None and run._process.stopping,
        "why_not": why_not_resumable(run) if run.state == "stopped" else None,
        "command": resume_command(run),
    }


def run_of(request: Request, id: str) -> Run:
    try:
        return find_run(store_of(request), id)
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def launcher_of(request: Request) -> Launcher:
    launcher: Launcher = request.app.state.launcher
    return launcher
