"""Telling the user's own code from installed libraries."""

import sys
import sysconfig
from pathlib import Path
from types import ModuleType

_OURS = ("whichlayer", "whichlayer_collector", "whichlayer_evaluators", "whichlayer_app")
_INSTALLED = ("site-packages", "dist-packages")


def user_modules() -> list[ModuleType]:
    """The loaded modules that are neither Python's, nor installed, nor ours. Not `__main__`."""
    standard = sysconfig.get_path("stdlib")
    found = []
    for name, module in sys.modules.copy().items():
        if type(module) is not ModuleType or name.partition(".")[0] in (*_OURS, "__main__"):
            continue
        # Through `vars`, since a module's own `__getattr__` may import or warn.
        file = vars(module).get("__file__")
        if not isinstance(file, str) or not file.endswith(".py") or module.__name__ != name:
            continue
        is_installed = any(folder in file for folder in _INSTALLED)
        if not is_installed and not Path(file).is_relative_to(standard):
            found.append(module)
    return found
