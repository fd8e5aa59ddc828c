"""Who may call: holders of the token, or with no token, this machine. Never another site's page."""

import re
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whichlayer_app._web.server.pages import is_for_a_page
from whichlayer_app._web.server.sessions import NEEDS_TOKEN, Sessions, bearer_token
from whichlayer_collector._receiver import Refusal, refusal_reply

# Addresses, and names that no outsider's DNS can point at this machine.
_LOCAL_HOST = re.compile(
    r"(|[\d.]+|\[[\da-f:.]+\]|([\w-]+\.)*localhost\.?|host\.(docker|containers)\.internal)(:\d*)?",
    re.IGNORECASE,
)
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    # With no-referrer, browsers would post our own forms with the origin "null".
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"permissions-policy", b"camera=(), geolocation=(), microphone=()"),
]


class Guard:
    """Stands before every router and error handler, so that a route added later is guarded too."""

    def __init__(self, app: ASGIApp, sessions: Sessions | None) -> None:
        self._app = app
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        caching = b"no-cache" if scope["path"].startswith("/static/") else b"no-store"

        async def with_headers(message: Message) -> None:
            # An acknowledgement has nothing for a browser, and these would be most of its bytes.
            is_acknowledgement = scope["path"].startswith("/v1/") and message.get("status") == 200
            if message["type"] == "http.response.start" and not is_acknowledgement:
                own = message.get("headers", ())
                message = {**message, "headers": [*own, *_HEADERS, (b"cache-control", caching)]}
            await send(message)

        await (await self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    async def _refusal(self, request: Request) -> Response | None:
        headers, scope = request.headers, request.scope

        def refuse(status: int, message: str) -> Response:
            return refusal_reply(Refusal(status, message), headers)

        if _is_from_elsewhere(request):
            return refuse(403, "this server takes no requests from the pages of other sites")
        if self._sessions is None:
            # A web page can reach a loopback port by pointing its own name at it.
            if _LOCAL_HOST.fullmatch(headers.get("host", "")):
                return None
            return refuse(
                403, "call this collector as localhost, or start it with WHICHLAYER_TOKEN set"
            )
        given = bearer_token(headers.get("authorization", ""))
        if scope["path"] == "/healthz" or self._sessions.is_token(given):
            return None
        if is_for_a_page(scope):
            scope["logged_in"] = self._sessions.holds(request)
            is_open = scope["path"] in ("/login", "/logout") or scope["path"].startswith("/static/")
            if scope["logged_in"] or is_open:
                return None
        if given:
            await self._sessions.wrong_tokens.hold_back(
                request.client.host if request.client else ""
            )
        if is_for_a_page(scope) and "text/html" in headers.get("accept", ""):
            return _to_login(scope)
        return refuse(401, NEEDS_TOKEN)


def _is_from_elsewhere(request: Request) -> bool:
    """By what browsers say, and no page can forge. Programs send neither header."""
    headers = request.headers
    site = headers.get("sec-fetch-site")
    if site == "same-origin":
        # Whatever a proxy has made of Host.
        return False
    if (origin := headers.get("origin")) is not None:
        return origin.lower().partition("://")[2] != headers.get("host", "?").lower()
    if site in (None, "none"):
        return False
    # A link in a chat or a CI log may open a page: the site that links cannot read it.
    return not (
        request.method == "GET"
        and headers.get("sec-fetch-dest") == "document"
        and is_for_a_page(request.scope)
    )


def _to_login(scope: Scope) -> Response:
    wanted = quote(scope["path"], errors="replace")
    if query := scope["query_string"].decode("latin-1"):
        wanted += f"?{query}"
    if scope["method"] != "GET" or wanted == "/":
        return RedirectResponse("/login", 303)
    return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)
