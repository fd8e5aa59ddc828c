"""Filling in a request. It takes one pass, so what is put in is never read as a placeholder."""

import json
import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, quote_plus, urlencode

from pydantic import JsonValue

from whichlayer_evaluators._model import Case, InputError, counted, is_conversation, listed
from whichlayer_evaluators._settings import PLACEHOLDER, SECRET, EndpointSettings

_log = logging.getLogger("whichlayer")
_HEADER_SAFE = "".join(chr(code) for code in range(32, 127) if chr(code) != "%")
# A shorter value is no key, and hiding it would garble the answers that are scored.
_SHORTEST_SECRET = 6
_OWN = frozenset({"question", "history", "messages", "case"})
_CONVERSATION = "conversation_id"
"""Made anew for each trial, unless the case or --set gives it."""


@dataclass(frozen=True, slots=True, repr=False)
class Request:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None


class Template:
    def __init__(
        self, name: str, settings: EndpointSettings, values: Mapping[str, JsonValue]
    ) -> None:
        """Refuses a secret that is not set, and a value that has no place."""
        self._name, self._settings, self._values = name, settings, values
        self._used = settings.placeholders
        self._secrets = {
            each: _secret(name, each.removeprefix(SECRET))
            for each in sorted(self._used)
            if each.startswith(SECRET)
        }
        if unknown := values.keys() - (self._used - _OWN - self._secrets.keys()):
            raise InputError(
                f"--set gives {listed(sorted(unknown))}, and target '{name}' has no placeholder"
                " of its own by that name."
            )

    def check(self, cases: Sequence[Case]) -> None:
        """Refuse cases that leave a placeholder empty. Warn of what will not be sent."""
        for case in cases:
            if clash := case.inputs.keys() & self._values.keys():
                raise InputError(
                    f"both --set and the inputs of case '{case.id}' give {listed(sorted(clash))}."
                    " Remove one of them."
                )
            if missing := sorted(self._used - self._supplied(case, "", [], "").keys()):
                raise InputError(
                    f"target '{self._name}' needs {listed(missing)}, which nothing supplies for"
                    f" case '{case.id}'. Add it to the case's inputs, or pass --set"
                    f" {missing[0]}=VALUE. An environment variable is written {{{{env.NAME}}}}."
                )
        remembers = _CONVERSATION in self._used
        unsent = sum(bool(c.history) or (is_conversation(c) and not remembers) for c in cases)
        if unsent and not self._used & {"history", "messages"}:
            _log.warning(
                "warning: target '%s' has no {{history}}, so it will not get that from %s",
                self._name,
                counted(unsent, "case"),
            )

    def request(
        self, case: Case, question: str, history: Sequence[JsonValue], conversation_id: str
    ) -> Request:
        settings, given = self._settings, self._supplied(case, question, history, conversation_id)

        def in_text(text: str, encode: Callable[[str], str] = str) -> str:
            return PLACEHOLDER.sub(lambda found: encode(_text(given[found[1]])), text)

        def in_json(value: JsonValue) -> JsonValue:
            if isinstance(value, str):
                whole = PLACEHOLDER.fullmatch(value)
                return given[whole[1]] if whole else in_text(value)
            if isinstance(value, dict):
                return {key: in_json(item) for key, item in value.items()}
            return list(map(in_json, value)) if isinstance(value, list) else value

        def in_header(found: re.Match[str]) -> str:
            return self._secrets.get(found[1]) or _for_header(_text(given[found[1]]))

        url = in_text(settings.url, _for_url)
        pairs = [
            (key, _text(item))
            for key, value in settings.params.items()
            for item in (map(in_json, value) if isinstance(value, list) else [in_json(value)])
        ]
        if pairs:
            url += ("&" if "?" in url else "?") + urlencode(pairs, errors="replace")
        # Some servers stream only if asked to, and a path is most often one into their JSON.
        accept = "*/*" if settings.answer is True else "application/json"
        headers = {"accept": accept, "user-agent": "whichlayer"}
        body = None
        if settings.body is not None:
            body = json.dumps(in_json(settings.body)).encode()
            headers["content-type"] = "application/json"
        for name, text in settings.headers.items():
            headers[name.lower()] = PLACEHOLDER.sub(in_header, text).strip()
        return Request(settings.method or ("POST" if body else "GET"), url, headers, body)

    def without_secrets(self, text: str, shortest: int = _SHORTEST_SECRET) -> str:
        """For whatever an endpoint sends back, since it may repeat the request."""
        for name, secret in sorted(self._secrets.items(), key=lambda item: -len(item[1])):
            if len(secret) >= shortest:
                escaped = json.dumps(secret)[1:-1]
                encoded = _for_url(secret), quote(secret), quote_plus(secret)
                for form in (*encoded, escaped.replace("/", "\\/"), escaped, secret):
                    text = text.replace(form, f"<{name}>")
        return text

    def _supplied(
        self, case: Case, question: str, history: Sequence[JsonValue], conversation_id: str
    ) -> dict[str, JsonValue]:
        return {
            _CONVERSATION: conversation_id,
            **case.inputs,
            **self._values,
            **self._secrets,
            "question": question,
            "case": case.id,
            "history": [*history],
            "messages": [*history, {"role": "user", "content": question}],
        }


def _secret(target: str, variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise InputError(f"target '{target}' needs the environment variable {variable}. Set it.")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Set it again.")
    return value


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _for_url(text: str) -> str:
    encoded = quote(text, safe="", errors="replace")
    # As a segment of a path, dots alone would lead to another path.
    return encoded if encoded.strip(".") else encoded.replace(".", "%2E")


def _for_header(text: str) -> str:
    return quote(text, safe=_HEADER_SAFE, errors="replace")
