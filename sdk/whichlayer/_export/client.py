"""One OTLP/HTTP request, and what its reply means."""

import gzip
import time
import zlib
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import responses
from string import punctuation
from urllib.error import URLError
from urllib.parse import quote, urlsplit
from urllib.request import OpenerDirector, Request

import orjson

from whichlayer._export.encoded import EncodedSpans
from whichlayer._export.encoding import halves
from whichlayer._export.endpoint import OtlpEndpoint
from whichlayer._export.transport import opener_for
from whichlayer._export.wire import read_fields, read_messages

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


class CredentialsRefusedError(UndeliveredError):
    """The collector does not take the key."""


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
        url = urlsplit(endpoint.url)
        path, query = (quote(part, safe=punctuation) for part in (url.path, url.query))
        self._url = url._replace(path=path, query=query).geturl()
        self._opener: OpenerDirector | None = None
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

    def _post(self, content: bytes) -> tuple[int, Message, bytes]:
        if self._endpoint.compression == "gzip":
            content = gzip.compress(content, 1)
        elif self._endpoint.compression == "deflate":
            content = zlib.compress(content, 1)
        try:
            self._opener = self._opener or opener_for(self._endpoint)
            request = Request(self._url, content, self._headers)
            with self._opener.open(request, timeout=self._endpoint.timeout) as reply:
                body = reply.read(_MAX_REPLY_BYTES) if reply.status < 300 else b""
                return reply.status, reply.headers, body
        except Exception as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise UndeliveredError(f"{type(cause).__name__}: {cause}") from None


def _refusals(batch: EncodedSpans, status: int, headers: Message, body: bytes) -> Refusals:
    kind = headers.get("content-type", "")
    answered = f"it answered {status} {responses.get(status, '')}".strip()
    if status in _BUSY:
        raise UndeliveredError(answered, _seconds(headers.get("retry-after", "")))
    if status in (401, 403):
        raise CredentialsRefusedError(f"{answered}; check WHICHLAYER_TOKEN")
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
    with suppress(ValueError, LookupError, TypeError):
        if "json" in kind:
            fields = orjson.loads(body)["partialSuccess"]
            return int(fields["rejectedSpans"]), str(fields.get("errorMessage", ""))
        for partial in read_messages(body, 1):
            rejected, messages = dict(read_fields(partial)).get(1), read_messages(partial, 2)
            if isinstance(rejected, int) and rejected < 2**63:
                return rejected, b"".join(messages).decode(errors="replace")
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
