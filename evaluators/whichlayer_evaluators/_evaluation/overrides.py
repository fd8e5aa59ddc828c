"""Settings given for one run, in place of the file's."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from whichlayer_evaluators._cases import read_corpus
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._scoring.judges import Judge, settings_of
from whichlayer_evaluators._settings import Settings

Judges = str | Judge | Sequence[str | Judge]


def overridden(settings: Settings, **given: float | None) -> Settings:
    """The settings with each value that is not None put in, held to the file's own rules."""
    changes = {name: value for name, value in given.items() if value is not None}
    try:
        return Settings.model_validate(dict(settings) | changes)
    except ValidationError as error:
        fault = error.errors()[0]
        rule = fault["msg"].removeprefix("Input ")
        raise InputError(f"{fault['loc'][0]} is {fault['input']!r}, and {rule}.") from None


def with_corpus(settings: Settings, corpus: str | PathLike[str] | None, confirm: bool) -> Settings:
    """The settings with this corpus. One that cannot be read is refused before any call."""
    if corpus is not None:
        settings = settings.model_copy(update={"corpus": str(Path(corpus).expanduser().resolve())})
    if settings.corpus and (confirm or corpus is not None):
        read_corpus(settings.root / settings.corpus)
    return settings


def with_judges(
    settings: Settings, judges: Judges | None = None, max_cost: float | None = None
) -> Settings:
    """Only the judges given, if any are. A name that the settings know keeps its settings."""
    changes: dict[str, object] = {}
    if judges is not None:
        known = {judge.model: judge for judge in reversed(settings.judges)}
        known |= {judge.label: judge for judge in settings.judges}
        changes["judges"] = [
            settings_of(each) if isinstance(each, Judge) else known.get(each) or {"model": each}
            for each in ([judges] if isinstance(judges, str | Judge) else judges)
        ]
    if max_cost is not None:
        given = {key: getattr(settings.judging, key) for key in settings.judging.model_fields_set}
        changes["judging"] = given | {"max_cost": max_cost}
    try:
        return Settings.model_validate(dict(settings) | changes)
    except ValidationError as error:
        fault = error.errors()[0]
        what = "max_cost" if fault["loc"][0] == "judging" else "judge"
        rule = fault["msg"].removeprefix("Value error, ").replace("Input ", "it ")
        raise InputError(f"{what}: {rule}.") from None
