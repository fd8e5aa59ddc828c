"""The pages, loaded on first use, so that a collector that serves none stays small."""

import asyncio

from fastapi import FastAPI, HTTPException
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from whichlayer_app._web.server.sessions import Sessions
from whichlayer_collector._store import Store

_FORM_MIB = 4
_FOR_PROGRAMS = ("/v1/", "/api/", "/healthz", "/metrics")
_OTLP_TYPES = ("application/x-protobuf", "application/protobuf", "application/json")


def is_for_a_page(scope: Scope) -> bool:
    if scope["type"] != "http" or scope["path"].startswith(_FOR_PROGRAMS):
        return False
    # An exporter with a wrong path is told so in its own encoding.
    sent = Headers(scope=scope).get("content-type", "").lower()
    return not sent.startswith(_OTLP_TYPES)


def bare_app() -> FastAPI:
    return FastAPI(
        # Its documentation pages load scripts from other sites.
        openapi_url=None,
        # A collector that traced its own requests could feed itself for ever.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
    )


class Pages:
    def __init__(self, store: Store, sessions: Sessions | None) -> None:
        self._sessions = sessions
        self._store = store
        self._app: FastAPI | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._app is None:
            async with self._loading:
                # Off the event loop, which has spans to receive meanwhile.
                self._app = self._app or await run_in_threadpool(self._load)
        await self._app(scope, _bounded(receive), send)

    def _load(self) -> FastAPI:
        from whichlayer_app._web.pages import add_pages
        from whichlayer_app._web.server.login import add_login

        app = bare_app()
        add_pages(app, self._store)
        add_login(app, self._sessions)
        return app


def _bounded(receive: Receive) -> Receive:
    """Counts what arrives, since a body need not state its length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > _FORM_MIB * 2**20:
            raise HTTPException(413, f"The form is larger than {_FORM_MIB} MiB.")
        return message

    return counted
