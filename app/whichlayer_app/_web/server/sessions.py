"""The token, and the browsers that have logged in with it."""

import hashlib
import hmac
import os
import re
import secrets
import time

from starlette.requests import Request
from starlette.responses import Response

from whichlayer_app._web.server.sockets import ServerError
from whichlayer_app._web.server.wrong_tokens import WrongTokens

NEEDS_TOKEN = "send the collector's token, as the header Authorization: Bearer TOKEN"

_SHORTEST_TOKEN = 16
_SECONDS = 7 * 86400
_MOST = 10_000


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


def bearer_token(authorization: str) -> str:
    """The token in a header's value. Empty if it has none."""
    scheme, _, given = authorization.partition(" ")
    return given if scheme.lower() == "bearer" else ""


class Sessions:
    """A cookie is a random name for an entry here, so it tells nothing of the token, and logging
    out ends it for good. Used on the event loop only.
    """

    def __init__(self, token: str) -> None:
        self._token = token.encode()
        self.wrong_tokens = WrongTokens()
        self._ends: dict[bytes, float] = {}

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(errors="replace"), self._token)

    def holds(self, request: Request) -> bool:
        return self._ends.get(_key(request), 0) > time.time()

    def begin(self, request: Request, reply: Response) -> None:
        self._ends.pop(_key(request), None)
        if len(self._ends) >= _MOST:
            del self._ends[next(iter(self._ends))]
        secret = secrets.token_urlsafe(32)
        self._ends[_key(request, secret)] = time.time() + _SECONDS
        reply.set_cookie(
            _cookie(request),
            secret,
            max_age=_SECONDS,
            httponly=True,
            # Strict would ask for the token again at each link from a chat.
            samesite="lax",
            # The browser knows of TLS that a proxy has taken off.
            secure=request.headers.get("origin", "").startswith("https:"),
        )

    def end(self, request: Request, reply: Response) -> None:
        self._ends.pop(_key(request), None)
        reply.delete_cookie(_cookie(request), httponly=True)


def _cookie(request: Request) -> str:
    """Browsers share cookies among a host's ports, where two servers would overwrite one name."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"whichlayer_{port}" if port.isascii() and port.isdigit() else "whichlayer"


def _key(request: Request, secret: str | None = None) -> bytes:
    """A session is good only under the host name at which it began."""
    secret = secret or request.cookies.get(_cookie(request), "")
    host = request.headers.get("host", "").lower()
    return hashlib.sha256(f"{host}\n{secret}".encode(errors="replace")).digest()
