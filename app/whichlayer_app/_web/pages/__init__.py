"""The pages of `whichlayer serve`."""

from whichlayer_app._web.pages.mounting import add_pages
from whichlayer_app._web.pages.request import Posted
from whichlayer_app._web.pages.responses import page, redirect

__all__ = ["Posted", "add_pages", "page", "redirect"]
