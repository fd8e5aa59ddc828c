"""Spreading work on stored traces over a Dask cluster."""

from whichlayer_evaluators._cluster._client import Cluster, WorkersKilled
from whichlayer_evaluators._cluster._jobs import in_shares, spread

__all__ = ["Cluster", "WorkersKilled", "in_shares", "spread"]
