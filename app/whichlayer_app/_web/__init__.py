"""The pages of `whichlayer serve`."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from whichlayer_app._web import _traces
from whichlayer_app._web._errors import add_error_pages
from whichlayer_app._web._render import page, redirect
from whichlayer_app._web._request import Posted
from whichlayer_collector._store import Store

__all__ = ["Posted", "add_pages", "page", "redirect"]


def add_pages(app: FastAPI, store: Store) -> None:
    app.state.store = store
    add_error_pages(app)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.include_router(_traces.router)
