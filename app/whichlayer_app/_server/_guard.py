"""Who may call: holders of the token, or with no token, programs on this machine."""

import hmac
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from whichlayer_collector._receiver import Refusal, refusal_reply

# Addresses, and names that no outsider's DNS can point at this machine.
_LOCAL_HOST = re.compile(
    r"(|[\d.]+|\[[\da-f:.]+\]|([\w-]+\.)*localhost\.?|host\.(docker|containers)\.internal)(:\d*)?",
    re.IGNORECASE,
)


class Guard:
    """Stands before the router, so that a route added later is guarded too."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] != "/healthz":
            headers = Headers(scope=scope)
            if refusal := self._refusal(headers):
                await refusal_reply(refusal, headers)(scope, receive, send)
                return
        await self._app(scope, receive, send)

    def _refusal(self, headers: Headers) -> Refusal | None:
        if self._token is None:
            # A web page can reach a loopback port by pointing its own name at it.
            if _LOCAL_HOST.fullmatch(headers.get("host", "")):
                return None
            return Refusal(
                403, "call this collector as localhost, or start it with WHICHLAYER_TOKEN set"
            )
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(
            given.strip().encode(), self._token.encode()
        ):
            return None
        return Refusal(401, "send the collector's token, as the header Authorization: Bearer TOKEN")
