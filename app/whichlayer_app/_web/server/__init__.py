"""The servers of `whichlayer serve`: HTTP, and gRPC beside it."""

from whichlayer_app._web.server.app import build_app
from whichlayer_app._web.server.serving import serve_forever
from whichlayer_app._web.server.sessions import read_token
from whichlayer_app._web.server.sockets import ServerError, listen, url_of

__all__ = ["ServerError", "build_app", "listen", "read_token", "serve_forever", "url_of"]
