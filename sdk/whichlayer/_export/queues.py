"""The process's queues, one for each destination, through flush, exit and fork."""

import atexit
import os
import time
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from threading import Thread

from opentelemetry.trace import get_tracer_provider

from whichlayer._export.batches import EXIT_NETWORK_SECONDS, Batches
from whichlayer._export.endpoint import OtlpEndpoint, positive_number
from whichlayer._export.files import SpanFiles, home
from whichlayer._export.termination import leave_sigterm, save_on_sigterm
from whichlayer._tracing import state

OUTBOX_MB = 512

queues: dict[tuple[Path, OtlpEndpoint | None], Batches] = {}


def queue_for(endpoint: OtlpEndpoint | None) -> Batches:
    _prepare()
    folder = home()
    if (folder, endpoint) not in queues:
        queues[folder, endpoint] = (
            Batches(partial(SpanFiles, folder)) if endpoint is None else _sending(folder, endpoint)
        )
    if not save_on_sigterm(_save_queues):
        queues[folder, endpoint].keep_nothing_in_memory()
    return queues[folder, endpoint]


def flush_queues(deadline: float) -> bool:
    delivered = [batches.flush(deadline) for batches in list(queues.values())]
    return all(delivered)


def close_queues() -> None:
    began = time.monotonic()
    for batches in list(queues.values()):
        batches.close(began)


def _save_queues() -> None:
    for batches in list(queues.values()):
        batches.save()
    force_flush = getattr(get_tracer_provider(), "force_flush", None)
    if force_flush and state.setup and state.setup.is_sent_by_application():
        # In a thread, since it ignores its timeout, and may need a lock that this thread holds.
        flushing = Thread(target=force_flush, name="whichlayer-flush", daemon=True)
        flushing.start()
        flushing.join(EXIT_NETWORK_SECONDS)


def _sending(folder: Path, endpoint: OtlpEndpoint) -> Batches:
    from whichlayer._export.accounts import Account
    from whichlayer._export.outbox import Outbox
    from whichlayer._export.sender import Sender

    # A connection loads this, and a child forked during an import could never finish it.
    import_module("encodings.idna")
    limit = int(positive_number("WHICHLAYER_OUTBOX_MB", OUTBOX_MB) * 2**20)
    account = Account(folder, endpoint)
    account.take_over()
    batches = Batches(lambda losses: Sender(endpoint, Outbox(account, limit), losses))
    assert isinstance(batches.destination, Sender)
    # At once, since an earlier process may have left files.
    batches.destination.start()
    return batches


@cache
def _prepare() -> None:
    atexit.register(close_queues)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_restart_in_child)


def _restart_in_child() -> None:
    leave_sigterm()
    for batches in queues.values():
        batches.restart()
