"""The store, as commands see it: with the span files that agents have written taken in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


@contextmanager
def open_store() -> Iterator["Store"]:
    from whichlayer_collector._store import Store

    with Store.open() as store:
        store.take_in_files()
        yield store


def take_in_waiting_files() -> None:
    """For after a command, which may not have opened the store. With no files, creates none."""
    from whichlayer._export import home, spool_files

    if spool_files(home()):
        from whichlayer_collector._store import Store

        with Store.open() as store:
            store.take_in_files()
