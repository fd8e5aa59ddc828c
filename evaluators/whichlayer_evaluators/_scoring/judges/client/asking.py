"""Asking a model for a reply of a given shape, on any OpenAI-compatible endpoint."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from whichlayer_evaluators._model import JudgeUsage, shortened
from whichlayer_evaluators._scoring.judges.client.cache import Cache, CachedReply, key_of
from whichlayer_evaluators._scoring.judges.client.chat_model import ChatModel
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError
from whichlayer_evaluators._scoring.judges.client.limits import CallLimits
from whichlayer_evaluators._scoring.judges.client.metering import record
from whichlayer_evaluators._scoring.judges.client.replies import (
    M,
    encodable,
    read_reply,
    read_text,
    schema_of,
)
from whichlayer_evaluators._scoring.judges.client.wire import Messages, Schema
from whichlayer_evaluators._settings import JudgeSettings

T = TypeVar("T")

_MORE_ROOM = 4
_BYTES_A_TOKEN = 4
TYPICAL_REPLY_TOKENS = 300
# Prose has about 4 characters a token, and rows of spaces or dashes are left out of the count.
_MOST_LETTERS_A_TOKEN = 8
_SHORTEST_CONTEXT = 2000


class JudgeClient:
    """Safe to use from several threads."""

    def __init__(
        self, settings: JudgeSettings, chat: ChatModel, limits: CallLimits, cache: Cache | None
    ) -> None:
        self.name, self.model = settings.label, settings.model
        self.weight, self.repeats = settings.weight, settings.repeats
        self.url = chat.url
        self.settings, self._chat, self.limits = settings, chat, limits
        self._cache = cache

    def ask(
        self,
        system: str,
        user: str,
        reply: type[M],
        *,
        repeat: int = 0,
        validate: Callable[[M], None] | None = None,
    ) -> M:
        """The judge's reply, or JudgeError. JudgeStopped means that no question can succeed.

        `validate` raises ValueError for a reply that does not fit the question. A bad reply gets
        one chance of repair, and is never cached. Each `repeat` is a question of its own.
        """
        schema = schema_of(reply)
        # Some servers enforce a schema without showing it to the model, and some ignore it.
        shape = f"Reply with one JSON object that fits this schema:\n{json.dumps(schema)}"
        messages = _messages(f"{system}\n\n{shape}" if system else shape, user)
        return self._ask(messages, schema, lambda text: read_reply(text, reply, validate), repeat)

    def ask_for_text(self, system: str, user: str) -> str:
        """A reply of any shape, without the thinking before it. Raises as `ask` does."""
        return self._ask(_messages(system, user), None, read_text, 0)

    def _ask(self, messages: Messages, schema: Schema, read: Callable[[str], T], repeat: int) -> T:
        if self._cache is None:
            return read(self._sound_text(messages, schema, read))
        sampling = self.settings.temperature, self.settings.max_tokens
        key = key_of(self.url, self.model, self.name, sampling, messages, repeat)
        with self._cache.locked(key):
            if (entry := self._cache.get(key)) is not None:
                with suppress(JudgeError):
                    known = read(entry.text)
                    record(JudgeUsage(judge=self.name, cached=1, adjustments=entry.adjustments))
                    return known
            text = self._sound_text(messages, schema, read)
            adjustments = tuple(sorted(self._chat.adjustments))
            self._cache.put(key, CachedReply(text=text, adjustments=adjustments))
        return read(text)

    def halt(self) -> None:
        """Let no further call start, of this judge or of those opened with it."""
        self.limits.halt("the run was stopped.")

    def _sound_text(self, messages: Messages, schema: Schema, read: Callable[[str], object]) -> str:
        room, repaired = self.settings.max_tokens, False
        while True:
            got = self._chat.complete(messages, schema, room)
            if got.refusal is not None:
                raise JudgeError("refused", shortened(got.refusal, 200), got.refusal)
            _require_whole_prompt(messages, got.input_tokens)
            if got.cut and got.room < room:
                why = f"cut off at {got.room:,} tokens, and the server refused to give more"
                raise JudgeError("truncated", why, got.text)
            if got.cut and room > self.settings.max_tokens:
                remedy = "Raise max_tokens under [[judges]]"
                raise JudgeError("truncated", f"cut off at {room:,} tokens. {remedy}", got.text)
            if got.cut:
                room *= _MORE_ROOM
                continue
            try:
                read(got.text)
            except JudgeError as error:
                if repaired:
                    raise
                repaired = True
                wanted = "reply" if schema is None else "JSON object"
                request = f"That reply cannot be used ({error}). Send the whole {wanted} again."
                messages = [
                    *messages,
                    {"role": "assistant", "content": got.text.strip() or "(nothing)"},
                    {"role": "user", "content": encodable(request)},
                ]
            else:
                return got.text


class DryRunClient(JudgeClient):
    """Answers from the cache, and otherwise counts the call that it would have made."""

    def _sound_text(self, messages: Messages, schema: Schema, read: Callable[[str], object]) -> str:
        sent = sum(len(each["content"].encode()) for each in messages) // _BYTES_A_TOKEN
        received = min(TYPICAL_REPLY_TOKENS, self.settings.max_tokens)
        cost = self._chat.cost(sent, received)
        record(
            JudgeUsage(
                judge=self.name, calls=1, input_tokens=sent, output_tokens=received, cost=cost
            )
        )
        raise JudgeError("dry_run", "no call was made")


def _messages(system: str, user: str) -> Messages:
    opening = [{"role": "system", "content": encodable(system)}] if system else []
    return [*opening, {"role": "user", "content": encodable(user)}]


def _require_whole_prompt(messages: Messages, counted: int | None) -> None:
    """Some servers drop what does not fit their context, and answer as if they had read it."""
    if counted is None or counted < _SHORTEST_CONTEXT:
        return
    letters = sum(sum(map(str.isalnum, each["content"])) for each in messages)
    if letters > counted * _MOST_LETTERS_A_TOKEN:
        raise JudgeError(
            "too_long",
            f"the server read only {counted:,} tokens of a prompt of {letters:,} letters."
            " Give it a longer context",
        )
