"""What a route returns: a page, or a redirect."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, PackageLoader

from whichlayer_app._reports.html import rendered, templates

_TEMPLATES = templates.overlay(
    loader=ChoiceLoader(
        [PackageLoader("whichlayer_app._web.pages"), PackageLoader("whichlayer_app._reports.html")]
    )
)


def page(request: Request, template: str, /, status_code: int = 200, **values: Any) -> HTMLResponse:
    """`section` names the tab that is marked in the navigation."""
    logged_in = request.scope.get("logged_in", False)
    return HTMLResponse(
        rendered(_TEMPLATES.get_template(template), logged_in=logged_in, **values), status_code
    )


def redirect(to: str) -> RedirectResponse:
    """The answer to a form, so that reloading does not post it again."""
    return RedirectResponse(to, 303)
