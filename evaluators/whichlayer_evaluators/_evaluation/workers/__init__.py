"""Spreading work over this machine's cores, or over a Dask cluster. Both do the same jobs."""

from whichlayer_evaluators._evaluation.workers.cluster import Cluster, WorkersFailed, WorkersKilled
from whichlayer_evaluators._evaluation.workers.jobs import (
    LARGEST_SHARE,
    OBJECTS_BETWEEN_COLLECTIONS,
    Workers,
    in_shares,
)
from whichlayer_evaluators._evaluation.workers.local import LocalWorkers

__all__ = [
    "LARGEST_SHARE",
    "OBJECTS_BETWEEN_COLLECTIONS",
    "Cluster",
    "LocalWorkers",
    "Workers",
    "WorkersFailed",
    "WorkersKilled",
    "in_shares",
]
