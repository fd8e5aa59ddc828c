"""Listening on an address, if that is safe."""

import ipaddress
import os
import socket

SECONDS_TO_FINISH = 10
"""For the requests in hand, once the server is told to stop."""


class ServerError(Exception):
    """The server cannot start. The message says why, and what to do."""


def listen(host: str, port: int, *, guarded: bool, option: str = "--port") -> socket.socket:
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
            f"cannot listen on {host} port {port}: {reason}. Choose another --host or {option}."
        ) from error
    # asyncio turns off Nagle's delay, 40 ms a reply, only on a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, protocol, bound.detach())


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def url_of(listener: socket.socket) -> str:
    return f"http://{address_of(listener)}"
