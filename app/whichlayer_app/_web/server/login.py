"""Logging in with the token, and out."""

import re

from fastapi import FastAPI, Request, Response

from whichlayer_app._web.pages import Posted, page, redirect
from whichlayer_app._web.server.sessions import Sessions

# Browsers read a backslash as a slash and drop tabs, and two slashes begin another host's name.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")


def add_login(app: FastAPI, sessions: Sessions | None) -> None:
    @app.get("/login")
    def ask(request: Request, next: str = "/") -> Response:
        if sessions is None or request.scope.get("logged_in"):
            return redirect(_own(next))
        return page(request, "login.html", next=_own(next), wrong=False)

    @app.post("/login")
    async def log_in(request: Request, form: Posted) -> Response:
        wanted = _own(str(form.get("next", "/")))
        reply = redirect(wanted)
        if sessions is not None:
            if not sessions.is_token(str(form.get("token", ""))):
                await sessions.wrong_tokens.hold_back(request.client.host if request.client else "")
                return page(request, "login.html", 403, next=wanted, wrong=True)
            sessions.begin(request, reply)
        return reply

    @app.post("/logout")
    async def log_out(request: Request) -> Response:
        reply = redirect("/login")
        if sessions is not None:
            sessions.end(request, reply)
        return reply


def _own(path: str) -> str:
    return path if _OWN_PATH.fullmatch(path) else "/"
