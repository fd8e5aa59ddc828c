"""Errors, as pages."""

import re

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from whichlayer_app._web.pages.responses import page
from whichlayer_collector._store import StoreError
from whichlayer_evaluators import InputError

_TITLES = {404: "Not found", 500: "Something went wrong", 503: "The store cannot be read"}
_BACK_LINKS = {"/traces": ("/traces", "the traces"), "/review": ("/review", "the queues")}
_LONGEST_MESSAGE = 4000
_COMMAND = re.compile(r"`(whichlayer [^`]*)`")
_PLAIN_WORD = re.compile(r"(?!whichlayer )[a-z]+ ")


def add_error_pages(app: FastAPI) -> None:
    for kind in HTTPException, RequestValidationError, InputError, StoreError, Exception:
        app.add_exception_handler(kind, _error_page)


def _error_page(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            status, message = 404, "There is no page at this address."
        case HTTPException():
            status, message = error.status_code, str(error.detail)
        case RequestValidationError():
            faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
            status, message = 400, " ".join(["The request is not valid.", *faults])
        case InputError():
            status, message = 400, str(error)
        case StoreError():
            status, message = 503, str(error)
        case _:
            status, message = (
                500,
                "This is a fault in whichlayer. The server's log says more.",
            )
    title = _TITLES.get(status, "That did not work")
    # Messages are worded to follow the terminal's prefix. A leading path keeps its case.
    if _PLAIN_WORD.match(message):
        message = message[0].upper() + message[1:]
    pieces = _COMMAND.split(message[:_LONGEST_MESSAGE])
    back = _BACK_LINKS.get(request.url.path.rpartition("/")[0], ("/", "the runs"))
    reply = page(request, "error.html", status, title=title, pieces=pieces, back=back)
    if isinstance(error, HTTPException):
        reply.headers.update(error.headers or {})
    return reply
