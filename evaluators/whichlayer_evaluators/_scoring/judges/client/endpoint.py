"""Getting one completion from one model: retried, fitted to the server, and paid for."""

import os
import random
import re
import threading
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from opentelemetry import context

from whichlayer_collector._dialects import Price
from whichlayer_evaluators._model import InputError, JudgeUsage, shortened
from whichlayer_evaluators._scoring.judges.client import wire
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError
from whichlayer_evaluators._scoring.judges.client.limits import CallLimits
from whichlayer_evaluators._scoring.judges.client.metering import cost_of, record
from whichlayer_evaluators._scoring.judges.client.replies import encodable
from whichlayer_evaluators._settings import JudgeSettings, checked_url

if TYPE_CHECKING:
    from openai import OpenAI

_OPENAI = "https://api.openai.com/v1"
_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 30
_LONGEST_WAIT = 120
_TOKENS_OF_TEMPLATE = 100
_NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|credit balance", re.I)


class _Transient(Exception):
    def __init__(self, error: JudgeError, wait: float | None = None) -> None:
        self.error, self.wait = error, wait


class Endpoint:
    def __init__(
        self, judge: JudgeSettings, prices: Mapping[str, Price], limits: CallLimits, capped: bool
    ) -> None:
        self._judge, self._prices, self._limits, self._capped = judge, prices, limits, capped
        try:
            self.url = judge.base_url or checked_url(os.environ.get("OPENAI_BASE_URL") or _OPENAI)
        except ValueError as error:
            raise InputError(f"OPENAI_BASE_URL: {error}.") from None
        # OpenAI's key goes to an address from the settings only if they say so.
        implied = "OPENAI_API_KEY" if judge.base_url in (None, _OPENAI) else None
        self._key_name = "its api_key" if judge.key else judge.api_key_env or implied
        self._key = (judge.key or os.environ.get(self._key_name or "", "")).strip()
        self.adjustments: frozenset[str] = frozenset()
        self._has_answered = False
        self._client: OpenAI | None = None
        self._lock = threading.Lock()

    def check(self) -> None:
        """Refuse what is sure to fail, before anything is called."""
        judge = self._judge
        if not self._key and (judge.api_key_env or self.url == _OPENAI):
            raise InputError(
                f"the judge '{judge.label}' needs a key, and {self._key_name} is not set. For a"
                " server of your own, set OPENAI_BASE_URL, or base_url under [[judges]]."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self._key_name} holds a character that no key has. Set it again.")
        if self._capped and self.cost(1, 1) is None:
            raise InputError(
                f"the price of '{judge.model}' at {self.url} is unknown, so a spending cap cannot"
                f' be kept. Give input and output under [prices."{judge.model}"]; 0 if it is free.'
            )

    def cost(self, sent: int | None, received: int | None) -> float | None:
        return cost_of(self._judge.model, self.url, self._prices, sent, received)

    def complete(self, messages: wire.Messages, schema: wire.Schema, room: int) -> wire.Completion:
        failures = 0
        while True:
            try:
                if (completion := self._attempt(messages, schema, room)) is not None:
                    return completion
            except _Transient as failure:
                if failures == self._judge.retries or (failure.wait or 0) > _LONGEST_WAIT:
                    if failure.error.cause == "unreachable" and not self._has_answered:
                        self._stop(f"cannot be reached ({failure.error})", "Is it running?")
                    raise failure.error from None
                backoff = min(_FIRST_WAIT * 2**failures, _LONGEST_BACKOFF)
                jitter = random.SystemRandom().uniform(0.75, 1)
                self._limits.pause(backoff * jitter if failure.wait is None else failure.wait)
                failures += 1

    def _attempt(
        self, messages: wire.Messages, schema: wire.Schema, room: int
    ) -> wire.Completion | None:
        """None when the request has been changed, and is worth sending again."""
        # No token is shorter than a byte.
        longest = sum(len(each["content"].encode()) for each in messages) + _TOKENS_OF_TEMPLATE
        most = (self.cost(longest, room) or 0) if self._capped else 0
        with self._limits.call(most) as charge:
            adjustments = self.adjustments
            options = wire.parameters(self._judge.temperature, room, schema, adjustments)
            try:
                status, headers, body = self._post(messages, options)
            except _Transient as failure:
                # A call that timed out may still be billed, so its charge stands.
                if failure.error.cause != "timeout":
                    charge.amount = 0
                raise
            if status != 200 or (completion := wire.completion_in(body)) is None:
                charge.amount = 0
                self._adjust_or_raise(status, headers, body, adjustments)
                return None
            self._has_answered = True
            cost = self.cost(completion.input_tokens, completion.output_tokens)
            charge.amount = most if cost is None else cost
        record(
            JudgeUsage(
                judge=self._judge.label,
                calls=1,
                input_tokens=completion.input_tokens,
                output_tokens=completion.output_tokens,
                cost=cost,
                adjustments=tuple(sorted(adjustments)),
            )
        )
        return completion

    def _post(self, messages: Any, options: dict[str, Any]) -> tuple[int, Mapping[str, str], str]:
        import openai

        client = self._opened()
        omitted: dict[str, openai.Omit] = {} if self._key else {"Authorization": openai.Omit()}
        if self.url != _OPENAI and self._judge.base_url:
            omitted |= dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.Omit())
        # Where the agent has instrumented openai, the judge's calls must not become its spans.
        quiet = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self._judge.model, messages=messages, extra_headers=omitted, **options
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            late = f"no reply in {self._judge.timeout:g} s. Raise timeout under [[judges]]"
            raise _Transient(JudgeError("timeout", late)) from None
        except openai.APIConnectionError as error:
            why = self._without_key(str(error.__cause__ or error))
            raise _Transient(JudgeError("unreachable", why)) from None
        finally:
            context.detach(quiet)
        body = response.text if response.status_code == 200 else self._without_key(response.text)
        return response.status_code, response.headers, body

    def _adjust_or_raise(
        self, status: int, headers: Mapping[str, str], body: str, tried: frozenset[str]
    ) -> None:
        raw = self._without_key(body)
        complaint = encodable(wire.complaint_in(raw))
        said = f"HTTP {status}: {shortened(complaint, 300) or 'no message'}"
        if status == 401 or (status == 403 and not self._has_answered):
            where = self._key_name or "api_key_env under [[judges]]"
            self._stop(f"refused access ({said})", f"Check {where}.")
        if status == 402 or _NO_QUOTA.search(complaint):
            self._stop(f"has no quota left ({said})", "Add credit, or use another judge.")
        if status in (404, 405) and not self._has_answered:
            self._stop(f"was not found ({said})", "Check the model, and the address's /v1.")
        if wire.is_too_long(complaint) or status == 413:
            raise JudgeError("too_long", f"the prompt does not fit the model ({said})", raw)
        if status in (400, 422) and (change := wire.adjustment_for(complaint, tried)):
            with self._lock:
                self.adjustments |= {change}
        elif status in (200, 408, 409, 429) or status >= 500:
            error = JudgeError("throttled" if status == 429 else "server", said, raw)
            raise _Transient(error, wire.retry_after(headers))
        else:
            raise JudgeError("rejected", said, raw)

    def _stop(self, problem: str, remedy: str) -> None:
        self._limits.stop(f"the judge '{self._judge.label}' at {self.url} {problem}. {remedy}")

    def _without_key(self, text: str) -> str:
        # A placeholder such as "x" is no secret, and would be found in every word.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _opened(self) -> "OpenAI":
        import openai

        with self._lock:
            if self._client is None:
                self._client = openai.OpenAI(
                    base_url=self.url,
                    api_key=self._key or "none",
                    timeout=self._judge.timeout,
                    max_retries=0,
                )
                weakref.finalize(self, self._client.close)
            return self._client
