"""The parts of an answer that assert something."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from whichlayer import Document
from whichlayer_evaluators._scoring.text import Kind, Sentence, sentences, skim
from whichlayer_evaluators._scoring.verifier import phrases
from whichlayer_evaluators._scoring.verifier.answer_tables import TABLE, rows_in_words
from whichlayer_evaluators._scoring.verifier.citation_markers import (
    FENCED_CODE,
    blank,
    markers,
    without_markers,
)
from whichlayer_evaluators._scoring.verifier.passages import read_passage
from whichlayer_evaluators._scoring.verifier.promised_actions import promises
from whichlayer_evaluators._scoring.verifier.refusals import is_refusal, only_redirects
from whichlayer_evaluators._scoring.verifier.talk import (
    FRAME,
    asks_for_a_list,
    figures_in,
    is_question,
    is_talk,
)

_HEADING = re.compile(r"(?m)^[ \t]*(?:#{1,6} [^\n\d]{1,60}|\*\*[^\n*.\d]{1,40}\*\*:?)[ \t]*$")
_YES = re.compile(r"\W*yes\W*[.!]", re.IGNORECASE)
_GAP = re.compile(r"\([ ,;]*\)|(?<=\S)(?:  +,)* {2,}+(?=[.,;:!?。])")
_WILL_GRANT = re.compile(r"(?:\bwill|['’]ll) (?:give|issue|send|refund|waive|credit|apply)\b")
_LONGEST_ROW = 300
_TELLING = 300
"""How much of its start tells whether a clause is talk."""
_TOPIC = re.compile(r"(?:to|if|as for|regarding|about)\b", re.IGNORECASE)
_CONDITION = re.compile(
    r"\W*(?:\w+, )?(?:if|once|when|after|before|should|to|for)\b", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Claim:
    """An assertion without its citation markers, and where it stands in the answer."""

    text: str
    start: int
    end: int


class _Reading(NamedTuple):
    claims: tuple[Claim, ...]
    asides: tuple[Claim, ...]
    """Questions and refusals that hold a figure or a promise."""
    talk: tuple[str, ...]
    leads: tuple[Claim, ...]
    """Headings, and talk that opens a list. They say what the claims below them are about."""
    abstained: bool


def claims(answer: str, documents: Sequence[Document] = ()) -> list[Claim]:
    """The answer's statements, and such of its talk as holds a figure or a promise.

    Code, headings, questions and abstentions are left out. `documents` tells citation markers
    from other brackets.
    """
    return list(_read(answer, documents).claims)


def to_be_checked(answer: str, documents: Sequence[Document] = ()) -> list[Claim]:
    """The claims, and the questions and refusals that hold a figure or a promise."""
    reading = _read(answer, documents)
    return sorted((*reading.claims, *reading.asides), key=lambda claim: claim.start)


def outline(answer: str, documents: Sequence[Document] = ()) -> list[str]:
    """What is to be checked, among the headings and the lines that open a list."""
    reading = _read(answer, documents)
    parts = (*reading.claims, *reading.asides, *reading.leads)
    return [part.text for part in sorted(parts, key=lambda part: part.start)]


def talk_of(answer: str, documents: Sequence[Document] = ()) -> tuple[str, ...]:
    """The clauses that are no claims, less questions and abstentions."""
    return _read(answer, documents).talk


def abstains(answer: str, documents: Sequence[Document] = ()) -> bool:
    """Whether the answer says that it cannot tell, or hands off, and asserts nothing."""
    reading = _read(answer, documents)
    asserts = reading.claims or FENCED_CODE.search(answer) or _YES.match(answer)
    return reading.abstained and not asserts


def _read(answer: str, documents: Sequence[Document]) -> _Reading:
    return _read_unmarked(without_markers(answer, markers(answer, documents)))


@lru_cache(maxsize=64)
def _read_unmarked(text: str) -> _Reading:
    """Several checks read each answer."""
    text = FENCED_CODE.sub(blank, text)
    rows = [Claim(words, start, end) for start, end, words in rows_in_words(text) if words]
    if rows:
        text = TABLE.sub(blank, text)
    leads = [Claim(head[0].strip(" \t#*:"), *head.span()) for head in _HEADING.finditer(text)]
    if (body := _HEADING.sub(_unless_promising, text)).strip():
        text = body
    found = [row for row in rows if len(row.text) <= _LONGEST_ROW]
    found += [
        Claim(part.text, row.start, row.end)
        for row in rows
        if len(row.text) > _LONGEST_ROW
        for part in sentences(row.text)
    ]
    asides, talk = [], []
    abstained = False
    for sentence in _less_what_is_asked_for(text):
        plain = sentence.text.replace("’", "'")
        frame = FRAME.match(plain)
        if is_question(plain) and not (frame and frame[0].lower().count("you")):
            if _holds_something(question := _tidy(sentence.text)):
                asides.append(Claim(question, sentence.start, sentence.end))
            continue
        for start, end in _clauses(plain.rstrip("?") if frame else plain):
            start, end = start + sentence.start, end + sentence.start
            clause = _tidy(text[start:end])
            if is_refusal(clause.replace("’", "'")):
                abstained = True
                if _is_more_than_a_refusal(clause):
                    asides.append(Claim(clause, start, end))
                continue
            if phrases.ATTRIBUTION_CUE.search(clause.lower()):
                clause = _tidy(phrases.ATTRIBUTION.sub("  ", clause))
            if not is_talk(clause) or _holds_something(clause):
                found.append(Claim(clause, start, end))
            else:
                talk.append(clause)
                leads += [Claim(clause, start, end)] if clause.rstrip("*").endswith(":") else []
    if abstained:
        found = [claim for claim in found if not _only_redirects(claim.text)]
    found.sort(key=lambda claim: claim.start)
    return _Reading(tuple(found), tuple(asides), tuple(talk), tuple(leads), abstained)


def _less_what_is_asked_for(text: str) -> Iterator[Sentence]:
    is_wanted, end = False, 0
    for sentence in sentences(text):
        is_wanted = is_wanted and bool(text[end : sentence.start].strip())
        if not is_wanted or _holds_something(sentence.text):
            yield sentence
        is_wanted, end = is_wanted or asks_for_a_list(sentence.text.replace("’", "'")), sentence.end


def _unless_promising(heading: re.Match[str]) -> str:
    return heading[0] if "!" in heading[0] and promises(heading[0]) else blank(heading)


def _clauses(sentence: str) -> Iterator[tuple[int, int]]:
    """The sentence past its opening words, cut only between statements, talk and refusals."""
    cuts = [0]
    for match in phrases.CLAUSE_BREAK.finditer(sentence):
        cuts += match.span()
    cuts.append(len(sentence))
    held: tuple[int, int] | None = None
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        if held is None:
            start = _past_the_opening(sentence, start, end)
        clause = sentence[start:end]
        if is_refusal(clause):
            # "As for the fee, I don't know" names a topic; "It is free, but I'm not sure" asserts.
            if held and not _TOPIC.match(sentence, held[0]):
                yield held
            held = None
            yield start, end
        elif held and _goes_with(sentence[held[0] : min(held[1], held[0] + _TELLING)], clause):
            held = held[0], end
        elif clause:
            if held:
                yield held
            held = _past_the_opening(sentence, start, end), end
    if held:
        yield held


def _past_the_opening(sentence: str, start: int, end: int) -> int:
    if opening := phrases.OPENING.match(sentence[start:end]):
        start += opening.end()
    frame = FRAME.match(sentence, start, end)
    clause = sentence[start:end]
    return frame.end() if frame and not (is_refusal(clause) or only_redirects(clause)) else start


def _goes_with(before: str, clause: str) -> bool:
    """A condition goes with what follows it. Otherwise talk is kept apart from a statement."""
    if _CONDITION.match(before) and not phrases.CLAUSE_BREAK.search(before):
        return True
    return not is_talk(before) and not is_talk(clause)


def _holds_something(talk: str) -> bool:
    return bool(figures_in(read_passage(talk)) or promises(talk))


def _is_more_than_a_refusal(clause: str) -> bool:
    """It has an amount or an id, or tells what a colleague will grant."""
    figures = figures_in(read_passage(clause))
    will = _WILL_GRANT.search(clause)
    grants = will and promises(clause[will.start() :])
    return bool(grants) or any(value.unit or value.kind is Kind.IDENTIFIER for value in figures)


def _only_redirects(claim: str) -> bool:
    return only_redirects(claim) and not _has_value(claim)


def _has_value(clause: str) -> bool:
    """Whether it holds an amount, date or count worth checking, whatever else it is."""
    return any(
        token.kind in (Kind.DATE, Kind.TIME)
        or (token.kind is Kind.NUMBER and not token.text.isalpha())
        for token in skim(clause)
    )


def _tidy(clause: str) -> str:
    """Close the gaps that markers left."""
    closed = _GAP.sub("", clause) if "(" in clause or "  " in clause else clause
    return " ".join(closed.split())
