"""The command `serve`."""

from contextlib import nullcontext
from typing import Annotated

import typer

from whichlayer_app._cli.monitor_process import monitor_process
from whichlayer_app._cli.store import open_store


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs WHICHLAYER_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 4318,
    max_request_mib: Annotated[
        int, typer.Option(min=1, max=1024, help="The largest request, once unpacked.")
    ] = 64,
    monitor: Annotated[
        bool,
        typer.Option("--monitor", help="Also score live traces, as `whichlayer monitor` does."),
    ] = False,
) -> None:
    """Receive traces from any OpenTelemetry exporter, over OTLP/HTTP, and serve the pages.

    With WHICHLAYER_TOKEN set, every route but /healthz needs it, as a bearer token or by login.
    """
    from whichlayer_app._web import server as _server
    from whichlayer_collector._receiver import Receiver

    # Not through `tell`, which would load the reports and their libraries for the server's life.
    def say(message: str) -> None:
        typer.echo(message, err=True)

    try:
        token = _server.read_token()
        listener = _server.listen(host, port, guarded=token is not None)
    except _server.ServerError as error:
        say(f"error: {error}")
        raise typer.Exit(2) from None
    greeting = (
        f"Listening on {_server.url_of(listener)} for OTLP traces at /v1/traces"
        f"{', with a bearer token' if token else ''}. "
        "Open that address in a browser for the pages. Ctrl-C stops it."
    )
    with listener, open_store() as store, Receiver(store, max_request_mib * 2**20) as receiver:
        app = _server.build_app(store, receiver, token)
        with monitor_process(say) if monitor else nullcontext():
            _server.serve_forever(app, listener, lambda: say(greeting))
