"""What a route takes from its request."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData

from whichlayer_app._web.launcher import ChoicesCache
from whichlayer_collector._store import Store

# A golden set's page posts a field for each case that is picked.
_MOST_FIELDS = 100_000


def store_of(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def choices_cache_of(request: Request) -> ChoicesCache:
    cache: ChoicesCache = request.app.state.choices_cache
    return cache


async def _form(request: Request) -> FormData:
    return await request.form(max_files=0, max_fields=_MOST_FIELDS)


Posted = Annotated[FormData, Depends(_form)]
"""The fields of a form, for a route that is a plain function and so runs off the event loop."""
