"""Getting into other libraries' code without importing them, and getting out again."""

from whichlayer._patching.callers import is_called_by
from whichlayer._patching.imports import ImportWatcher
from whichlayer._patching.patches import Hook, Patches

__all__ = ["Hook", "ImportWatcher", "Patches", "is_called_by"]
