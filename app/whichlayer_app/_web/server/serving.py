"""Running the servers of HTTP and gRPC until a signal comes."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from importlib.util import find_spec

import uvicorn

from whichlayer_app._web.server.app import guarded_app
from whichlayer_app._web.server.grpc_refusal import http_protocol, refusing_grpc
from whichlayer_app._web.server.sessions import Sessions
from whichlayer_app._web.server.sockets import SECONDS_TO_FINISH, url_of
from whichlayer_collector._receiver import Receiver
from whichlayer_collector._store import Store

# Longer than the idle limit of common proxies, so that they close a connection and not we.
_IDLE_SECONDS = 75
_INSTALL = "install whichlayer with its extra [grpc]"


def serve_forever(
    store: Store,
    receiver: Receiver,
    token: str | None,
    listener: socket.socket,
    grpc_listener: socket.socket | None,
    say: Callable[[str], None],
) -> None:
    """On Ctrl-C or SIGTERM, answers the requests in hand and returns."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    sessions = None if token is None else Sessions(token)
    has_grpc = find_spec("grpc") is not None
    advice = _advice(listener, grpc_listener, has_grpc)
    greeting = _greeting(listener, grpc_listener, has_grpc, has_token=token is not None)
    beside: AbstractAsyncContextManager[None] = nullcontext()
    if grpc_listener and has_grpc:
        from whichlayer_app._web.server.grpc_server import grpc_server

        beside = grpc_server(grpc_listener, receiver, sessions)
    elif grpc_listener:
        beside = refusing_grpc(grpc_listener, advice)
    config = uvicorn.Config(
        guarded_app(store, receiver, sessions),
        http=http_protocol(advice),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    config.load()
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it is done, which would skip closing the store.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, server.handle_exit)

    async def serve() -> None:
        async with beside:
            # What is loaded by now lives for ever, and each full collection would walk all of it.
            gc.freeze()
            say(greeting)
            await server.serve([listener])

    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(serve())


def _greeting(
    listener: socket.socket, grpc_listener: socket.socket | None, has_grpc: bool, *, has_token: bool
) -> str:
    greeting = (
        f"Listening on {url_of(listener)} for OTLP traces at /v1/traces and logs at /v1/logs"
        f"{', with a bearer token' if has_token else ''}. "
        "Open that address in a browser for the pages. Ctrl-C stops it."
    )
    if grpc_listener is None:
        return greeting
    if has_grpc:
        return f"{greeting}\nOTLP over gRPC is at {url_of(grpc_listener)}"
    return f"{greeting}\nFor OTLP over gRPC at {url_of(grpc_listener)}, {_INSTALL}."


def _advice(listener: socket.socket, grpc_listener: socket.socket | None, has_grpc: bool) -> str:
    """For an exporter that tries gRPC where there is none."""
    if not has_grpc:
        for_grpc = f"{_INSTALL} and start `whichlayer serve` again"
    elif grpc_listener is None:
        for_grpc = "start `whichlayer serve` with --grpc-port"
    else:
        for_grpc = f"send to port {grpc_listener.getsockname()[1]}"
    return (
        f"this port of whichlayer does not take OTLP over gRPC. For that, {for_grpc}. Or set "
        f"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and send to port {listener.getsockname()[1]}."
    )
