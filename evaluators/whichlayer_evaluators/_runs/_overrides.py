"""Settings given for one run, in place of the file's."""

from pydantic import ValidationError

from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._settings import Settings


def overridden(settings: Settings, **given: float | None) -> Settings:
    """The settings with each value that is not None put in, held to the file's own rules."""
    changes = {name: value for name, value in given.items() if value is not None}
    try:
        return Settings.model_validate(dict(settings) | changes)
    except ValidationError as error:
        fault = error.errors()[0]
        rule = fault["msg"].removeprefix("Input ")
        raise InputError(f"{fault['loc'][0]} is {fault['input']!r}, and {rule}.") from None
