"""Hooking each framework as soon as it is imported. None is imported for the purpose."""

import gc
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from whichlayer._guard import (
    google_adk,
    langchain,
    llamaindex,
    mcp,
    model_clients,
    openai_agents,
    pydantic_ai,
    strands,
    subprocesses,
)
from whichlayer._guard.patches import undo_patches
from whichlayer._guard.reads import CallableTool
from whichlayer._patching import ImportWatcher

_FRAMEWORKS = (google_adk, langchain, llamaindex, mcp, openai_agents, pydantic_ai, strands)
HOOKS: dict[str, Callable[[Any], None]] = {
    module: hook for each in (*_FRAMEWORKS, subprocesses) for module, hook in each.HOOKS.items()
}

unhooked: set[str] = set()
"""The modules that are loaded in a version whose place of dispatch is not where we know it."""


def hook_frameworks() -> None:
    _watcher.start()


def unhook_frameworks() -> None:
    _watcher.stop()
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
    found = mcp.listed_tools()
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


HOOKS.update(model_clients.hooks(known_tools))
_watcher = ImportWatcher(HOOKS, _hook)
