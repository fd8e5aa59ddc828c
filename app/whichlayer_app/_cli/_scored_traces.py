"""Which traces `score --traces` scores."""

import gzip
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

STORE = "store"


def chosen_traces(store: "Store", source: str, since: str | None) -> list[str]:
    """The ids of the store's traces, or of a file's, which are imported on the way."""
    from whichlayer_collector._otlp import parse_json, parse_request, split_by_trace

    if source == STORE:
        store.summaries.refresh()
        return [summary.trace_id for summary in store.summaries.all()]
    data = Path(source).read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    requests = parse_json(data) if data[:1] in b"[{" else [parse_request(data)]
    store.add_requests(requests)
    return list(split_by_trace(requests).fragments)
