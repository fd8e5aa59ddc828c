"""The application: its routes, its guard and its errors."""

from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from whichlayer_app._web.server.guard import Guard
from whichlayer_app._web.server.pages import Pages, bare_app, is_for_a_page
from whichlayer_app._web.server.routes import add_collector_routes
from whichlayer_app._web.server.sessions import Sessions
from whichlayer_collector._otlp import SIGNALS
from whichlayer_collector._receiver import Receiver, Refusal, refusal_reply
from whichlayer_collector._store import Store

_SIGNAL_AT = {signal.path: signal for signal in SIGNALS}


def build_app(store: Store, receiver: Receiver, token: str | None) -> ASGIApp:
    return guarded_app(store, receiver, None if token is None else Sessions(token))


def guarded_app(store: Store, receiver: Receiver, sessions: Sessions | None) -> ASGIApp:
    collector = bare_app()
    add_collector_routes(collector, store, receiver)
    collector.exception_handler(HTTPException)(_explain)
    pages = Pages(store, sessions)

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (signal := _SIGNAL_AT.get(scope["path"])):
            # The route gives the same reply, but FastAPI's layers are a tenth of a small request.
            reply = await receiver.export(signal, Request(scope, receive))
            await reply(scope, receive, send)
        else:
            await (pages if is_for_a_page(scope) else collector)(scope, receive, send)

    return Guard(either, sessions)


async def _explain(request: Request, error: HTTPException) -> Response:
    message = error.detail
    if error.status_code == 404 and request.method == "POST":
        message = (
            "this collector takes traces at /v1/traces, logs at /v1/logs and feedback at "
            "/v1/feedback, and nothing else"
        )
    reply = refusal_reply(Refusal(error.status_code, message), request.headers)
    reply.headers.update(error.headers or {})
    return reply
