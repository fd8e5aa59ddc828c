"""The routes that programs call."""

from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from whichlayer_collector._otlp import SIGNALS
from whichlayer_collector._receiver import FEEDBACK_PATH, Receiver, Refusal, refusal_reply
from whichlayer_collector._store import Store, StoreError


def add_collector_routes(app: FastAPI, store: Store, receiver: Receiver) -> None:
    for signal in SIGNALS:
        for path in signal.path, f"{signal.path}/":
            app.router.add_route(path, partial(receiver.export, signal), methods=["POST"])
    for path in FEEDBACK_PATH, f"{FEEDBACK_PATH}/":
        app.router.add_route(path, receiver.feedback, methods=["POST"])

    @app.api_route("/healthz", methods=["GET", "HEAD"])
    async def health() -> Response:
        """Asks nothing of the store, since restarting the collector would not mend that."""
        return JSONResponse({"status": "ok"})

    @app.get("/metrics")
    def metrics() -> Response:
        own = receiver.metrics()
        try:
            if not store.alerts.all():
                return own
            # Only now, so that a collector with no alerts stays small.
            from whichlayer_evaluators._live.alerts import alert_metrics

            alerts = alert_metrics(store)
        except StoreError:
            # The collector's own figures matter most when the store is away.
            return own
        return Response(bytes(own.body) + alerts, media_type=own.media_type)

    @app.get("/api/stats")
    def stats(request: Request) -> Response:
        try:
            spans, traces = store.counts()
        except StoreError:
            return refusal_reply(Refusal(503, "the store cannot be read just now"), request.headers)
        return JSONResponse({"spans": spans, "traces": traces})
