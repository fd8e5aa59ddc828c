"""The application: its routes, its guard and its errors."""

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from whichlayer_app._server._guard import Guard
from whichlayer_app._server._routes import add_collector_routes
from whichlayer_collector._receiver import Receiver, Refusal, refusal_reply
from whichlayer_collector._store import Store


def build_app(store: Store, receiver: Receiver, token: str | None) -> FastAPI:
    app = FastAPI(
        # Its documentation pages load scripts from other sites.
        openapi_url=None,
        # A collector that traced its own requests could feed itself for ever.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
    )
    add_collector_routes(app, store, receiver)
    app.add_middleware(Guard, token=token)
    app.exception_handler(HTTPException)(_explain)
    return app


async def _explain(request: Request, error: HTTPException) -> Response:
    message = error.detail
    if error.status_code == 404 and request.method == "POST":
        message = "this collector takes traces only, at /v1/traces"
    reply = refusal_reply(Refusal(error.status_code, message), request.headers)
    reply.headers.update(error.headers or {})
    return reply
