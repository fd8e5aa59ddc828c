"""The command `serve`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli.monitor_process import monitor_process
from whichlayer_app._cli.store import open_store

if TYPE_CHECKING:
    import socket

_HTTP_PORT, _GRPC_PORT = 4318, 4317


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs WHICHLAYER_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = _HTTP_PORT,
    grpc_port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            help=f"For OTLP over gRPC. By default {_GRPC_PORT}, or none with another --port.",
        ),
    ] = None,
    max_request_mib: Annotated[
        int, typer.Option(min=1, max=1024, help="The largest request, once unpacked.")
    ] = 64,
    monitor: Annotated[
        bool,
        typer.Option("--monitor", help="Also score live traces, as `whichlayer monitor` does."),
    ] = False,
) -> None:
    """Receive traces and their logs from any OpenTelemetry exporter, and serve the pages.

    With WHICHLAYER_TOKEN set, every route but /healthz needs it, as a bearer token or by login.
    """
    from whichlayer_app._web import server
    from whichlayer_collector._receiver import Receiver

    try:
        with ExitStack() as stack:
            token = server.read_token()
            listener = stack.enter_context(server.listen(host, port, guarded=token is not None))
            if grpc_listener := _listen_for_grpc(host, port, grpc_port, guarded=token is not None):
                stack.enter_context(grpc_listener)
            store = stack.enter_context(open_store())
            receiver = stack.enter_context(Receiver(store, max_request_mib * 2**20))
            if monitor:
                stack.enter_context(monitor_process(_say))
            server.serve_forever(store, receiver, token, listener, grpc_listener, _say)
    except server.ServerError as error:
        _say(f"error: {error}")
        raise typer.Exit(2) from None


def _listen_for_grpc(
    host: str, port: int, grpc_port: int | None, *, guarded: bool
) -> "socket.socket | None":
    from whichlayer_app._web import server

    if grpc_port is not None:
        return server.listen(host, grpc_port, guarded=guarded, option="--grpc-port")
    # Whoever moves the port of HTTP probably has another collector, which wants both.
    if port != _HTTP_PORT:
        return None
    try:
        return server.listen(host, _GRPC_PORT, guarded=guarded)
    except server.ServerError:
        _say(f"Port {_GRPC_PORT} is taken, so there is no OTLP over gRPC. Give --grpc-port.")
        return None


def _say(message: str) -> None:
    """Not through `tell`, which would keep the reports and their libraries in memory."""
    typer.echo(message, err=True)
