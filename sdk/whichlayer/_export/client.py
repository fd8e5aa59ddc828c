"""One OTLP/HTTP request, and what its reply means."""

import gzip
import ssl
import time
import zlib
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from urllib.request import getproxies, proxy_bypass

import httpx
import orjson
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from whichlayer._export.encoded import EncodedSpans
from whichlayer._export.encoding import halves
from whichlayer._export.endpoint import OtlpEndpoint

MAX_REQUEST_BYTES = 4 * 2**20
_MAX_REPLY_BYTES = 4 * 2**20
_MAX_RETRY_AFTER_SECONDS = 300.0
_BUSY = (429, 502, 503, 504)
# These say that the address or the key is wrong, not the spans, so the spans are kept.
_MISDIRECTED = (401, 403, 404, 405, 407, 408, 415)

Refusals = list[tuple[int, str]]
"""Numbers of spans that the collector will never take, each with the reason."""


class UndeliveredError(Exception):
    """Worth sending again. `retry_after` is set where the collector asked for a pause."""

    def __init__(self, why: str, retry_after: float | None = None) -> None:
        super().__init__(why)
        self.retry_after = retry_after


class OtlpClient:
    def __init__(self, endpoint: OtlpEndpoint) -> None:
        self._endpoint = endpoint
        self._headers = {
            "user-agent": "whichlayer",
            **dict(endpoint.headers),
            "content-type": "application/x-protobuf",
        }
        if endpoint.compression != "none":
            self._headers["content-encoding"] = endpoint.compression
        self._timeout = httpx.Timeout(endpoint.timeout).as_dict()
        self._transport: httpx.HTTPTransport | None = None
        self.max_bytes = MAX_REQUEST_BYTES

    def send(self, batch: EncodedSpans) -> Refusals:
        """Deliver a batch, in pieces if the collector finds it too large."""
        if len(batch.request) <= self.max_bytes or batch.spans == 1:
            status, headers, body = self._post(batch.request)
            if status != 413:
                return _refusals(batch, status, headers, body)
            if batch.spans == 1:
                return [(1, f"{len(batch.request):,} bytes are too large for the collector")]
            self.max_bytes = len(batch.request) * 3 // 4
        return [refusal for half in halves(batch) for refusal in self.send(half)]

    def close(self) -> None:
        if self._transport is not None:
            self._transport.close()
            self._transport = None

    def _post(self, content: bytes) -> tuple[int, httpx.Headers, bytes]:
        if self._endpoint.compression == "gzip":
            content = gzip.compress(content, 1)
        elif self._endpoint.compression == "deflate":
            content = zlib.compress(content, 1)
        try:
            request = httpx.Request(
                "POST",
                self._endpoint.url,
                headers=self._headers,
                content=content,
                extensions={"timeout": self._timeout},
            )
            # A transport, since an httpx.Client logs each request in the application's log.
            self._transport = self._transport or _transport(self._endpoint)
            with closing(self._transport.handle_request(request)) as reply:
                body = b""
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        break
            return reply.status_code, reply.headers, body
        except Exception as error:
            self.close()
            raise UndeliveredError(f"{type(error).__name__}: {error}") from None


def _transport(endpoint: OtlpEndpoint) -> httpx.HTTPTransport:
    url = httpx.URL(endpoint.url)
    if url.scheme == "http":
        # Loading the authorities takes longer than sending a batch.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    elif endpoint.certificate:
        tls = ssl.create_default_context(cafile=endpoint.certificate)
    else:
        tls = httpx.create_ssl_context()
    if endpoint.client_certificate:
        tls.load_cert_chain(endpoint.client_certificate, endpoint.client_key)
    direct = url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.host)
    return httpx.HTTPTransport(verify=tls, proxy=None if direct else getproxies().get(url.scheme))


def _refusals(batch: EncodedSpans, status: int, headers: httpx.Headers, body: bytes) -> Refusals:
    kind = headers.get("content-type", "")
    answered = f"it answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
    if status in _BUSY:
        raise UndeliveredError(answered, _seconds(headers.get("retry-after", "")))
    if status in (401, 403):
        raise UndeliveredError(f"{answered}; check WHICHLAYER_TOKEN")
    if status in _MISDIRECTED or 300 <= status < 400:
        raise UndeliveredError(f"{answered}; check the endpoint")
    if status >= 400:
        return [(batch.spans, f"the collector refused them: {answered}")]
    if "html" in kind:
        raise UndeliveredError("it answered with a web page; check the endpoint")
    rejected, message = _partial_success(body, kind)
    if rejected <= 0:
        return []
    return [(min(rejected, batch.spans), f"the collector rejected them: {message[:300]!r}")]


def _partial_success(body: bytes, kind: str) -> tuple[int, str]:
    with suppress(DecodeError, ValueError, LookupError, TypeError):
        if "json" in kind:
            fields = orjson.loads(body)["partialSuccess"]
            return int(fields["rejectedSpans"]), str(fields.get("errorMessage", ""))
        partial = ExportTraceServiceResponse.FromString(body).partial_success
        return partial.rejected_spans, partial.error_message
    return 0, ""


def _seconds(retry_after: str) -> float | None:
    try:
        if retry_after.isdecimal():
            seconds = float(retry_after)
        else:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.1), _MAX_RETRY_AFTER_SECONDS)
