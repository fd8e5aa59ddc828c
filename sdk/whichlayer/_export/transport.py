"""One HTTP request, with the standard library alone."""

import os
import ssl
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from urllib.request import AbstractHTTPHandler, OpenerDirector, ProxyHandler, Request

from whichlayer._export.endpoint import OtlpEndpoint


def opener_for(endpoint: OtlpEndpoint) -> OpenerDirector:
    """It follows no redirect, which could take the headers elsewhere, and raises for no status."""
    url = urlsplit(endpoint.url)
    opener = OpenerDirector()
    if url.hostname not in ("localhost", "127.0.0.1", "::1"):
        opener.add_handler(ProxyHandler())
    # Loading the authorities takes longer than sending a batch.
    opener.add_handler(_Handler(_tls(endpoint) if url.scheme == "https" else None))
    return opener


def _tls(endpoint: OtlpEndpoint) -> ssl.SSLContext:
    tls = ssl.create_default_context(cafile=endpoint.certificate)
    if not (endpoint.certificate or os.environ.keys() & {"SSL_CERT_FILE", "SSL_CERT_DIR"}):
        # Some builds of Python for macOS know no authorities but those of this package.
        with suppress(ImportError):
            tls.load_verify_locations(import_module("certifi").where())
    if endpoint.client_certificate:
        tls.load_cert_chain(endpoint.client_certificate, endpoint.client_key)
    return tls


class _Connection(HTTPConnection):
    def request(self, *args: Any, **kwargs: Any) -> None:
        """A server may answer 401 or 413 and hang up before it has read the body."""
        self.connect()
        with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
            super().request(*args, **kwargs)


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Handler(AbstractHTTPHandler):
    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__()
        self._tls = tls

    def http_open(self, request: Request) -> HTTPResponse:
        return self.do_open(_Connection, request)

    def https_open(self, request: Request) -> HTTPResponse:
        return self.do_open(partial(_TlsConnection, context=self._tls), request)

    http_request = https_request = AbstractHTTPHandler.do_request_
