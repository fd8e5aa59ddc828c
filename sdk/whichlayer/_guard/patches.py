"""The guard's changes to frameworks. Each does nothing outside a run."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

from whichlayer._patching import Patches

T = TypeVar("T")

_patches = Patches()
patch, replace, undo_patches = _patches.patch, _patches.replace, _patches.undo


def for_each_subclass(base: Any, hook: Callable[[Any], None]) -> None:
    """Those that there are, and those that are yet to be defined."""

    def __init_subclass__(cls: Any, /, **kwargs: Any) -> None:
        super(base, cls).__init_subclass__(**kwargs)
        hook(cls)

    replace(base, "__init_subclass__", classmethod(__init_subclass__))
    classes = base.__subclasses__()
    for each in classes:
        classes += each.__subclasses__()
        hook(each)


def copy_with(shared: T, name: str, value: object) -> T:
    """Trials share a tool, so one call's stand-in goes on a copy of it."""
    own = copy.copy(shared)
    vars(own)[name] = value
    return own
