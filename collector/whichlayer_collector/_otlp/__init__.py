"""OTLP in protobuf and JSON, from a request or a file."""

from whichlayer_collector._otlp.abridging import abridged
from whichlayer_collector._otlp.counting import Count, count_json, count_protobuf
from whichlayer_collector._otlp.decode import decode_spans
from whichlayer_collector._otlp.file_reading import read_trace_file
from whichlayer_collector._otlp.file_writing import WRITERS
from whichlayer_collector._otlp.fragments import Fragment, Split, split_by_trace
from whichlayer_collector._otlp.json_form import json_documents, requests_in
from whichlayer_collector._otlp.masking import masked_fragment, masked_request
from whichlayer_collector._otlp.parse import OtlpError, parse_request

__all__ = [
    "WRITERS",
    "Count",
    "Fragment",
    "OtlpError",
    "Split",
    "abridged",
    "count_json",
    "count_protobuf",
    "decode_spans",
    "json_documents",
    "masked_fragment",
    "masked_request",
    "parse_request",
    "read_trace_file",
    "requests_in",
    "split_by_trace",
]
