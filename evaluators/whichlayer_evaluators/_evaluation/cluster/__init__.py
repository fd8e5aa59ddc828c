"""Spreading work on stored traces over a Dask cluster."""

from whichlayer_evaluators._evaluation.cluster.client import Cluster, WorkersKilled, spread
from whichlayer_evaluators._evaluation.cluster.jobs import in_shares

__all__ = ["Cluster", "WorkersKilled", "in_shares", "spread"]
