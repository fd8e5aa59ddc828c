"""One JSON value of a file, as OTLP: it is OTLP, another tool's export, or a wrapper of either."""

import re
from collections.abc import Iterator
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from whichlayer_collector._otlp.encode import encode_spans
from whichlayer_collector._otlp.formats import FORMATS
from whichlayer_collector._otlp.json_form import request_from_json
from whichlayer_collector._otlp.parse import OtlpError, parse_request
from whichlayer_collector._otlp.signals import LOGS, SPANS, embed_logs

READ_FORMS = ", ".join(["OTLP", *list(FORMATS)[:-1]]) + f" and {list(FORMATS)[-1]}"

_SPANS_KEYS = {"resourceSpans", "resource_spans", "batches"}
_LOGS_KEYS = {"resourceLogs", "resource_logs"}
_OTLP_SPAN_KEYS = {"startTimeUnixNano", "start_time_unix_nano"}
# What servers' APIs and command-line tools put their lists under.
_WRAPPERS = ("data", "result", "traces", "trace", "spans", "observations")
_DEEPEST_WRAPPER = 8
_ID_KEY = re.compile(r"(span|trace)_?id", re.IGNORECASE)


def requests_in_item(item: Any, depth: int = 0) -> Iterator[ExportTraceServiceRequest | OtlpError]:
    """An error takes the place of each bad part. Other data, such as metrics, is skipped."""
    try:
        if isinstance(item, list) and depth < _DEEPEST_WRAPPER:
            for each in item:
                yield from requests_in_item(each, depth + 1)
        elif not isinstance(item, dict):
            raise OtlpError(f"it holds JSON that is no request or span. We read {READ_FORMS}")
        elif item.keys() & (_SPANS_KEYS | _LOGS_KEYS):
            yield from _otlp(item)
        elif item.keys() & _OTLP_SPAN_KEYS and isinstance(item.get("attributes") or [], list):
            yield request_from_json({"resourceSpans": [{"scopeSpans": [{"spans": [item]}]}]}, SPANS)
        elif (request := _foreign(item)) is not None:
            yield request
        elif wrapped := [item[key] for key in _WRAPPERS if isinstance(item.get(key), list | dict)]:
            yield from requests_in_item(wrapped, depth + 1)
        elif _has_an_id(item):
            raise OtlpError(f"it has spans in a form that we do not know. We read {READ_FORMS}")
    except OtlpError as error:
        yield error


def _has_an_id(item: dict[str, Any]) -> bool:
    inner = (key for value in item.values() if isinstance(value, dict) for key in value)
    return any(map(_ID_KEY.search, [*item, *inner]))


def _otlp(item: dict[str, Any]) -> Iterator[ExportTraceServiceRequest]:
    if item.keys() & _SPANS_KEYS:
        yield request_from_json(item, SPANS)
    if item.keys() & _LOGS_KEYS:
        yield parse_request(embed_logs(request_from_json(item, LOGS).SerializeToString()))


def _foreign(item: dict[str, Any]) -> ExportTraceServiceRequest | None:
    for name, read in FORMATS.items():
        try:
            if (spans := read(item)) is not None:
                return encode_spans(spans)
        except OtlpError:
            raise
        except KeyError as error:
            raise OtlpError(f"it looks like one of {name}, but lacks {str(error)[:100]}") from None
        # The readers trust the types of a format's fields, so any of these means a wrong one.
        except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise OtlpError(
                f"it looks like one of {name}, but has a wrong value: {str(error)[:200]}"
            ) from None
    return None
