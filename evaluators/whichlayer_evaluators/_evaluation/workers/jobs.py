"""Work in a form that this process and a worker do alike."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

LARGEST_SHARE = 100
"""Of trials, which are in memory together and saved in one transaction."""

OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Scoring makes many short-lived objects and few cycles, which Python looks for far too often."""

Job = Callable[["Store"], Callable[[S], R]]
"""Can be pickled. Each process calls it once, for the function that does a share of the work.

A share is done again if its worker dies, so doing one twice must be the same as doing it once.
"""


class Workers(Protocol):
    def spread(
        self,
        job: Job[Sequence[T], R],
        items: Iterable[T],
        *,
        count: int,
        largest_share: int,
        here: Callable[[Sequence[T]], R] | None = None,
    ) -> Generator[R, None, None]:
        """The result of each share of the `count` items, in order. Few are drawn at a time.

        `here` is what `job` would give in this process, where the caller has that already.
        """

    def call(self, job: Job[S, R], argument: S) -> R:
        """Do work that cannot be split."""


def in_shares(items: Iterable[S], size: int) -> Iterator[list[S]]:
    rest = iter(items)
    while share := list(islice(rest, size)):
        yield share
