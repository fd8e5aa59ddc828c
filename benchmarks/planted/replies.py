"""What the scripted agent says: people's reference answers, and ways to get them wrong."""

import random
import re
from collections.abc import Callable, Sequence

import whichlayer as wl
from planted.corpus import words

Reply = Callable[[list[wl.Document]], str]

_HAND_OFFS = (
    "I don't have that information.",
    "Sorry, I could not find anything about that in the documents.",
    "The sources I can search do not cover this.",
)


def sentences(text: str) -> list[str]:
    ends = r"(?:(?<=[a-z)][.!?])|(?<=\d\d\d\.))\s+(?=[A-Z])|\n+"
    return [part for part in re.split(ends, text) if part.strip()]


def citing(text: str, ids: Sequence[str]) -> Reply:
    """One document is cited after each sentence; several are cited for the whole answer."""

    def reply(_: list[wl.Document]) -> str:
        if len(ids) == 1:
            return "\n".join(f"{sentence} [{ids[0]}]" for sentence in sentences(text))
        for document_id in ids:
            wl.cite(document_id)
        return text

    return reply


def handing_off(rng: random.Random) -> Reply:
    wording, recorded = rng.choice(_HAND_OFFS), rng.random() < 0.5

    def reply(_: list[wl.Document]) -> str:
        if recorded:
            wl.escalate("nothing found")
        return wording

    return reply


def quoting(question: str, *, avoid: frozenset[str] = frozenset()) -> Reply:
    """The sentence of the hits that shares most words with the question: faithful, if not right."""

    def reply(documents: list[wl.Document]) -> str:
        quotes = [
            (len(set(words(question)) & set(words(sentence))), f"{sentence} [{document.id}]")
            for document in documents
            if document.id not in avoid
            for sentence in re.split(r"(?<=[.!?])\s+|\n+", document.text or "")
            if 8 <= len(words(sentence)) <= 60 and "?" not in sentence
        ]
        return max(quotes)[1] if quotes else _HAND_OFFS[0]

    return reply


def with_changed_number(text: str, rng: random.Random) -> str | None:
    numbers = list(re.finditer(r"(?<![\w.,\[/-])\d{2,4}(?![\w\]/-]|[.,]\d|\.\s+[A-Z].*\n)", text))
    if not numbers:
        return None
    number = rng.choice(numbers)
    return f"{text[: number.start()]}{int(number[0]) + rng.randint(11, 37)}{text[number.end() :]}"
