"""Run by each Python process that an evaluation starts, since its folder is on the path.

It imports whichlayer, and so the guard, once the process imports a framework. Any version of
Python may run it.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module

_FRAMEWORKS = (
    "langchain_core",
    "llama_index",
    "pydantic_ai",
    "agents",
    "mcp",
    "strands",
    "google.adk",
)


class _Watcher:
    done = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in _FRAMEWORKS and not self.done:
            self.done = True
            with suppress(ImportError):
                import_module("whichlayer")


def _run_the_one_this_hides() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, _Watcher())
_run_the_one_this_hides()
