"""The pages of `whichlayer serve`."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from whichlayer_app._launching import Launcher, Library
from whichlayer_app._web import _compare, _golden, _monitor, _review, _review_cases, _runs, _traces
from whichlayer_app._web._errors import add_error_pages
from whichlayer_app._web._render import page, redirect
from whichlayer_app._web._report_file import report_file
from whichlayer_app._web._request import Posted
from whichlayer_collector._store import Store

__all__ = ["Posted", "add_pages", "page", "redirect", "report_file"]


def add_pages(app: FastAPI, store: Store) -> None:
    app.state.store = store
    app.state.library, app.state.launcher = Library(Path.cwd(), store), Launcher()
    app.state.library.read_ahead()
    add_error_pages(app)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.include_router(_runs.router)
    app.include_router(_traces.router)
    app.include_router(_compare.router)
    app.include_router(_review.router)
    app.include_router(_review_cases.router)
    app.include_router(_golden.router)
    app.include_router(_monitor.router)
