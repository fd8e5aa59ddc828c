"""Learning of a module as soon as it is imported."""

import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Loaded = Callable[[str, ModuleType], None]


class ImportWatcher:
    """Calls `loaded` for each module of `names`, before whoever imports it gets it."""

    def __init__(self, names: Collection[str], loaded: Loaded) -> None:
        self._names = names
        self._loaded = loaded

    def start(self) -> None:
        """Those that are imported already are told of now."""
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        for name in self._names:
            if (module := sys.modules.get(name)) is not None:
                self._loaded(name, module)

    def stop(self) -> None:
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = list(sys.meta_path) if name in self._names else []
        if self not in finders:
            return None
        # Only the later finders: an earlier one that is like this one has already asked us.
        for finder in finders[finders.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                spec.loader = spec.loader and _Loader(spec.loader, self._loaded)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any, loaded: Loaded) -> None:
        self._loader = loader
        self._loaded = loaded

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._loaded(module.__name__, module)
