"""Work in a form that this process and a worker do alike."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

S = TypeVar("S")
R = TypeVar("R")

Job = Callable[["Store"], Callable[[S], R]]
"""Can be pickled. Each process calls it once, for the function that does a share of the work.

A share is done again if its worker dies, so that function should save nothing.
"""


def in_shares(items: Iterable[S], size: int) -> Iterator[list[S]]:
    rest = iter(items)
    while share := list(islice(rest, size)):
        yield share
