"""Replies as OTLP prescribes them, in the encoding of the request."""

from collections.abc import Mapping

import orjson
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2
from starlette.responses import Response

from whichlayer_collector._otlp import LOGS, SPANS, Signal

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
WHY_REJECTED = {
    SPANS: "a trace id must be 16 bytes and a span id 8, and neither all zeros",
    LOGS: "a log record is kept only if it has the trace id and the span id of a span",
}

_LONGEST_MESSAGE = 1000
_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    405: code_pb2.UNIMPLEMENTED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    500: code_pb2.INTERNAL,
    503: code_pb2.UNAVAILABLE,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    # Exporters give up when told to wait for longer than they have left.
    503: {"Retry-After": "1"},
}


class Refusal(Exception):
    """A request that is not acknowledged. Of our statuses, exporters retry only 503."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message[:_LONGEST_MESSAGE].encode(errors="replace").decode())
        self.status = status
        self.code: int = _CODES.get(status, code_pb2.INVALID_ARGUMENT)
        """The same status in gRPC's terms."""


def media_type(headers: Mapping[str, str]) -> str:
    named = headers.get("content-type", "").partition(";")[0].strip().lower()
    return PROTOBUF if named == "application/protobuf" else named


def acknowledgement(signal: Signal, rejected: int) -> Message:
    count = "rejected_spans" if signal is SPANS else "rejected_log_records"
    partial = {count: rejected, "error_message": WHY_REJECTED[signal]} if rejected else None
    message: Message = signal.response(partial_success=partial)
    return message


def success_reply(message: Message, headers: Mapping[str, str]) -> Response:
    return _reply(200, message, media_type(headers))


def refusal_reply(refusal: Refusal, headers: Mapping[str, str]) -> Response:
    """`headers` are the request's. One that was not protobuf gets JSON, which people can read."""
    status = status_pb2.Status(code=refusal.code, message=str(refusal))
    return _reply(refusal.status, status, media_type(headers))


def _reply(status: int, message: Message, media: str) -> Response:
    if media == PROTOBUF:
        return Response(message.SerializeToString(), status, _HEADERS.get(status), PROTOBUF)
    return Response(orjson.dumps(MessageToDict(message)), status, _HEADERS.get(status), JSON)
