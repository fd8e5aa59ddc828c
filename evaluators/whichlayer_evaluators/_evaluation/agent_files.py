"""What an agent is made of, so that a resumed run can tell whether it is still the same agent.

A commit cannot tell: it misses edits that were never committed, and it changes with the README.
"""

import hashlib
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from itertools import islice
from pathlib import Path

_PACKAGE = "package "
_IMPORT = re.compile(
    r"^[ \t]*(?:from +(\.*)([\w.]*) +import +(\([^)]*|[\w, ]+)|import +([\w., ]+))", re.MULTILINE
)
_QUOTED_PATH = re.compile(r"""["'](\w[\w ./-]{0,200}|\.\.?/[\w ./-]{1,200})["']""")
# Prompts, settings and scripts. An agent may well write logs, tables and databases as it runs.
_READ_ONLY = frozenset(
    {".py", ".js", ".mjs", ".ts", ".sql", ".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2"}
    | {".yaml", ".yml", ".toml", ".json", ".ini", ".cfg", ".xml"}
)
_MOST_IN_A_FOLDER = 500
_LARGEST_HASHED = 5_000_000


def file_of(reference: str, folder: Path) -> Path | None:
    """The file of a `file.py:name` or `package.module:name` that has been loaded."""
    place = reference.strip().rpartition(":")[0]
    if place.endswith(".py"):
        return folder / Path(place).expanduser()
    file = getattr(sys.modules.get(place), "__file__", None)
    return Path(file) if file else None


def fingerprints(
    loaded: Iterable[Path | None], folder: Path, leave_out: Collection[Path]
) -> dict[str, str]:
    """A hash of each of the agent's files by its path from `folder`, and its packages' versions.

    The files are those `loaded`, the user's modules that they import at any point, and the text
    files and folders that any of these name.
    """
    waiting = {file.resolve() for file in loaded if file}
    roots = [Path(entry).resolve() for entry in sys.path if _is_users(entry)]
    files: set[Path] = set()
    packages: set[str] = set()
    names_in = cache(_names_in)
    while waiting:
        files.add(file := waiting.pop())
        if file.suffix != ".py":
            continue
        with suppress(OSError):
            code = file.read_text(errors="replace")
            for dots, name in _imported(code):
                bases = list(file.parents)[len(dots) - 1 :][:1] if dots else roots
                found = [path for base in bases for path in _modules_at(base, name)]
                waiting.update(found)
                if not found and not dots:
                    packages.add(name.partition(".")[0])
            for named in set(_QUOTED_PATH.findall(code)):
                first = named.partition("/")[0]
                for base in {folder, file.parent, file.parent.parent}:
                    if first in (".", "..") or first in names_in(base):
                        waiting.update(_texts_at((base / named).resolve()))
        waiting -= files
    hashes = {_from(folder, file): _hash(file) for file in files if file not in leave_out}
    packages -= {*sys.stdlib_module_names, "whichlayer"}
    versions = {_PACKAGE + name: _version(name) for name in packages}
    return {name: value for name, value in sorted((hashes | versions).items()) if value}


def changed_since(then: Mapping[str, str], folder: Path) -> list[str]:
    """The names of those that differ now, or are gone."""

    def now(name: str) -> str:
        if name.startswith(_PACKAGE):
            return _version(name.removeprefix(_PACKAGE))
        return _hash(folder / name)

    return [name for name, value in then.items() if now(name) != value]


def _is_users(entry: str) -> bool:
    is_pythons = entry.startswith((sys.prefix + os.sep + "lib", sys.base_prefix + os.sep + "lib"))
    has_ours = any(Path(entry).glob("whichlayer*/py.typed"))
    return not (is_pythons or has_ours or entry.endswith("-packages"))


def _imported(code: str) -> Iterator[tuple[str, str]]:
    """The leading dots and the name of all that may be a module."""
    for dots, package, names, modules in _IMPORT.findall(code):
        for module in modules.split(","):
            yield from (("", name) for name in module.split()[:1])
        for name in re.findall(r"\w+", names):
            yield dots, f"{package}.{name}".lstrip(".")


def _modules_at(base: Path, name: str) -> Iterator[Path]:
    for part in name.split("."):
        base /= part
        yield from (f for f in (Path(f"{base}.py"), base / "__init__.py") if f.is_file())


def _texts_at(path: Path) -> Iterable[Path]:
    """A folder's code counts only where it is imported."""
    if not path.is_dir():
        return [path] if path.suffix in _READ_ONLY else []
    inside = islice(path.rglob("*"), _MOST_IN_A_FOLDER)
    return [file for file in inside if file.suffix in _READ_ONLY and file.suffix != ".py"]


def _names_in(folder: Path) -> frozenset[str]:
    try:
        return frozenset(path.name for path in folder.iterdir())
    except OSError:
        return frozenset()


def _from(folder: Path, file: Path) -> str:
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def _hash(file: Path) -> str:
    """Empty for what is no readable file."""
    try:
        if not file.is_file():
            return ""
        if (size := file.stat().st_size) > _LARGEST_HASHED:
            return f"{size} bytes"
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError:
        return ""


def _version(package: str) -> str:
    try:
        return version(package)
    except (PackageNotFoundError, ValueError):
        return ""
