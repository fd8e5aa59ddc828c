"""Where spans are sent and how, from `endpoint=` and OpenTelemetry's variables."""

import os
import re
from base64 import b64encode
from collections.abc import Collection
from dataclasses import dataclass, field
from math import isfinite
from urllib.parse import unquote, urlsplit

from whichlayer._export.encoded import log

_PATH = "/v1/traces"
_PREFIX = "OTEL_EXPORTER_OTLP_"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_OUR_HEADERS = ("content-type", "content-encoding", "content-length", "transfer-encoding")


@dataclass(frozen=True, slots=True)
class OtlpEndpoint:
    url: str = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    timeout: float
    compression: str
    certificate: str | None
    client_certificate: str | None
    client_key: str | None
    has_own_login: bool = False
    """It has an authorization that OpenTelemetry's variables do not give."""

    def __str__(self) -> str:
        """Without the query, which may hold a key."""
        return self.url.partition("?")[0]


def find_endpoint(given: str | None, others: Collection[str] = ()) -> OtlpEndpoint | None:
    """A wrong argument raises. A wrong variable is logged, as OpenTelemetry asks.

    `others` are the URLs that the application's own exporters send to.
    """
    if given is not None:
        if (endpoint := _endpoint(given, complete=False, others=others)) is None:
            raise ValueError("endpoint= is an http or https URL, such as 'http://localhost:4318'")
        return endpoint
    name, url = _variable("ENDPOINT")
    if not url or os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower() == "none":
        return None
    protocol_name, protocol = _variable("PROTOCOL")
    if protocol.lower() == "grpc":
        _ignore(name, f"{protocol_name} says grpc, and only HTTP is spoken; spans go to files")
        return None
    if (endpoint := _endpoint(url, complete="_TRACES_" in name)) is None:
        _ignore(name, "it is not an http or https URL; spans go to files")
    return endpoint


def positive_number(name: str, default: float) -> float:
    text = os.environ.get(name, "").strip()
    try:
        number = float(text or default)
    except ValueError:
        number = 0
    if number > 0 and isfinite(number):
        return number
    _ignore(name, f"{text!r} is not a number above 0")
    return default


def _endpoint(url: object, *, complete: bool, others: Collection[str] = ()) -> OtlpEndpoint | None:
    if not isinstance(url, str) or not url.strip().isprintable() or " " in url.strip():
        return None
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return None
    except ValueError:
        return None
    path = parts.path if complete else parts.path.rstrip("/").removesuffix(_PATH) + _PATH
    is_meant = _variables_are_for(url.strip(), others)
    headers = _headers() if is_meant else {}
    from_variables = headers.get("authorization")
    login, _, host = parts.netloc.rpartition("@")
    if login:
        headers["authorization"] = f"Basic {b64encode(unquote(login).encode()).decode()}"
    if token := os.environ.get("WHICHLAYER_TOKEN", "").strip():
        if _HEADER_VALUE.fullmatch(token):
            headers.setdefault("authorization", f"Bearer {token}")
        else:
            _ignore("WHICHLAYER_TOKEN", "a header can only carry printable ASCII")
    return OtlpEndpoint(
        parts._replace(netloc=host, path=path, fragment="").geturl(),
        tuple(headers.items()),
        _timeout(),
        _compression(),
        _variable("CERTIFICATE")[1] or None,
        (is_meant and _variable("CLIENT_CERTIFICATE")[1]) or None,
        (is_meant and _variable("CLIENT_KEY")[1]) or None,
        has_own_login=headers.get("authorization") != from_variables,
    )


def _variables_are_for(url: str, others: Collection[str]) -> bool:
    """Whether the credentials in OpenTelemetry's variables are this server's, and no vendor's."""
    if named := _variable("ENDPOINT")[1]:
        return _origin(named) == _origin(url)
    return not others or _origin(url) in map(_origin, others)


def _origin(url: str) -> object:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return url


def _headers() -> dict[str, str]:
    variable, text = _variable("HEADERS")
    headers = {}
    for place, entry in enumerate(text.split(","), 1):
        name, equals, value = (unquote(part).strip() for part in entry.partition("="))
        if equals and _HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value):
            headers[name.lower()] = value
        elif entry.strip():
            # The entry is not quoted, since it may be a key.
            _ignore(f"entry {place} of {variable}", "it is not name=value in printable ASCII")
    return {name: value for name, value in headers.items() if name not in _OUR_HEADERS}


def _timeout() -> float:
    # The specification counts in milliseconds and OpenTelemetry's Python exporter in seconds.
    number = positive_number(_variable("TIMEOUT")[0], 10)
    return min(number / 1000 if number > 120 else number, 3600)


def _compression() -> str:
    name, value = _variable("COMPRESSION")
    if value.lower() in ("gzip", "deflate", "none"):
        return value.lower()
    if value:
        _ignore(name, f"{value!r} is not gzip, deflate or none")
    return "none"


def _variable(setting: str) -> tuple[str, str]:
    """The name and value of the variable for traces, or else of the one for all signals."""
    name = f"{_PREFIX}TRACES_{setting}"
    if not os.environ.get(name, "").strip():
        name = _PREFIX + setting
    return name, os.environ.get(name, "").strip()


def _ignore(what: str, why: str) -> None:
    log.warning("whichlayer: %s is ignored: %s", what, why)
