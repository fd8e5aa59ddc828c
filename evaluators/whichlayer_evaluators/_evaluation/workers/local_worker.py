"""Getting a job to another process on this machine, and what runs there."""

import gc
import os
import pickle
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whichlayer_evaluators._evaluation.user_modules import user_modules
from whichlayer_evaluators._evaluation.workers.jobs import OBJECTS_BETWEEN_COLLECTIONS, Job

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_SECONDS_BETWEEN_LOOKS = 0.5

_work: Callable[[Any], Any] | None = None


def packed(job: Job[Any, Any]) -> bytes:
    """The user's code is copied as it is in memory, where it may differ from its files."""
    import cloudpickle  # type: ignore[import-untyped]

    copied = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in user_modules() if module.__name__ not in copied]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(job))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def url_of(store: "Store") -> str | None:
    """How another process on this machine opens the store. None for one that is in memory."""
    url = store._database._engine.url
    is_file = Path(url.database or "").is_absolute()
    return store.server_url or (url.render_as_string() if is_file else None)


def do_share(parent: int, store_url: str, job: bytes | None, share: object) -> list[object]:
    """A list of the result. With no `job` it is that of the last share; if none, it is empty."""
    global _work
    store = _set_up(parent, store_url)
    if job is not None:
        _work = None  # If this job cannot be loaded, the last must not do its shares.
        _work = pickle.loads(job)(store)
    return [] if _work is None else [_work(share)]


@cache
def _set_up(parent: int, store_url: str) -> "Store":
    from whichlayer_collector._store import Store

    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    return Store.open(store_url)


def _end_with(parent: int) -> None:
    """A command that is killed cannot end its workers, which would wait for work for ever."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)
