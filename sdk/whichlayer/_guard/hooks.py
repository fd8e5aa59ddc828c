"""Hooking each framework as soon as it is imported. None is imported for the purpose."""

import gc
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from whichlayer._guard import langchain, llamaindex, mcp, openai_agents, pydantic_ai, subprocesses
from whichlayer._guard.patches import undo_patches
from whichlayer._guard.reads import CallableTool

_FRAMEWORKS = (langchain, llamaindex, mcp, openai_agents, pydantic_ai)
HOOKS: dict[str, Callable[[Any], None]] = {
    module: hook for each in (*_FRAMEWORKS, subprocesses) for module, hook in each.HOOKS.items()
}

unhooked: set[str] = set()
"""The modules that are loaded in a version whose place of dispatch is not where we know it."""


def hook_frameworks() -> None:
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    for name in HOOKS:
        if (module := sys.modules.get(name)) is not None:
            _hook(name, module)


def unhook_frameworks() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not _finder]
    undo_patches()
    unhooked.clear()


def known_tools() -> dict[str, bool | None]:
    """By name, what each framework's tool in memory declares of itself. It walks the heap."""
    readers = [
        (kind, read)
        for framework in _FRAMEWORKS
        for (module, name), read in framework.TOOLS.items()
        if isinstance(kind := getattr(sys.modules.get(module), name, None), type)
    ]
    found: dict[str, bool | None] = {}
    for each in gc.get_objects() if readers else ():
        for kind, read in readers:
            # Not isinstance, which a lazy proxy answers by loading itself.
            if kind in type(each).__mro__:
                try:
                    tool = read(each)
                except Exception:
                    continue
                found[tool.name] = found.get(tool.name) or tool.declared
    return found


def tools_in_memory(is_wanted: Callable[[str], bool]) -> list[CallableTool]:
    """Those that can be called from outside the agent, whether or not it ever offers them."""
    found = [*langchain.tools_in_memory(), *mcp.tools_of_open_sessions()]
    return [each for each in found if is_wanted(each.tool.name)]


def _hook(name: str, module: ModuleType) -> None:
    try:
        HOOKS[name](module)
    except (AttributeError, KeyError):
        unhooked.add(name)


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _hook(module.__name__, module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = list(sys.meta_path) if name in HOOKS else []
        if self not in finders:
            return None
        # Only the later finders: an earlier one that is like this one has already asked us.
        for finder in finders[finders.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                spec.loader = spec.loader and _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


_finder = _Finder()
