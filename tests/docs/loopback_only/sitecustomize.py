"""Keeps every Python process of the manual's examples to the servers that its test started."""

import socket
import sys

# The system picks higher ones. A port that a page names, such as 4318, may be the developer's.
LOWEST_PORT = 10_000


def _refuse_other_addresses(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        opened, (host, port, *_) = arguments
        # Dask learns its own address by connecting a datagram socket, which sends nothing.
        named = opened.type == socket.SOCK_STREAM and 0 < port < LOWEST_PORT
        if named or host not in ("127.0.0.1", "::1"):
            raise RuntimeError(f"the example uses {host}:{port}, which needs a stand-in")


sys.addaudithook(_refuse_other_addresses)
