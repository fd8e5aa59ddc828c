"""The process's queues, one for each destination, through flush, exit and fork."""

import atexit
import os
import time
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from whichlayer._export._batches import Batches
from whichlayer._export._endpoint import Endpoint, positive_number
from whichlayer._export._files import SpanFiles, home

OUTBOX_MB = 512

queues: dict[tuple[Path, Endpoint | None], Batches] = {}


def queue_for(endpoint: Endpoint | None) -> Batches:
    _prepare()
    folder = home()
    if (folder, endpoint) not in queues:
        queues[folder, endpoint] = (
            Batches(partial(SpanFiles, folder)) if endpoint is None else _sending(folder, endpoint)
        )
    return queues[folder, endpoint]


def flush_queues(deadline: float) -> bool:
    delivered = [batches.flush(deadline) for batches in list(queues.values())]
    return all(delivered)


def close_queues() -> None:
    began = time.monotonic()
    for batches in list(queues.values()):
        batches.close(began)


def _sending(folder: Path, endpoint: Endpoint) -> Batches:
    from whichlayer._export._courier import Courier
    from whichlayer._export._outbox import Outbox

    # httpx loads these on its first request; see `_prepare`.
    import_module("httpcore"), import_module("encodings.idna")
    limit = int(positive_number("WHICHLAYER_OUTBOX_MB", OUTBOX_MB) * 2**20)
    batches = Batches(lambda losses: Courier(endpoint, Outbox(folder, endpoint.url, limit), losses))
    assert isinstance(batches.destination, Courier)
    # At once, since an earlier process may have left files.
    batches.destination.start()
    return batches


@cache
def _prepare() -> None:
    # Not left to our threads: a child forked in the middle of an import could never finish it.
    import_module("opentelemetry.exporter.otlp.proto.common.trace_encoder")
    atexit.register(close_queues)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_restart_in_child)


def _restart_in_child() -> None:
    for batches in queues.values():
        batches.restart()
