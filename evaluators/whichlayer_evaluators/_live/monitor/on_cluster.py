"""Scoring a monitor's batch on a cluster. The monitor still claims the traces and saves them."""

from collections.abc import Callable, Sequence
from functools import partial

from whichlayer_collector._store import Scored, Store
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.workers import Cluster, WorkersKilled, in_shares
from whichlayer_evaluators._live.monitor.batch import BatchScorer
from whichlayer_evaluators._live.monitor.loop import given_up
from whichlayer_evaluators._live.topics import Topics
from whichlayer_evaluators._settings import Settings

_SHARE = 50


class ClusterScorer:
    BATCH_SIZE = 2000
    """Enough shares for 40 worker threads."""

    def __init__(
        self, cluster: Cluster, store: Store, settings: Settings, golden: GoldenSet | None
    ) -> None:
        self._cluster = cluster
        self._store = store
        self._review_share = settings.monitor.review_share
        self._job = partial(_on_a_worker, settings, golden)

    def __call__(self, trace_ids: Sequence[str], now_ns: int) -> list[Scored]:
        """A share that kills its workers is halved, until the trace at fault stands alone."""
        scored: list[Scored] = []
        left = list(in_shares(trace_ids, _SHARE))
        while left:
            try:
                for result in self._cluster.map(self._job, [(ids, now_ns) for ids in left]):
                    scored += result
                    del left[0]
            except WorkersKilled:
                if len(fatal := left.pop(0)) > 1:
                    left[:0] = in_shares(fatal, (len(fatal) + 1) // 2)
                else:
                    scored += given_up(self._store, fatal, "worker", self._review_share)
        return scored


def _on_a_worker(
    settings: Settings, golden: GoldenSet | None, store: Store
) -> Callable[[tuple[list[str], int]], list[Scored]]:
    scorer = BatchScorer(store, settings, Topics.of(settings, golden))
    return lambda share: scorer(*share)
