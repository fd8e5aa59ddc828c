"""The HTTP server of `whichlayer serve`."""

from whichlayer_app._web.server.app import build_app
from whichlayer_app._web.server.serving import (
    ServerError,
    listen,
    read_token,
    serve_forever,
    url_of,
)

__all__ = ["ServerError", "build_app", "listen", "read_token", "serve_forever", "url_of"]
