"""Numbered pages of a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Paging:
    count: int
    number: int = 1
    last: int = 1


def paged(
    fetch: Callable[[int, int], tuple[int, Sequence[_Item]]], asked: str, size: int
) -> tuple[Paging, Sequence[_Item]]:
    """`fetch(skip, most)` gives the count and a page. Beyond the end, the last is shown."""
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
    count, items = fetch((number - 1) * size, size)
    last = max(-(-count // size), 1)
    if number > last:
        number = last
        count, items = fetch((number - 1) * size, size)
    return Paging(count, number, last), items


def page_of(items: Sequence[_Item], asked: str, size: int) -> tuple[Paging, Sequence[_Item]]:
    return paged(lambda skip, most: (len(items), items[skip : skip + most]), asked, size)
