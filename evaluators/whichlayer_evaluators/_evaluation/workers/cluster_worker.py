"""What runs on a worker of a Dask cluster."""

import hashlib
import inspect
import pickle
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whichlayer_evaluators._evaluation.workers.jobs import Job
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._settings import load

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_JOBS_KEPT = 8
_preparing = threading.Lock()


@dataclass(frozen=True)
class Order:
    """A job, and what a worker needs to do it as the command would."""

    job: Job[Any, Any]
    store_url: str
    root: Path
    checks: Mapping[str, str]
    """The user's checks, each with the fingerprint of its code."""


def do_share(wanted: str, order: bytes, share: bytes) -> bytes | str:
    """The pickled result, or why there is none.

    Workers may join at any time, so nothing is unpickled until the version is known to match.
    """
    from whichlayer_collector._store import StoreError

    try:
        if (found := own_version()) != wanted:
            raise InputError(f"it has whichlayer {found}, and this command has {wanted}.")
        with _preparing:
            work = _prepared(order)
        return pickle.dumps(work(pickle.loads(share)))
    except (InputError, StoreError) as error:
        return f"a worker on {socket.gethostname()}: {error}"


@cache
def own_version() -> str:
    return version("whichlayer")


def fingerprints(checks: Iterable[str], root: Path) -> dict[str, str]:
    return {reference: _as_imported(_module_of(load(reference, root))) for reference in checks}


def _module_of(check: object) -> str:
    return str(getattr(inspect.getmodule(check), "__name__", type(check).__module__))


@cache
def _as_imported(module: str) -> str:
    """Kept, as the module is: an edit to its file does not reach a process that has loaded it."""
    try:
        code = Path(sys.modules[module].__file__ or "").read_bytes()
    except (AttributeError, KeyError, OSError):
        return ""
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()


@lru_cache(_JOBS_KEPT)
def _prepared(pickled: bytes) -> Callable[[Any], Any]:
    order: Order = pickle.loads(pickled)
    for reference, found in fingerprints(order.checks, order.root).items():
        if found != order.checks[reference]:
            raise InputError(
                f"it has loaded other code for the check {reference}."
                " Give the workers the same file, and restart them."
            )
    return order.job(_store(order.store_url))


@cache
def _store(url: str) -> "Store":
    from whichlayer_collector._store import Store

    return Store.open(url)
