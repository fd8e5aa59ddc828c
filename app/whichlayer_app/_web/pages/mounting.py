"""Adding every page to the server."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from whichlayer_app._web.launcher import ChoicesCache, Launcher
from whichlayer_app._web.pages import compare, golden, monitor, review, review_cases, runs, traces
from whichlayer_app._web.pages.errors import add_error_pages
from whichlayer_collector._store import Store

_WITH_STATIC_FILES = "whichlayer_app._web.pages", "whichlayer_app._reports.html"


def add_pages(app: FastAPI, store: Store) -> None:
    app.state.store = store
    app.state.choices_cache, app.state.launcher = ChoicesCache(Path.cwd(), store), Launcher()
    app.state.choices_cache.read_ahead()
    add_error_pages(app)
    app.mount(
        "/static", StaticFiles(packages=[(folder, "static") for folder in _WITH_STATIC_FILES])
    )
    app.include_router(runs.router)
    app.include_router(traces.router)
    app.include_router(compare.router)
    app.include_router(review.router)
    app.include_router(review_cases.router)
    app.include_router(golden.router)
    app.include_router(monitor.router)
