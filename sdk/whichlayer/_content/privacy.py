"""What may be recorded."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from whichlayer._content.marks import REDACTED

Rule = Callable[[str], str] | str | re.Pattern[str]
Redaction = Rule | Iterable[Rule]


@dataclass(frozen=True, slots=True)
class Privacy:
    capture_content: bool = True
    redact: Callable[[str], str] | None = None


OPEN = Privacy()


def redactor(redaction: Redaction) -> Callable[[str], str]:
    """One function that applies every rule in turn."""
    several = isinstance(redaction, Iterable) and not isinstance(redaction, str | bytes)
    rules = [_compiled(rule) for rule in (redaction if several else [redaction])]  # type: ignore[union-attr]

    def redact(text: str) -> str:
        for rule in rules:
            text = rule(text)
        return text

    return redact


def _compiled(rule: object) -> Callable[[str], str]:
    if callable(rule):
        return rule
    if not isinstance(rule, str | re.Pattern):
        raise TypeError(
            "redact= takes a function from text to text, a regular expression, or a list of "
            f"those, not {type(rule).__name__}"
        )
    try:
        return partial(re.compile(rule).sub, REDACTED)
    except re.error as error:
        raise ValueError(f"redact= was given a broken regular expression: {error}") from None
