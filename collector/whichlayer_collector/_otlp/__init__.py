"""OTLP traces and logs in protobuf and JSON, from a request or a file, and other tools' exports."""

from whichlayer_collector._otlp.abridging import abridged
from whichlayer_collector._otlp.counting import Count, count_json, count_protobuf
from whichlayer_collector._otlp.decode import decode_spans
from whichlayer_collector._otlp.feedback import Feedback, encode_feedback, feedback_from_json
from whichlayer_collector._otlp.file_items import READ_FORMS
from whichlayer_collector._otlp.file_reading import read_trace_file
from whichlayer_collector._otlp.file_writing import WRITERS
from whichlayer_collector._otlp.fragments import (
    Fragment,
    Split,
    split_request,
    split_with_logs,
)
from whichlayer_collector._otlp.json_form import json_documents, json_items, request_from_json
from whichlayer_collector._otlp.masking import masked_request
from whichlayer_collector._otlp.parse import OtlpError, parse_outline, parse_request
from whichlayer_collector._otlp.signals import LOGS, SIGNALS, SPANS, Signal, embed_logs

__all__ = [
    "LOGS",
    "READ_FORMS",
    "SIGNALS",
    "SPANS",
    "WRITERS",
    "Count",
    "Feedback",
    "Fragment",
    "OtlpError",
    "Signal",
    "Split",
    "abridged",
    "count_json",
    "count_protobuf",
    "decode_spans",
    "embed_logs",
    "encode_feedback",
    "feedback_from_json",
    "json_documents",
    "json_items",
    "masked_request",
    "parse_outline",
    "parse_request",
    "read_trace_file",
    "request_from_json",
    "split_request",
    "split_with_logs",
]
