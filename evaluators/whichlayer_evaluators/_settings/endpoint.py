"""A target of the settings file that is reached over HTTP."""

# Pydantic copies a default, which ruff cannot see through a base in another module.
# ruff: noqa: RUF012

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from whichlayer_evaluators._settings.fields import SettingsSection, checked_url
from whichlayer_evaluators._settings.reply_paths import path_parts

PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
SECRET = "env."
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HOLDS_SECRET = re.compile(
    r"(.*[-_])?(authorization|cookie|api[-_]?key|(access|subscription|secret)[-_]?key"
    r"|(access|auth|api|subscription)[-_]?token|secret|password)|token",
    re.IGNORECASE,
)


def _path(path: str) -> str:
    path_parts(path)
    return path


def _address(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if "{" in parts.netloc or url.startswith("{"):
        raise ValueError("the host cannot be a placeholder. Write it out")
    if "@" in parts.netloc:
        raise ValueError("it cannot hold a login. Send a header with {{env.NAME}} in it")
    if parts.fragment or not url.isprintable():
        raise ValueError("it should be an address on one line, with no #")
    checked_url(f"{parts.scheme}://{parts.netloc}")
    return url


def _answer(given: object) -> object:
    if isinstance(given, str):
        return _path(given)
    if given is not True and given is not None:
        raise ValueError("it should be a path, or true to look in the usual places")
    return given


ReplyPath = Annotated[str, AfterValidator(_path)]


class EndpointSettings(SettingsSection):
    url: Annotated[str, AfterValidator(_address)]
    method: Literal["GET", "POST", "PUT"] | None = None
    """By default POST with a body, and GET without."""
    headers: dict[str, str] = {}
    params: dict[str, JsonValue] = {}
    body: dict[str, JsonValue] | None = None
    answer: Annotated[str | Literal[True] | None, BeforeValidator(_answer)] = None
    """True looks in the usual places. None makes the target search-only."""
    documents: ReplyPath | None = None
    fields: dict[str, ReplyPath] = {}
    """Paths within one result, where the usual keys do not fit."""
    citations: ReplyPath | None = None
    version: ReplyPath | None = None
    version_header: str | None = None
    top: int | None = Field(None, ge=1)
    requests_per_second: float | None = Field(None, ge=0.001)
    retries: int = Field(3, ge=0, le=20)
    resend_turns: bool = False
    """Retry even a request that may have changed something, for an endpoint that allows it."""
    require_last_event: bool = True
    """A stream has crashed if it lacks the last event of its format."""
    wait_for_spans: float = Field(0, ge=0, le=600)

    @property
    def placeholders(self) -> set[str]:
        texts = (text for _, text in self._texts())
        return {name for text in (self.url, *texts) for name in PLACEHOLDER.findall(text)}

    def _texts(self) -> Iterator[tuple[str, str]]:
        yield from parse_qsl(urlsplit(self.url).query)
        yield from self.headers.items()
        yield from _texts_in("", [self.params, self.body])

    @model_validator(mode="before")
    @classmethod
    def _answers_unless_it_searches(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("answer") is given.get("documents") is None:
            return given | {"answer": True}
        return given

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if self.fields.keys() - {"id", "text", "title", "url", "date", "score"}:
            raise ValueError("fields may name id, text, title, url, date and score")
        if not self.placeholders & {"question", "messages"}:
            raise ValueError("put {{question}} in its url, params, headers or body")
        for name, text in self.headers.items():
            if not (_HEADER_NAME.fullmatch(name) and text.isascii() and text.isprintable()):
                raise ValueError(f"the header {name!r} should be plain ASCII on one line")
        for name, text in self._texts():
            if text and _HOLDS_SECRET.fullmatch(name) and not PLACEHOLDER.search(text):
                raise ValueError(
                    f"settings are recorded with each run, so '{name}' cannot hold a secret."
                    " Keep it in an environment variable, and write {{env.NAME}}"
                )
        return self


def _texts_in(key: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(key, item)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts_in(name, item)


def _target(given: object) -> object:
    # Left to the union, each fault would be reported once for each of its members.
    if isinstance(given, dict):
        return EndpointSettings.model_validate(given)
    if not isinstance(given, str | EndpointSettings):
        raise ValueError('it should be "file.py:function", or a section with a url')
    return given


Target = Annotated[str | EndpointSettings, BeforeValidator(_target)]
