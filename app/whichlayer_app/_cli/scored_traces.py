"""Which traces `score --traces` scores."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from whichlayer_app._cli.filters import read_search

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

STORE = "store"
_REQUESTS_A_TRANSACTION = 50


def chosen_traces(
    store: "Store", source: str, since: str | None, until: str | None, tags: list[str] | None
) -> Iterable[str]:
    """The ids of the store's matching traces, or of a file's, which are imported on the way."""
    from whichlayer_evaluators import InputError

    if source == STORE:
        if not (since or until or tags):
            # Only a filter needs the summaries, which take as long to make as a pass over all.
            return store.trace_ids()
        search = read_search(since, until, None, tags, None, None, None)
        store.summaries.refresh()
        return (summary.trace_id for summary in store.summaries.all(search))
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb") as file:
            return _imported(store, file, source)
    except OSError as error:
        raise InputError(
            f"cannot read {source}: {error.strerror}. Give an OTLP file, or --traces {STORE}."
        ) from error


def _imported(store: "Store", file: BinaryIO, name: str) -> Iterable[str]:
    from whichlayer_collector._otlp import read_trace_file, split_by_trace
    from whichlayer_evaluators import InputError

    # What is unreadable may be the trace that would have failed.
    remedy = f"To score any sound part, `whichlayer import` the file and give --traces {STORE}."
    ids: dict[str, None] = {}
    parts = iter(read_trace_file(file))
    while batch := list(islice(parts, _REQUESTS_A_TRANSACTION)):
        requests = []
        for part in batch:
            if isinstance(part, Exception):
                raise InputError(f"{name}: {part}. {remedy}")
            requests.append(part)
        if store.add_requests(requests).rejected:
            raise InputError(f"{name}: some spans have no valid trace id or span id. {remedy}")
        ids |= dict.fromkeys(split_by_trace(requests).fragments)
    return ids
