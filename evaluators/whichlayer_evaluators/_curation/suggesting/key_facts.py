"""The few values or words of an agent's replies that any right answer would have too."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Verdict
from whichlayer_evaluators._scoring.text import Kind, Token, content, mentions, terms, tokens
from whichlayer_evaluators._scoring.verifier import affirms

_MOST_OFFERED = 6
_MOST_CHOSEN = 3
_MOST_CLAIMS = 60
_MOST_WORDS = 3
_SMALL_NUMBER = 10
_PUNCTUATION = re.compile(r"[,;:()*\n]")
_LENGTH_OF_TIME = re.compile(
    r"(?: ?(?:-|–|to) ?\d+)? (?:(?:business|working|calendar) )?"
    r"(?:second|minute|hour|day|week|month|year)s?\b"
)


class _Rank(IntEnum):
    AMOUNT = 0
    """A price, a percentage or a length of time."""
    FIGURE = 1
    CODE = 2
    WORDS = 3


class _Candidate(NamedTuple):
    text: str
    rank: _Rank
    turn: int


class KeyFacts(NamedTuple):
    offered: tuple[str, ...]
    chosen: tuple[str, ...]
    """The likeliest of them."""


def key_facts(trace: Trace, supported: Sequence[Verdict], *, is_task: bool) -> KeyFacts:
    """From supported claims alone, and nothing that the user said first.

    A task's actions say what it was for, so only its last amount is chosen: mostly the total.
    """
    turns = trace.turns or (trace,)
    users = (message.content for message in trace.history if message.role == "user")
    asked = "\n".join([*users, *(turn.question or "" for turn in turns)])
    asked_terms = {term.key for term in terms(asked)}
    candidates = [c for v in supported[-_MOST_CLAIMS:] for c in _candidates(v, asked_terms)]
    if is_task:
        candidates = [each for each in reversed(candidates) if each.rank is not _Rank.WORDS]
    found: dict[str, _Candidate] = {}
    # A conversation's later replies say how it came out.
    for each in sorted(candidates, key=lambda each: (each.rank, -each.turn)):
        if len(found) == _MOST_OFFERED:
            break
        if (
            not any(mentions(text, each.text) for text in (*found, asked))
            and affirms(turns[each.turn - 1].answer or "", each.text)
            and not _only_from_a_write(trace, each.text)
        ):
            found[each.text] = each
    best = next(iter(found.values()), None)
    if best is None or (is_task and best.rank is not _Rank.AMOUNT):
        return KeyFacts(tuple(found), ())
    alike = [text for text, each in found.items() if each[1:] == best[1:]]
    most = 1 if is_task or best.rank is _Rank.WORDS else _MOST_CHOSEN
    return KeyFacts(tuple(found), tuple(alike[:most]))


def _candidates(verdict: Verdict, asked_terms: set[str]) -> Iterator[_Candidate]:
    claim, turn = verdict.claim, verdict.turn or 1
    read, end = tokens(claim), 0
    for token in read:
        if token.start < end:
            continue
        if token.kind is Kind.NUMBER and (time := _LENGTH_OF_TIME.match(claim, token.end)):
            end = time.end()
            yield _Candidate(claim[token.start : end], _Rank.AMOUNT, turn)
        elif token.kind is Kind.NUMBER and token.unit:
            yield _Candidate(token.text, _Rank.AMOUNT, turn)
        elif token.kind in (Kind.DATE, Kind.TIME) or (token.amount or 0) > _SMALL_NUMBER:
            yield _Candidate(token.text, _Rank.FIGURE, turn)
        elif token.kind is Kind.IDENTIFIER:
            yield _Candidate(token.text, _Rank.CODE, turn)
    if phrase := _telling_words(claim, read, verdict.passage or "", asked_terms):
        yield _Candidate(phrase, _Rank.WORDS, turn)


def _telling_words(claim: str, read: Sequence[Token], passage: str, asked_terms: set[str]) -> str:
    """A name, or else the longest phrase, that the evidence has and the question lacks."""
    new = {term.key for term in terms(passage)} - asked_terms
    telling = {word.start for word in content(read) if word.kind is Kind.WORD and word.key in new}
    runs = (list(run) for tells, run in groupby(read, lambda t: t.start in telling) if tells)
    parts = (p for run in runs for p in _PUNCTUATION.split(claim[run[0].start : run[-1].end]))
    phrases = [" ".join(part.split()[:_MOST_WORDS]) for part in parts]
    return max(phrases, key=lambda p: (p.istitle() and not claim.startswith(p), len(p)), default="")


def _only_from_a_write(trace: Trace, fact: str) -> bool:
    """Such as a new booking's number. In an evaluation, a stub answers in the write's place."""

    def is_in(*, writes: bool) -> bool:
        steps = (step for step in trace.lookups if (step.read_only is False) == writes)
        texts = (t for s in steps for t in (s.output, *(d.text for d in s.documents or ())) if t)
        return any(mentions(text, fact) for text in texts)

    return is_in(writes=True) and not is_in(writes=False)
