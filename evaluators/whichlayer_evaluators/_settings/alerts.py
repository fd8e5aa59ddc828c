"""What live traffic must meet, and who is told when it does not."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, PlainValidator, model_validator

from whichlayer_evaluators._settings.fields import SettingsSection, VariableName

_LENGTH = re.compile(
    r"([0-9]{1,7}(?:\.[0-9]+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)"
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def _window(given: object) -> timedelta:
    if found := _LENGTH.fullmatch(str(given).strip().lower()):
        given = timedelta(seconds=float(found[1]) * _SECONDS[found[2][0]])
    if not isinstance(given, timedelta) or not timedelta(seconds=1) <= given <= timedelta(days=31):
        raise ValueError('it should be a length of time up to 31 days, such as "15m", "1h" or "7d"')
    return given


class AlertSettings(SettingsSection):
    rule: str
    window: Annotated[timedelta, PlainValidator(_window)] = timedelta(hours=1)
    name: str | None = Field(None, min_length=1, max_length=100)
    min_conversations: int = Field(20, ge=1)
    """A window with fewer says nothing."""


class WebhookSettings(SettingsSection):
    model_config = ConfigDict(hide_input_in_errors=True)

    url: str | None = Field(None, repr=False, exclude=True)
    """Whoever has it can post there, so it is kept out of all that is shown or stored."""
    url_env: VariableName | None = None
    format: Literal["json", "slack"] | None = None
    """By default, Slack's for an address of Slack's."""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give either url, or url_env with the variable that holds it")
        return self
