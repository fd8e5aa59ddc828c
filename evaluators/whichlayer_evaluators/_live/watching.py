"""Putting a monitor together from the settings."""

from collections.abc import Mapping

from whichlayer_collector._store import Store
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.workers import Cluster
from whichlayer_evaluators._live.alerts import Watcher
from whichlayer_evaluators._live.monitor import BatchScorer, ClusterScorer, Monitor
from whichlayer_evaluators._live.topics import Topics
from whichlayer_evaluators._model import Layer
from whichlayer_evaluators._settings import Settings


def monitor_with_alerts(
    store: Store, settings: Settings, golden: GoldenSet | None, cluster: Cluster | None
) -> tuple[Monitor, Mapping[str, Layer]]:
    """A monitor that tests the alerts after each round, and the checks that it runs."""
    topics = Topics.of(settings, golden)
    scorer = BatchScorer(store, settings, topics)
    after_round = [Watcher(store, settings, scorer.checks, topics.names)]
    if cluster is None:
        return Monitor(store, settings, scorer, after_round), scorer.checks
    spread = ClusterScorer(cluster, store, settings, golden)
    monitor = Monitor(store, settings, spread, after_round, batch_size=spread.BATCH_SIZE)
    return monitor, scorer.checks
