"""Other ways to say a short reference, each of which is still the whole answer."""

import re
from collections.abc import Iterator

from whichlayer_evaluators._scoring.text import NEGATIONS, Kind, Token, tokens
from whichlayer_evaluators._scoring.verifier.names import is_spelling_of

_NAME = r"[^\W\d_a-z][\w'’.-]*"
_ASIDE = re.compile(r" ?\((?:(?P<accept>accept|or|also|aka) )?(?P<inside>[^()]*)\)", re.IGNORECASE)
_CLAUSE = re.compile(r",? (?:who|which|whose) .*")
_OPENER = re.compile(r"^(?:in|at|on|to|from|by|the|an?|dr|sir|mrs?)\.? ", re.IGNORECASE)
_DESCRIBED = re.compile(rf"(?:[\w'’-]+ ){{0,3}}[a-z]{{4,}},? (?P<name>{_NAME}(?: {_NAME})+)\.?")
_PERSON = re.compile(rf"{_NAME}(?: {_NAME}){{1,3}}")
_FOOTNOTE = re.compile(r"(?<=[a-z]{3})\d{1,2}(?=[.,;]?(?:\s|$))|(?<=[a-z])[⁰¹²³⁴-⁹]+")
_YEAR_FOOTNOTE = re.compile(r"\b((?:1[5-9]|20)\d\d)\d{1,2}(?=[.,](?:\s|$))")
_RUN_TOGETHER = re.compile(
    r"\b(by|in|on|is|was|as|the|of|and|are|at|called)(?=[A-Z][a-z]|\d{2}|the\b)"
)
_QUOTED = re.compile(r'["“][^"“”\n]{3,80}["”]')
_ASKS_WHEN = re.compile(r"\b(?:when|year|date)\b", re.IGNORECASE)
_PLACE = re.compile(rf"(?P<name>{_NAME}(?: {_NAME})*), (?:{_NAME} ?){{1,3}}")


def untangled(answer: str, question: str) -> str:
    """Text copied from a page has words and footnote marks run together: "byAda Lovelace1"."""
    asked = re.sub(r"\W", "", question).casefold()

    def blanked(quote: re.Match[str]) -> str:
        return " " if re.sub(r"\W", "", quote[0]).casefold() in asked else quote[0]

    # The "can't" of a title that the question names is no denial.
    answer = _QUOTED.sub(blanked, answer)
    answer = _RUN_TOGETHER.sub(r"\1 ", _FOOTNOTE.sub("", answer))
    return _YEAR_FOOTNOTE.sub(r"\1", answer) if _ASKS_WHEN.search(question) else answer


def wordings(reference: str, question: str) -> Iterator[str]:
    """The reference without its asides, and each of its alternatives.

    One with a figure is not cut further, nor one with a negation at all: any part may be the point.
    """
    if any(token.key in NEGATIONS for token in tokens(reference)):
        return
    yield from (aside["inside"] for aside in _ASIDE.finditer(reference) if aside["accept"])
    bare = _CLAUSE.sub("", _ASIDE.sub("", reference)).strip(' ".')
    if not bare or any(map(str.isdigit, bare)):
        yield bare
        return
    if (place := _PLACE.fullmatch(bare)) and re.search(r"\bwhere\b", question, re.IGNORECASE):
        yield place["name"]
    for choice in re.split(r" or |/", bare) if "," not in bare else [bare]:
        while (shorter := _OPENER.sub("", choice)) != choice:
            choice = shorter
        yield choice
        if described := _DESCRIBED.fullmatch(choice):
            yield described["name"]


def names_the_person(answer: str, reference: str, question: str) -> bool:
    """Whether the answer has the surname, and before it nothing but parts of the same name."""
    is_about_a_person = re.search(r"\bwho(?:se|m)?\b|\b(?:which|name)\b", question, re.IGNORECASE)
    if not is_about_a_person or not _PERSON.fullmatch(reference):
        return False
    *given, surname = (token.key for token in tokens(reference))
    read = tokens(answer)
    for at, token in enumerate(read):
        if given and token.text[0].isupper() and is_spelling_of(token.key, surname):
            before = list(_names_before(answer, read, at))
            if any(_is_form_of(word, given[0]) for word in before):
                return True
            if before and all(any(_is_form_of(word, part) for part in given) for word in before):
                return True
            if len(read) == 1 and question.lstrip()[:3].lower() == "who":
                return True
    return False


def _names_before(text: str, read: tuple[Token, ...], at: int) -> Iterator[str]:
    while at and read[at - 1].kind is Kind.WORD and read[at - 1].text[0].isupper():
        if text[read[at - 1].end : read[at].start].strip(' ."“”'):
            return
        at -= 1
        yield read[at].key


def _is_form_of(one: str, other: str) -> bool:
    """An initial, or Johnny for John."""
    short, long = sorted((one, other), key=len)
    return (len(short) != 2 and long.startswith(short)) or is_spelling_of(one, other)
