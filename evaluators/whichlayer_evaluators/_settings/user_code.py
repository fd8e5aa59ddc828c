"""Finding the object that `file.py:name` or `package.module:name` refers to."""

import difflib
import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType

from whichlayer_evaluators._model import InputError, listed
from whichlayer_evaluators._settings.user_errors import error_line


def load(reference: str, root: Path) -> object:
    """Import the file or module, once, and return what it holds under the name.

    Paths start from `root`. The code may import what is in `root`, and a file its neighbours.
    """
    place, _, name = reference.strip().rpartition(":")
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise InputError(
            f"'{reference}' does not name a function. "
            "Write it as path/file.py:function or package.module:function."
        )
    found: object = _import(place, root.resolve())
    for part in name.split("."):
        try:
            found = getattr(found, part)
        except AttributeError:
            raise InputError(f"{place} has no '{name}'.{_suggestion(found, part)}") from None
    return found


def _import(place: str, root: Path) -> ModuleType:
    is_file = place.endswith(".py") or "/" in place or os.sep in place
    file = root / Path(place).expanduser()
    if is_file and not (file.suffix == ".py" and os.path.isfile(file)):  # noqa: PTH113 (never raises)
        raise InputError(f"there is no Python file {file}. Check the path before the colon.")
    _search_first(root)
    importlib.invalidate_caches()
    try:
        return _import_file(file.resolve()) if is_file else importlib.import_module(place)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise InputError(_import_failure(place, root, error)) from error


def _import_file(file: Path) -> ModuleType:
    """Import under the name that its neighbours would use, so that all share one copy."""
    top = file.parent
    while (top / "__init__.py").is_file() and top.name.isidentifier():
        top = top.parent
    _search_first(top)
    if str(file.parent) not in sys.path:
        # Last, because a package's own `types.py` or `email.py` must not hide Python's.
        sys.path.append(str(file.parent))

    parts = file.relative_to(top).with_suffix("").parts
    if "." not in file.stem and _is_found_in(top, parts[0]):
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))

    name = f"_whichlayer_{hashlib.blake2b(bytes(file), digest_size=6).hexdigest()}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _is_found_in(folder: Path, name: str) -> bool:
    """Whether `import name` gives what this folder holds, and not a namesake."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:
        return False
    ours = folder / f"{name}.py", folder / name / "__init__.py"
    return spec is not None and spec.origin is not None and Path(spec.origin).resolve() in ours


def _search_first(folder: Path) -> None:
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))


def _import_failure(place: str, root: Path, error: BaseException) -> str:
    remedy = "Mend that, and run again."
    if isinstance(error, ModuleNotFoundError):
        if f"{place}.".startswith(f"{error.name}."):
            return (
                f"there is no module '{place}' in {root} or among the installed packages. "
                "To name a file, write path/file.py:function."
            )
        remedy = f"Install it for the Python that runs whichlayer, {sys.executable}."
    elif isinstance(error, SystemExit):
        remedy = 'Put the code that runs it as a script under `if __name__ == "__main__":`.'
    return f"importing {place} raised {error_line(error)}. {remedy}"


def _suggestion(holder: object, name: str) -> str:
    public = {k: v for k, v in getattr(holder, "__dict__", {}).items() if not k.startswith("_")}
    if close := difflib.get_close_matches(name, public, n=1):
        return f" Did you mean '{close[0]}'?"
    home = getattr(holder, "__name__", None)
    defined = [k for k, v in public.items() if inspect.isfunction(v) and v.__module__ == home]
    return f" It defines {listed(defined)}." if defined else ""
