"""The values that a page may give to one of an agent's arguments."""

import json
import math
import re
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from whichlayer_evaluators._model import InputError, listed, shortened

Choice = bool | int | float | str

_SHAPE = 'it should be a list, such as ["small", "large"], or a range: { min = 1, max = 20 }'
_WHOLE = re.compile(r"-?[0-9]{1,19}")
_DECIMAL = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Adjustable(BaseModel):
    """Either choices or a range. A range between two whole numbers holds only whole numbers."""

    model_config = ConfigDict(frozen=True)

    choices: tuple[Choice, ...] = ()
    min: int | float | None = None
    max: int | float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_settings(cls, given: object) -> object:
        given = {"choices": given} if isinstance(given, list) else given
        if not isinstance(given, dict) or given.keys() - cls.model_fields.keys():
            raise ValueError(_SHAPE)
        choices, ends = given.get("choices", ()), [given.get("min"), given.get("max")]
        if not isinstance(choices, list | tuple) or bool(choices) == (ends != [None, None]):
            raise ValueError(_SHAPE)
        if not all(isinstance(each, bool | str) or _is_number(each) for each in choices):
            raise ValueError("each choice should be text, a number, true or false")
        if not choices and not all(map(_is_number, ends)):
            raise ValueError("a range needs a number for both min and max")
        return given

    @model_validator(mode="after")
    def _runs_upwards(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self

    @property
    def whole(self) -> bool:
        return isinstance(self.min, int) and isinstance(self.max, int)

    @property
    def options(self) -> dict[str, Choice]:
        """The choices by their JSON, which keeps 1, "1" and true apart."""
        return {json.dumps(choice): choice for choice in self.choices}

    def value(self, name: str, text: str) -> Choice:
        """What `text` stands for, if it is allowed."""
        if self.min is None or self.max is None:
            if text in self.options:
                return self.options[text]
            allowed = f"one of {listed(map(str, self.choices), most=20)}"
        else:
            if (_WHOLE if self.whole else _DECIMAL).fullmatch(text := text.strip()):
                number = int(text) if self.whole else float(text)
                if self.min <= number <= self.max:
                    return number
            allowed = f"a {'whole ' if self.whole else ''}number from {self.min} to {self.max}"
        raise InputError(f"{name} cannot be '{shortened(text)}'. The settings allow {allowed}.")


def _is_number(value: object) -> bool:
    return type(value) is int or (isinstance(value, float) and math.isfinite(value))
