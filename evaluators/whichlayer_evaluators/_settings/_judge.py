"""One judge of the settings file."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MOST_JUDGES = 5


def checked_url(url: str) -> str:
    """No message here repeats the address, which may hold a secret."""
    parts = urlsplit(url := url.strip())
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "the address is recorded with each run, so it cannot hold a login or a query."
            " Keep the key in an environment variable"
        )
    try:
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        has_host = False
    if parts.scheme not in ("http", "https") or not has_host or not url.isprintable():
        raise ValueError("it should be an address such as http://127.0.0.1:8080/v1")
    return url.rstrip("/").removesuffix("/chat/completions")


def variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,63}\d?", name):
        raise ValueError(
            "it should name an environment variable, such as JUDGE_KEY, not hold a key"
        )
    return name


def _one_line(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("it should be a name on one line")
    return name.strip()


class JudgeSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: Annotated[str, AfterValidator(_one_line)]
    name: Annotated[str, AfterValidator(_one_line)] | None = None
    base_url: Annotated[str, AfterValidator(checked_url)] | None = None
    api_key_env: Annotated[str, AfterValidator(variable_name)] | None = None
    weight: float = Field(1, gt=0)
    repeats: int = Field(1, ge=1, le=25)
    temperature: float = Field(0.0, ge=0, le=2)
    max_tokens: int = Field(2048, ge=1)
    timeout: float = Field(120, gt=0, le=86_400)
    retries: int = Field(4, ge=0, le=20)

    @property
    def label(self) -> str:
        return self.name or self.model


def as_panel(judges: tuple[JudgeSettings, ...]) -> tuple[JudgeSettings, ...]:
    if len(judges) > MOST_JUDGES:
        raise ValueError(f"a panel has at most {MOST_JUDGES} judges, not {len(judges)}")
    labels = [judge.label for judge in judges]
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise ValueError(f"two judges are called '{twice}'. Give one a name, or use repeats")
    return judges
