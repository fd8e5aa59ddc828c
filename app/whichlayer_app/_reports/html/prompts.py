"""A model's prompt, as its messages with their roles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from whichlayer_collector import StepKind, Trace
from whichlayer_collector._dialects import REMEMBERED

_BETWEEN_MESSAGES = "\n\n"
_FIRST_LINE = re.compile(r"(?:\A|\n\n)\s{0,20}(\S.*)")
_END = re.compile(r"\s{0,20}(?:\n\n|\Z)")
_MOST_MESSAGES = 30
_SHORT = 600
_ROLES = {"tool_call": "assistant"}


@dataclass(frozen=True, slots=True)
class Message:
    role: str | None
    """None for text that the trace knows from this prompt alone."""
    start: str
    left_out: int = 0
    """How many characters lie between `start` and `end`."""
    end: str = ""


class Prompts:
    """A step keeps its prompt as one text, in which the trace's own messages are found again."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    def messages(self, prompt: str, most: int) -> list[Message]:
        """In about `most` characters. A long message loses its middle: a question is at an end."""
        parts = list(self._parts(prompt))
        if len(parts) > _MOST_MESSAGES:
            middle = slice(1, 2 - _MOST_MESSAGES)
            parts[middle] = [(None, _BETWEEN_MESSAGES.join(text for _, text in parts[middle]))]
        each = max(_SHORT, most // max(sum(len(text) > _SHORT for _, text in parts), 1))
        return [
            Message(role, text)
            if len(text) <= each
            else Message(role, text[: each // 2], len(text) - each // 2 * 2, text[-(each // 2) :])
            for role, text in parts
        ]

    def _parts(self, prompt: str) -> Iterator[tuple[str | None, str]]:
        done = 0
        for paragraph in _FIRST_LINE.finditer(prompt):
            at = paragraph.start(1)
            for role, text in self._known.get(paragraph[1].strip(), ()) if at >= done else ():
                if prompt.startswith(text, at) and _END.match(prompt, at + len(text)):
                    if unknown := prompt[done:at].strip():
                        yield None, unknown
                    yield role, text
                    done = at + len(text)
                    break
        if unknown := prompt[done:].strip():
            yield None, unknown

    @cached_property
    def _known(self) -> dict[str, list[tuple[str, str]]]:
        """By its first line, each message's role and text. The longest come first."""
        trace = self._trace
        roles = {step.output: "assistant" for step in trace.steps_of(StepKind.MODEL)}
        roles |= {step.output: "tool" for step in trace.lookups}
        roles |= {each.text: "tool" for each in trace.given if each.source == REMEMBERED}
        roles |= {turn.content: _ROLES.get(turn.role, turn.role) for turn in trace.history}
        roles.update((text, "system") for text in trace.instructions)
        roles[trace.question] = "user"
        known = defaultdict(list)
        for text in sorted(filter(None, roles), key=len, reverse=True):
            known[text.lstrip().partition("\n")[0].strip()].append((roles[text], text.strip()))
        return known
