"""OTLP over gRPC, on the event loop of the HTTP server and through the same receiver.

This module needs the extra `grpc`.
"""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc

from whichlayer_app._web.server.sessions import NEEDS_TOKEN, Sessions, bearer_token
from whichlayer_app._web.server.sockets import SECONDS_TO_FINISH, ServerError, address_of
from whichlayer_collector._otlp import SIGNALS, Signal
from whichlayer_collector._receiver import PROTOBUF, Receiver, Refusal

# gRPC hands a request over only when it is whole, so each being read may be of the largest size.
_READ_AT_ONCE = 4
_SECONDS_TO_START_READING = 5
_CODES = {code.value[0]: code for code in grpc.StatusCode}

_Context = grpc.aio.ServicerContext[bytes, bytes]


@asynccontextmanager
async def grpc_server(
    listener: socket.socket, receiver: Receiver, sessions: Sessions | None
) -> AsyncIterator[None]:
    """Serve at the listener's address. At the end, the calls in hand are answered."""
    server = grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", receiver.max_request_bytes),
            # Otherwise a second server could share the port unnoticed, and get half the spans.
            ("grpc.so_reuseport", 0),
        ]
    )
    service = _Service(receiver, sessions)
    server.add_generic_rpc_handlers([service.handler(signal) for signal in SIGNALS])
    address = address_of(listener)
    # gRPC cannot take a socket over. This one has only checked the address.
    listener.close()
    try:
        server.add_insecure_port(address)
    except RuntimeError as error:
        raise ServerError(f"cannot listen on {address}. Choose another --grpc-port.") from error
    await server.start()
    try:
        yield
    finally:
        await server.stop(SECONDS_TO_FINISH)


class _Service:
    def __init__(self, receiver: Receiver, sessions: Sessions | None) -> None:
        self._receiver = receiver
        self._sessions = sessions
        self._reading = asyncio.Semaphore(_READ_AT_ONCE)

    def handler(self, signal: Signal) -> grpc.GenericRpcHandler:
        [service] = signal.request.DESCRIPTOR.file.services_by_name.values()
        # One request is a stream of one on the wire. A stream is not read until we ask, which is
        # after the token has been checked.
        export: Any = grpc.stream_unary_rpc_method_handler(partial(self._export, signal))
        return grpc.method_handlers_generic_handler(service.full_name, {"Export": export})

    async def _export(self, signal: Signal, _requests: object, context: _Context) -> bytes:
        try:
            await self._check_token(context)
            headers = {"content-type": PROTOBUF}
            reply = await self._receiver.receive(signal, headers, self._request(context))
        except Refusal as refusal:
            try:
                await context.abort(_CODES[refusal.code], str(refusal))
            except grpc.aio.InternalError:
                # The call is over: the sender left, or gRPC itself refused a request for its size.
                raise asyncio.CancelledError from None
        return reply.SerializeToString()

    async def _check_token(self, context: _Context) -> None:
        """No web page can make a gRPC call, so the checks of Host and Origin have no part here."""
        if self._sessions is None:
            return
        metadata: Any = context.invocation_metadata() or ()
        given = bearer_token(dict(metadata).get("authorization", ""))
        if self._sessions.is_token(given):
            return
        if given:
            sender = unquote(context.peer()).partition(":")[2].rpartition(":")[0]
            await self._sessions.wrong_tokens.hold_back(sender)
        raise Refusal(401, NEEDS_TOKEN)

    async def _request(self, context: _Context) -> AsyncIterator[bytes]:
        try:
            await asyncio.wait_for(self._reading.acquire(), _SECONDS_TO_START_READING)
        except TimeoutError:
            raise Refusal(503, "too many requests are arriving at once. Try again.") from None
        try:
            request = await context.read()
        finally:
            self._reading.release()
        if not isinstance(request, bytes):
            raise Refusal(
                413,
                "a gRPC request was cut short, or is too large. Send smaller batches, or raise the "
                "collector's --max-request-mib.",
            )
        yield request
