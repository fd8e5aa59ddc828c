"""Taking OTLP requests in, from HTTP or gRPC."""

import asyncio
import time
from collections.abc import AsyncIterable, Mapping
from typing import Self

from google.protobuf.message import Message
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from whichlayer_collector._otlp import SPANS, Signal
from whichlayer_collector._receiver.body import Body
from whichlayer_collector._receiver.feedback import FeedbackBody
from whichlayer_collector._receiver.log import LimitedLog
from whichlayer_collector._receiver.metrics import Metrics
from whichlayer_collector._receiver.replies import (
    WHY_REJECTED,
    Refusal,
    acknowledgement,
    refusal_reply,
    success_reply,
)
from whichlayer_collector._receiver.summariser import Summariser
from whichlayer_collector._receiver.turn import TrimmingLock
from whichlayer_collector._receiver.writer import Writer
from whichlayer_collector._store import Store

_MOST_REQUESTS = 1024
_SECONDS_FOR_A_BODY = 60
_SECONDS_TO_CLOSE = 2


class Receiver:
    """Holds at most twice `max_request_bytes` of waiting requests, and answers 503 beyond that.

    Its threads run from its making until its `with` block ends. Use it from one event loop.
    """

    def __init__(self, store: Store, max_request_bytes: int) -> None:
        self.max_request_bytes = max_request_bytes
        self._held_bytes = self._held_requests = 0
        self._warnings = LimitedLog()
        self._metrics = Metrics()
        self._metrics.held_bytes.set_function(lambda: self._held_bytes)
        turn = TrimmingLock()
        self._writer = Writer(store, self._metrics, turn)
        self._summariser = Summariser(store, self._writer.busy_seconds, turn)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._summariser.close(_SECONDS_TO_CLOSE)
        self._writer.close(_SECONDS_TO_CLOSE)

    async def export(self, signal: Signal, request: Request, kind: type[Body] = Body) -> Response:
        """Answer a POST."""
        try:
            message = await self.receive(signal, request.headers, request.stream(), kind)
        except Refusal as refusal:
            return refusal_reply(refusal, request.headers)
        return success_reply(message, request.headers)

    async def feedback(self, request: Request) -> Response:
        """Answer a POST of users' thumbs."""
        return await self.export(SPANS, request, FeedbackBody)

    async def receive(
        self,
        signal: Signal,
        headers: Mapping[str, str],
        chunks: AsyncIterable[bytes],
        kind: type[Body] = Body,
    ) -> Message:
        """OTLP's response, once the request's records are on disk. Otherwise raises a Refusal."""
        began = time.monotonic()
        try:
            body = kind.announced(signal, headers, self.max_request_bytes)
            rejected = await self._store(chunks, body)
        except Refusal as refusal:
            self._warnings.warn(refusal.status, f"answered {refusal.status}: {refusal}")
            self._count(refusal.status, began)
            raise
        if rejected:
            # Few exporters read a partial success, so this may be the only sign of it.
            what = f"{rejected} of a request's {signal.records}"
            self._warnings.warn(signal, f"rejected {what}: {WHY_REJECTED[signal]}")
        self._count(200, began)
        return acknowledgement(signal, rejected)

    def metrics(self) -> Response:
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    def _count(self, status: int, began: float) -> None:
        self._metrics.requests.labels(status).inc()
        self._metrics.seconds.observe(time.monotonic() - began)

    async def _store(self, chunks: AsyncIterable[bytes], body: Body) -> int:
        self._held_requests += 1
        try:
            await self._read(chunks, body)
            return await self._writer.write(body)
        finally:
            self._held_requests -= 1
            self._held_bytes -= len(body.data)
            # A refusal's traceback may keep the body alive until the next garbage collection.
            body.data = bytearray()

    async def _read(self, chunks: AsyncIterable[bytes], body: Body) -> None:
        try:
            async with asyncio.timeout(_SECONDS_FOR_A_BODY):
                async for chunk in chunks:
                    body.check_size(len(body.data) + len(chunk))
                    full = self._held_bytes + len(chunk) > 2 * self.max_request_bytes
                    if full or self._held_requests > _MOST_REQUESTS:
                        raise Refusal(503, "too much is waiting for the store. Try again.")
                    body.data += chunk
                    self._held_bytes += len(chunk)
        except TimeoutError:
            raise Refusal(503, f"the body took over {_SECONDS_FOR_A_BODY} s to arrive") from None
        except ClientDisconnect:
            raise Refusal(400, "the sender left before the body was complete") from None
