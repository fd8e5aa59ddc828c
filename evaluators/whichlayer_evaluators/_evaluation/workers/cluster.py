"""Handing shares of work to a Dask scheduler, a few at a time."""

import pickle
import secrets
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from whichlayer_evaluators._evaluation.workers.cluster_worker import (
    Order,
    do_share,
    fingerprints,
    own_version,
)
from whichlayer_evaluators._evaluation.workers.jobs import Job, R, S, T, in_shares
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_FIRST_WORKER = 10
_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_COUNTS = 2
# One is being done while the next is on its way.
_SHARES_A_THREAD = 2


class WorkersFailed(InputError):
    """Work that had begun on the cluster cannot go on."""


class WorkersKilled(WorkersFailed):
    """The share whose result was next has ended every worker that tried it."""


class Cluster:
    """A context manager. After losing its scheduler, it connects again at the next `map`."""

    def __init__(self, address: str, store: "Store", settings: Settings) -> None:
        if store.server_url is None:
            raise InputError(
                "--cluster needs a store that the workers can read, and this one is SQLite."
                " Set WHICHLAYER_DB to a PostgreSQL database."
            )
        # A user's check may ask a judge too.
        if (settings.judges or settings.checks) and settings.judging.max_cost is not None:
            raise InputError(
                "workers cannot share one cap on the judges' cost. Leave out --cluster, or else"
                " --max-cost and max_cost under [judging]. `score --dry-run` estimates the cost."
            )
        self._address = _checked(address)
        self._store_url = store.server_url
        self._root = settings.root.resolve()
        self._checks = fingerprints(settings.checks, self._root)
        self._client: Any = None
        self._threads, self._counted_at = 0, 0.0

    def __enter__(self) -> Self:
        self._connect()
        return self

    def __exit__(self, *exception: object) -> None:
        self._disconnect()

    def spread(
        self,
        job: Job[Sequence[T], R],
        items: Iterable[T],
        *,
        count: int,
        largest_share: int,
        here: Callable[[Sequence[T]], R] | None = None,
    ) -> Generator[R, None, None]:
        return self.map(job, in_shares(items, largest_share))

    def call(self, job: Job[S, R], argument: S) -> R:
        (result,) = self.map(job, [argument])
        return result

    def map(self, job: Job[S, R], shares: Iterable[S]) -> Generator[R, None, None]:
        """The result of each share, once and in order. Shares are drawn only as there is room."""
        if self._client is None or self._client.status != "running":
            self._connect()
        pickled = pickle.dumps(Order(job, self._store_url, self._root, self._checks))
        # A task, unlike scattered data, is made again when the worker that held it dies.
        order = self._submit(bytes, pickled)
        flying: deque[Any] = deque()
        try:
            for share in shares:
                flying.append(self._submit(do_share, own_version(), order, pickle.dumps(share)))
                while len(flying) >= _SHARES_A_THREAD * max(1, self._count_threads()):
                    yield self._result(flying.popleft())
            while flying:
                yield self._result(flying.popleft())
        finally:
            for future in (*flying, order):
                future.release()

    def _submit(self, function: object, *arguments: object) -> Any:
        if self._client is None or self._client.status != "running":
            raise self._lost()
        return self._client.submit(function, *arguments, key=f"whichlayer-{secrets.token_hex(16)}")

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        last_worker_at = time.monotonic()
        while True:
            with self._reaching():
                try:
                    result = future.result(_SECONDS_BETWEEN_COUNTS)
                    break
                except TimeoutError:
                    pass
                except KilledWorker:
                    raise WorkersKilled(
                        "one share of the traces killed each worker that tried it."
                        " See the workers' logs, and their --memory-limit."
                    ) from None
                except ImportError as error:
                    raise WorkersFailed(f"a worker cannot load whichlayer: {error}.") from None
            if self._count_threads():
                last_worker_at = time.monotonic()
            elif time.monotonic() - last_worker_at > _SECONDS_WITHOUT_WORKERS:
                raise self._no_workers(_SECONDS_WITHOUT_WORKERS)
        if isinstance(result, str):
            raise WorkersFailed(result)
        return pickle.loads(result)

    def _count_threads(self) -> int:
        if time.monotonic() - self._counted_at >= _SECONDS_BETWEEN_COUNTS:
            if self._client.status != "running":
                raise self._lost()
            with self._reaching():
                self._threads = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        return self._threads

    def _connect(self) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--cluster needs Dask. Install whichlayer with its extra [cluster]."
            ) from None
        self._disconnect()
        try:
            self._client = Client(self._address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {self._address}: {error.__cause__ or error}."
                " Give the address that `dask scheduler` prints."
            ) from None
        try:
            with self._reaching():
                self._require_workers()
                self._require_our_version()
        except BaseException:
            self._disconnect()
            raise

    def _require_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, _SECONDS_FOR_A_FIRST_WORKER)
        except TimeoutError:
            raise self._no_workers(_SECONDS_FOR_A_FIRST_WORKER) from None

    def _require_our_version(self) -> None:
        """Asked through the standard library, which a machine without whichlayer has too."""
        answers = self._client.run(version, "whichlayer", on_error="return")
        # A worker that has just died gives an OSError, and is given no work.
        found = {f"the worker {a}": v for a, v in answers.items() if not isinstance(v, OSError)}
        try:
            found["the scheduler"] = self._client.run_on_scheduler(version, "whichlayer")
        except ImportError as error:
            found["the scheduler"] = error
        for who, theirs in found.items():
            if theirs != own_version():
                has = f"whichlayer {theirs}" if isinstance(theirs, str) else "no whichlayer"
                raise InputError(
                    f"{who} has {has}, and this command has {own_version()}."
                    " Install the same version there, and restart it."
                )

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError):
            raise self._lost() from None

    def _lost(self) -> WorkersFailed:
        self._disconnect()
        return WorkersFailed(f"lost the Dask scheduler at {self._address}.")

    def _no_workers(self, seconds: int) -> WorkersFailed:
        return WorkersFailed(
            f"the Dask scheduler has had no worker for {seconds} seconds."
            f" Start some with `dask worker {self._address}`."
        )

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(OSError):
                client.close(timeout=_SECONDS_TO_CONNECT)


def _checked(address: str) -> str:
    """Given no host, Dask would start a cluster of its own, or guess at one."""
    url = address.strip() if "://" in address else f"tcp://{address.strip()}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and not parts.path:
            return url
    raise InputError(
        f"--cluster is '{address}'. Give a scheduler's address, such as tcp://127.0.0.1:8786."
    )
