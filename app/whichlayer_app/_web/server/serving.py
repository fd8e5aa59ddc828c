"""The socket, and running the application on it until a signal comes."""

import gc
import ipaddress
import logging
import os
import re
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

# Longer than the idle limit of common proxies, so that they close a connection and not we.
_IDLE_SECONDS = 75
_SECONDS_TO_FINISH = 10
_SHORTEST_TOKEN = 16


class ServerError(Exception):
    """The server cannot start. The message says why, and what to do."""


def read_token() -> str | None:
    token = os.environ.get("WHICHLAYER_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise ServerError(
            "WHICHLAYER_TOKEN has a space or a character outside ASCII, which exporters cannot "
            "send. Give the token alone, without the word Bearer."
        )
    if token and len(token) < _SHORTEST_TOKEN:
        raise ServerError(
            f"WHICHLAYER_TOKEN is easy to guess: it needs at least {_SHORTEST_TOKEN} characters. "
            "Make one with `openssl rand -hex 32`, and give it to the senders too."
        )
    return token or None


def listen(host: str, port: int, *, guarded: bool) -> socket.socket:
    """The address that is judged is the one that is bound, whatever name led to it."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ServerError(f"cannot find the address of --host {host!r}: {error}") from error
    family, _, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if not guarded and not ipaddress.ip_address(address[0]).is_loopback:
        raise ServerError(
            f"--host {host} lets other machines write traces and read them. Set WHICHLAYER_TOKEN "
            "to a long random secret, which senders then give as a bearer token."
        )
    try:
        bound = socket.create_server(address, family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise ServerError(
            f"cannot listen on {host} port {port}: {reason}. Choose another --host or --port."
        ) from error
    # asyncio turns off Nagle's delay, 40 ms a reply, only on a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, protocol, bound.detach())


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_forever(app: ASGIApp, listener: socket.socket, announce: Callable[[], None]) -> None:
    """On Ctrl-C or SIGTERM, answers the requests in hand and returns."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    config.load()
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it is done, which would skip closing the store.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, server.handle_exit)
    # What is loaded by now lives for ever, and each full collection would walk all of it.
    gc.freeze()
    announce()
    server.run([listener])
