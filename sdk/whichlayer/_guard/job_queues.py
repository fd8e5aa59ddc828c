"""Following a trial's work through a `queue.Queue` to a worker thread of the host's.

The worker works for the trial from when it takes the trial's item until it asks for the next.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Thread, current_thread, main_thread
from typing import Any
from weakref import WeakSet

from whichlayer._guard.jobs import Work
from whichlayer._guard.patches import patch
from whichlayer._tracing import ORIGIN, started_by

_NOTES = "_whichlayer_notes"

evaluating_threads: WeakSet[Thread] = WeakSet()
"""Those that began an evaluation. What they take from a queue is a result, and no job."""
_taken: ContextVar[tuple[object, Work | None]] = ContextVar("whichlayer_item", default=(None, None))


@dataclass(slots=True)
class _QueueNotes:
    items: dict[int, list[Work]] = field(default_factory=dict)
    """Those that trials put in, by their `id`."""
    lends: bool = False
    """A trial takes from it too, so what it puts in is a connection or the like, and no job."""


def _notes(queue: Any) -> _QueueNotes:
    notes: _QueueNotes = vars(queue).setdefault(_NOTES, _QueueNotes())
    return notes


def _put(put: Any, queue: Any, item: object) -> None:
    put(queue, item)
    if (run := started_by()) is not None and not _notes(queue).lends:
        _notes(queue).items.setdefault(id(item), []).append(Work(run))


def _ask(ask: Any, queue: Any, /, *args: Any, **kwargs: Any) -> Any:
    if _taken.get()[0] is queue:
        _taken.set((None, None))
        ORIGIN.set(None)
    elif started_by() is not None:
        _notes(queue).lends = True
    return ask(queue, *args, **kwargs)


def _get(get: Any, queue: Any) -> Any:
    """This is called within `get`, so also for a worker that was waiting before the patch."""
    item = get(queue)
    items = _notes(queue).items if _NOTES in vars(queue) else {}
    if waiting := items.get(id(item)):
        work = waiting.pop(0)
        if not waiting:
            del items[id(item)]
        thread = current_thread()
        if not (started_by() or thread is main_thread() or thread in evaluating_threads):
            _taken.set((queue, work))
            ORIGIN.set(work.origin)
    return item


def _hook(module: Any) -> None:
    patch(module.Queue, "get", _ask)
    for kind in module.Queue, module.PriorityQueue:
        patch(kind, "_put", _put)
        patch(kind, "_get", _get)


HOOKS = {"queue": _hook}
