"""The recording of one call, which goes on its span."""

import inspect
import json
from collections.abc import Collection
from typing import Any

from whichlayer._tracing import NO_RESULT, Invocation
from whichlayer_evaluators._agents.recordings.freezing import Freezer, InexactError
from whichlayer_evaluators._agents.recordings.keys import digest, fingerprint, key_of


class Recorder:
    """It is whole, or else it holds only the reason why not. Nothing here disturbs the agent."""

    def __init__(self, invocation: Invocation, from_setup: Collection[object]) -> None:
        self.key: str | None = None
        self._from_setup = from_setup
        self._holders: list[int] = []
        dispatch = invocation.call.step.dispatch
        self._why = None if dispatch is None else dispatch.inexact
        self._freezer = Freezer()
        self._deferred: list[str] = []
        self._items: list[Any] = []
        self._arguments: list[object] = []
        try:
            self.key, self._holders, arguments = key_of(invocation, from_setup)
            self._before, self._arguments = fingerprint(arguments), arguments
        except Exception as fault:
            self._failed(fault)

    def key_with_secrets(self, invocation: Invocation) -> str:
        """The key that a store of format 0005 has for this call."""
        return key_of(invocation, self._from_setup, with_secrets=True)[0]

    def deferred(self, result: object) -> None:
        stream = "async stream" if inspect.isasyncgen(result) else "stream"
        self._deferred.append("coroutine" if inspect.iscoroutine(result) else stream)

    def add(self, item: object) -> None:
        if self._why is None:
            self._items.append(self._frozen(item))

    def mark_inexact(self, why: str) -> None:
        self._why = self._why or why

    def written(self, result: object, error: object, streamed: bool) -> str:
        """A checksum comes first, which shows whether the text was cut or redacted later."""
        content: dict[str, Any] = {"holders": self._holders, "deferred": self._deferred}
        if self._changed_an_argument():
            self.mark_inexact("it changes one of its arguments")
        if error is not None and not isinstance(error, Exception):
            self.mark_inexact("it was stopped before its end")
        elif error is not None:
            content["error"] = self._frozen(error)
        if streamed:
            content["items"] = self._items
        elif result is not NO_RESULT:
            content["value"] = self._frozen(result)
        try:
            text = json.dumps({"key": self.key, **content}, separators=(",", ":"))
        except ValueError as fault:
            self._failed(fault)
        if self._why is not None:
            text = json.dumps({"key": self.key, "why": self._why})
        return f"{digest(text)} {text}"

    def _changed_an_argument(self) -> bool:
        try:
            return bool(self._arguments) and fingerprint(self._arguments) != self._before
        except Exception:
            return True

    def _frozen(self, value: object) -> Any:
        try:
            return None if self._why else self._freezer.freeze(value)
        except Exception as fault:
            return self._failed(fault)

    def _failed(self, fault: Exception) -> None:
        # Another exception's message may quote the content.
        known = isinstance(fault, InexactError)
        self.mark_inexact(str(fault) if known else f"recording it raised {type(fault).__name__}")
