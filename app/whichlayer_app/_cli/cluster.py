"""The option --cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from whichlayer_collector._store import Store
    from whichlayer_evaluators._evaluation.workers import Cluster
    from whichlayer_evaluators._settings import Settings

Address = Annotated[
    str | None,
    typer.Option(
        "--cluster",
        metavar="ADDRESS",
        help="Score on the workers of this Dask scheduler. The store must be PostgreSQL.",
    ),
]


def open_cluster(
    address: str | None, store: "Store", settings: "Settings"
) -> AbstractContextManager["Cluster | None"]:
    from whichlayer_evaluators._evaluation.workers import Cluster

    return nullcontext() if address is None else Cluster(address, store, settings)
