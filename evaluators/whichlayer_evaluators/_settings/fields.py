"""What the sections of the settings file share."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict

_AZURE_VERSION = re.compile(r"(api-version=[\w.-]{1,30})?")


class SettingsSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def checked_url(url: str) -> str:
    """No message here repeats the address, which may hold a secret."""
    parts = urlsplit(url := url.strip())
    if "@" in parts.netloc or parts.fragment or not _AZURE_VERSION.fullmatch(parts.query):
        raise ValueError(
            "the address is recorded with each run, so it cannot hold a login, or a query other"
            " than api-version. Keep the key in an environment variable"
        )
    try:
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        has_host = False
    if parts.scheme not in ("http", "https") or not has_host or not url.isprintable():
        raise ValueError("it should be an address such as http://127.0.0.1:8080/v1")
    base = url.partition("?")[0].rstrip("/").removesuffix("/chat/completions")
    return f"{base}?{parts.query}" if parts.query else base


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,63}\d?", name):
        raise ValueError(
            "it should name an environment variable, such as JUDGE_KEY, not hold a key"
        )
    return name


VariableName = Annotated[str, AfterValidator(_variable_name)]
