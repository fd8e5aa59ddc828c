"""Where a judge is, which key it gets, and one request to it."""

import os
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from opentelemetry import context

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError
from whichlayer_evaluators._settings import JudgeSettings, checked_url

if TYPE_CHECKING:
    from openai import OpenAI

_OPENAI = "https://api.openai.com/v1"
_START_OF_A_JWT = "eyJ"


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: str


class Connection:
    """Safe to use from several threads."""

    def __init__(self, judge: JudgeSettings) -> None:
        self._judge = judge
        try:
            self.url = judge.base_url or checked_url(os.environ.get("OPENAI_BASE_URL") or _OPENAI)
        except ValueError as error:
            raise InputError(f"OPENAI_BASE_URL: {error}.") from None
        self._query = dict(parse_qsl(urlsplit(self.url).query))
        self.is_azure = "api-version" in self._query or ".azure." in urlsplit(self.url).netloc
        # OpenAI's key goes to an address from the settings only if they say so.
        implied = "OPENAI_API_KEY" if judge.base_url in (None, _OPENAI) else None
        self.key_name = "its api_key" if judge.key else judge.api_key_env or implied
        self._key = (judge.key or os.environ.get(self.key_name or "", "")).strip()
        self._client: OpenAI | None = None
        self._opening = threading.Lock()

    def check_key(self) -> None:
        if not self._key and (self._judge.api_key_env or self.url == _OPENAI):
            problem = (
                f"the judge '{self._judge.label}' needs a key, and {self.key_name} is not set."
            )
            if self.url == _OPENAI:
                problem += (
                    " For a server of your own, set OPENAI_BASE_URL, or base_url under [[judges]]."
                )
            raise InputError(problem)
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self.key_name} holds a character that no key has. Set it again.")

    def post(self, messages: Any, options: dict[str, Any]) -> Response:
        """JudgeError where no response came."""
        import openai

        client = self._opened()
        # Where the agent has instrumented openai, the judge's calls must not become its spans.
        quiet = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self._judge.model, messages=messages, extra_headers=self._headers(), **options
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            late = f"no reply in {self._judge.timeout:g} s. Raise timeout under [[judges]]"
            raise JudgeError("timeout", late) from None
        except openai.APIConnectionError as error:
            why = self.without_key(str(error.__cause__ or error))
            raise JudgeError("unreachable", why) from None
        finally:
            context.detach(quiet)
        return Response(response.status_code, response.headers, response.text)

    def without_key(self, text: str) -> str:
        # A placeholder such as "x" is no secret, and would be found in every word.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _headers(self) -> dict[str, Any]:
        from openai import Omit

        headers: dict[str, Any] = {}
        if not self._key:
            headers["Authorization"] = Omit()
        elif self._query and not self._key.startswith(_START_OF_A_JWT):
            # Azure's dated API takes a key here, and only an Entra ID token as a bearer.
            headers["api-key"] = self._key
        if self.url != _OPENAI and self._judge.base_url:
            headers |= dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], Omit())
        return headers

    def _opened(self) -> "OpenAI":
        import openai

        with self._opening:
            if self._client is None:
                self._client = openai.OpenAI(
                    base_url=self.url.partition("?")[0],
                    default_query=self._query,
                    api_key=self._key or "none",
                    timeout=self._judge.timeout,
                    # Its own retries would pass the spending cap, and repeat an empty quota.
                    max_retries=0,
                )
                weakref.finalize(self, self._client.close)
            return self._client
