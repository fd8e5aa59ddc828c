"""Getting one completion from one model: retried, fitted to the server, and paid for."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

from whichlayer_collector._dialects import Price
from whichlayer_evaluators._model import InputError, JudgeUsage, shortened
from whichlayer_evaluators._scoring.judges.client import wire
from whichlayer_evaluators._scoring.judges.client.complaints import (
    Meaning,
    complaint_in,
    meaning_of,
    smaller_room,
)
from whichlayer_evaluators._scoring.judges.client.connection import Connection, Response
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError
from whichlayer_evaluators._scoring.judges.client.limits import CallLimits
from whichlayer_evaluators._scoring.judges.client.metering import cost_of, record
from whichlayer_evaluators._scoring.judges.client.replies import encodable
from whichlayer_evaluators._scoring.judges.client.retries import retry_after, with_retries
from whichlayer_evaluators._settings import JudgeSettings

_TOKENS_OF_TEMPLATE = 100


@dataclass(frozen=True, slots=True)
class _Transient:
    error: JudgeError
    wait: float | None = None


class ChatModel:
    def __init__(
        self, judge: JudgeSettings, prices: Mapping[str, Price], limits: CallLimits, capped: bool
    ) -> None:
        self._judge, self._prices, self._limits, self._capped = judge, prices, limits, capped
        self._connection = Connection(judge)
        self.url = self._connection.url
        self.adjustments: frozenset[str] = frozenset()
        self._most_room: int | None = None
        self._has_answered = False
        self._lock = threading.Lock()

    def check(self) -> None:
        """Refuse what is sure to fail, before anything is called."""
        self._connection.check_key()
        if self._capped and self.cost(1, 1) is None:
            model = self._judge.model
            raise InputError(
                f"the price of '{model}' at {self.url} is unknown, so a spending cap cannot"
                f' be kept. Give input and output under [prices."{model}"]; 0 if it is free.'
            )

    def cost(self, sent: int | None, received: int | None) -> float | None:
        return cost_of(self._judge.model, self.url, self._prices, sent, received)

    def complete(self, messages: wire.Messages, schema: wire.Schema, room: int) -> wire.Completion:
        """`room` is the `max_tokens` to ask for. The server may grant less."""

        def attempt() -> wire.Completion | _Transient:
            nonlocal room
            room = min(room, self._most_room or room)
            while isinstance(outcome := self._send(messages, schema, room), int):
                room = outcome
            return outcome

        outcome = with_retries(
            attempt,
            self._judge.retries,
            may_pass=lambda outcome: isinstance(outcome, _Transient),
            wait_asked=lambda outcome: outcome.wait if isinstance(outcome, _Transient) else None,
            pause=lambda _, seconds: self._limits.pause(seconds),
        )
        if isinstance(outcome, wire.Completion):
            return outcome
        if outcome.error.cause == "unreachable" and not self._has_answered:
            self._stop(f"cannot be reached ({outcome.error})", "Is it running?")
        raise outcome.error

    def _send(
        self, messages: wire.Messages, schema: wire.Schema, room: int
    ) -> wire.Completion | _Transient | int:
        """A number means that the request has been changed: send it again, with that room."""
        # No token is shorter than a byte.
        longest = sum(len(each["content"].encode()) for each in messages) + _TOKENS_OF_TEMPLATE
        most = (self.cost(longest, room) or 0) if self._capped else 0
        with self._limits.call(most) as charge:
            adjustments = self.adjustments
            options = wire.parameters(self._judge.temperature, room, schema, adjustments)
            try:
                response = self._connection.post(messages, options)
            except JudgeError as error:
                # A call that timed out may still be billed, so its charge stands.
                if error.cause != "timeout":
                    charge.amount = 0
                return _Transient(error)
            if (completion := wire.completion_in(response.status, response.body, room)) is None:
                charge.amount = 0
                return self._after_failure(response, adjustments, room)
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

    def _after_failure(
        self, response: Response, tried: frozenset[str], room: int
    ) -> _Transient | int:
        status, raw = response.status, self._connection.without_key(response.body)
        complaint = encodable(complaint_in(raw))
        meaning = meaning_of(complaint)
        said = f"HTTP {status}: {shortened(complaint, 300) or 'no message'}"
        self._stop_if_hopeless(status, meaning, said)
        if meaning is Meaning.FILTERED:
            raise JudgeError("refused", said, raw)
        is_about_request = status in (400, 422)
        if is_about_request and (smaller := smaller_room(complaint, room)):
            # What a prompt leaves of the context differs each time. A model's own limit does not.
            if meaning is not Meaning.TOO_LONG:
                self._most_room = smaller
                self._adjust(wire.LESS_ROOM)
            return smaller
        if meaning is Meaning.TOO_LONG or status == 413:
            raise JudgeError("too_long", f"the prompt does not fit the model ({said})", raw)
        if is_about_request and (change := wire.adjustment_for(complaint, tried)):
            self._adjust(change)
            return room
        if status in (200, 408, 409, 429) or status >= 500:
            error = JudgeError("throttled" if status == 429 else "server", said, raw)
            return _Transient(error, retry_after(response.headers, raw))
        raise JudgeError("rejected", said, raw)

    def _stop_if_hopeless(self, status: int, meaning: Meaning | None, said: str) -> None:
        is_first = not self._has_answered
        if status == 401 or meaning is Meaning.BAD_KEY or (status == 403 and is_first):
            where = self._connection.key_name or "api_key_env under [[judges]]"
            self._stop(f"refused access ({said})", f"Check {where}.")
        if status == 402 or meaning is Meaning.NO_QUOTA:
            self._stop(f"has no quota left ({said})", "Add credit, or use another judge.")
        if status in (404, 405) and is_first:
            remedy = "Check the model, and the address's /v1."
            if self._connection.is_azure:
                remedy = "Give the deployment's name as model, and end the address in /openai/v1."
            self._stop(f"was not found ({said})", remedy)
        if meaning is Meaning.UNUSABLE and is_first:
            self._stop(f"cannot be used ({said})", "Mend that, or use another judge.")

    def _adjust(self, change: str) -> None:
        with self._lock:
            self.adjustments |= {change}

    def _stop(self, problem: str, remedy: str) -> NoReturn:
        self._limits.stop(f"the judge '{self._judge.label}' at {self.url} {problem}. {remedy}")
