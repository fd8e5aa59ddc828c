"""Finding and reading the settings file."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from whichlayer_evaluators._cases import GoldenSet, read_cases
from whichlayer_evaluators._cases.tables import read_text, unfenced
from whichlayer_evaluators._model import Bucket, InputError, listed, shortened
from whichlayer_evaluators._settings.endpoint import EndpointSettings
from whichlayer_evaluators._settings.schema import Constraint, Limits, Settings

FILE_NAME = "whichlayer.toml"
_SECTIONS: Mapping[str, type[BaseModel]] = {
    "at the top, above every [section]": Settings,
    "under [limits]": Limits,
    "under [[constraints]]": Constraint,
}
_EXPECTED = {
    "tuple_type": 'a list, such as ["a", "b"]',
    "dict_type": "a table, such as { name = 1 }",
    "model_type": "a [section]",
    "string_too_short": "a name. Fill it in, or remove the line",
    "time_delta_parsing": 'a length of time, such as "90 days" or "PT12H"',
}


def load_settings(start: Path | None = None) -> Settings:
    """The nearest settings in or above `start`, or the defaults. The search ends at a `.git`."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if found := find_settings(folder):
            return _validated(*found)
        if (folder / ".git").exists():
            break
    return Settings(root=start)


def golden_of(settings: Settings) -> GoldenSet | None:
    """The golden set that the settings name, read afresh."""
    return None if (source := settings.golden_source) is None else read_cases(source)


def find_settings(folder: Path) -> tuple[Path, object] | None:
    """The folder's own settings file, and what it says."""
    own, shared = folder / FILE_NAME, folder / "pyproject.toml"
    if own.is_file():
        values = _parsed(own, unfenced(read_text(own)))
        return own, _section(values) if values.keys() == {"tool"} else values
    # Another tool's broken pyproject.toml is not ours to complain of.
    if shared.is_file() and "whichlayer" in (text := read_text(shared)):
        section = _section(_parsed(shared, text))
        return None if section is None else (shared, section)
    return None


def _section(values: Mapping[str, Any]) -> object:
    tools = values.get("tool")
    return tools.get("whichlayer") if isinstance(tools, dict) else None


def _parsed(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # Text copied from a web page has no-break spaces where the syntax needs plain ones.
        if "\xa0" in text:
            return _parsed(path, text.replace("\xa0", " "))
        raise InputError(
            f"{path}: not valid TOML: {error}. Text goes in straight quotes, "
            "and a path with backslashes in single quotes."
        ) from None


def _validated(path: Path, values: object) -> Settings:
    if not isinstance(values, dict):
        raise InputError(f"{path}: the settings belong under [tool.whichlayer].")
    if "root" in values:
        raise InputError(f"{path}: 'root' is not a setting. Paths start from this file's folder.")
    try:
        settings = Settings.model_validate({**values, "root": path.parent})
    except ValidationError as error:
        problems = dict.fromkeys(map(_explained, error.errors()))
        raise InputError("\n".join(f"{path}: {problem}" for problem in problems)) from None
    if problem := next(_coerced(values, settings, ""), None):
        raise InputError(f"{path}: {problem}")
    return settings


def _coerced(written: object, read: object, where: str) -> Iterator[str]:
    """Values that pydantic accepts with a meaning that nobody intends."""
    if isinstance(read, BaseModel):
        read = dict(read)
    if isinstance(written, dict) and isinstance(read, dict):
        for key, value in written.items():
            yield from _coerced(value, read.get(key), f"{where}.{key}".lstrip("."))
    elif isinstance(written, list) and isinstance(read, tuple):
        for number, pair in enumerate(zip(written, read, strict=False), 1):
            yield from _coerced(*pair, f"{where}[{number}]")
    elif isinstance(read, timedelta) and (not isinstance(written, str) or read <= timedelta()):
        yield f"{where} is {written!r}. It should be {_EXPECTED['time_delta_parsing']}."
    elif isinstance(written, bool) and not isinstance(read, bool):
        yield f"{where} is {str(written).lower()}. It should be a number."


def _explained(error: ErrorDetails) -> str:
    path = [part for part in error["loc"] if part != "[key]"]
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
    key = str(path[-1])
    if error["type"] == "extra_forbidden":
        return (
            f"'{shortened(where)}' is not a setting. {_remedy(key, _model_at(str(path[0]), path))}"
        )
    if error["type"] == "enum":
        return f"'{shortened(where)}' names no bucket. {_suggestion(key, Bucket)}"
    if error["type"] == "value_error":
        return f"{where}: {error['msg'].removeprefix('Value error, ')}."
    if path == ["judges"]:
        return "start each judge with [[judges]], in double brackets."
    if error["type"] == "missing":
        return f"{where} is missing."
    if path in (["alerts"], ["webhooks"]) and error["type"] == "tuple_type":
        return f"start each of the {key} with [[{key}]], in double brackets."
    if path[0] == "webhooks":
        # What was written may be the secret address.
        return f'{where} is not as expected. Write it as in url_env = "HOOK", format = "slack".'
    if path == ["constraints"]:
        return "start each constraint with [[constraints]], in double brackets."
    expected = _EXPECTED.get(error["type"]) or re.sub(r"^Input should be |, .*", "", error["msg"])
    remedy = f"It should be {expected}."
    if len(path) == 2 and key in Settings.model_fields:
        remedy = _remedy(key, Limits)
    return f"{where} is {shortened(repr(error['input']), 60)}. {remedy}"


def _model_at(section: str, path: list[int | str]) -> type[BaseModel]:
    if len(path) == 1:
        return Settings
    if section == "targets":
        return EndpointSettings
    annotation: Any = Settings.model_fields[section].annotation
    kinds = (*get_args(annotation), annotation)
    model: type[BaseModel] = next(kind for kind in kinds if hasattr(kind, "model_fields"))
    return model


def _remedy(key: str, model: type[BaseModel]) -> str:
    if key == "api_key" and model is EndpointSettings:
        return "Keep the key in an environment variable, and write {{env.NAME}} in a header."
    if key == "api_key":
        return "Keep the key in an environment variable, and name that with api_key_env."
    for place, other in _SECTIONS.items():
        if other is not model and key in other.model_fields:
            return f"It belongs {place}."
    return _suggestion(key, (name for name in model.model_fields if name != "root"))


def _suggestion(key: str, choices: Iterable[str]) -> str:
    names = [str(choice) for choice in choices]
    if close := difflib.get_close_matches(key.lower(), names, n=1, cutoff=0.7):
        return f"Did you mean '{close[0]}'?"
    return f"There are {listed(names, most=len(names))}."
