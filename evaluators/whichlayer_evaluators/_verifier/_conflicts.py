"""Hard rules: a figure, name or negation that the evidence does not bear out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from whichlayer_evaluators._text import NEGATIONS, Kind, Token, fold, rarity, tokens, word_set
from whichlayer_evaluators._verifier._figures import is_stated, rivals
from whichlayer_evaluators._verifier._passages import Passage, Text

_TITLE = re.compile(r"\b[A-Z][a-z]+(?: (?:(?:of|and|for|the) ){0,2}[A-Z][a-z]+)+")
_NAME = re.compile(r"\b[A-Z]\w+(?: (?:(?:of|and|for|the) ){0,2}[A-Z]\w+)*")
_LABEL = re.compile(r"\W*(?:(?:[A-Z(][\w'()/-]*|of|and|the|for|in|to|an?|&|\d) ?){1,6}+\**:")
_ACTION = re.compile(
    r"\bI(?:['’]ve| have)?(?: now| just| already| also)? (cancell?ed|refunded|deleted|booked"
    r"|reset|closed|updated|changed|submitted|scheduled|transferred|credited|waived|emailed)\b"
)
_CURRENCY_FIELD = re.compile(r"\bcurrency(?: code)?: ([A-Za-z]{3})\b", re.IGNORECASE)
_ABBREVIATIONS = word_set("Mr Mrs Ms Dr Prof Rep Sen Gov Gen Lt Col Sgt Capt Rev Inc Ltd Corp Jr")
_ONE_SLIP = 0.9
_ACRONYM_AFTER = re.compile(r" \(([A-Z]{2,8})s?\)")


@dataclass(frozen=True, slots=True)
class Conflict:
    word: str
    reason: str


def exchanged(term: Token, other: Token) -> Conflict:
    return Conflict(term.text, f"it has '{term.text}' where the evidence has '{other.text}'")


def is_own_action(term: Token, claim: Passage) -> bool:
    """The verb of "I have cancelled it", which only a tool's call or result can bear out."""
    return any(action.start(1) == term.start for action in _ACTION.finditer(claim.text))


def is_name(term: Token, passage: Passage) -> bool:
    """A capitalised word, unless it only opens a sentence or a label."""
    if term.kind is not Kind.WORD or not term.text[0].isupper() or len(term.text) < 2:
        return False
    is_abbreviation = term.text in _ABBREVIATIONS and passage.text.startswith(".", term.end)
    if is_abbreviation or term.text in ("Celsius", "Fahrenheit"):
        return False
    before = passage.text[: term.start].rstrip(" *_`\"'“‘(")
    label = _LABEL.match(passage.text)
    is_in_label = label is not None and term.end <= label.end()
    return bool(before) and before[-1] not in ":.!?-–—|>" and not is_in_label


def may_be_name(term: Token, passage: Passage) -> bool:
    is_capitalised = term.kind is Kind.WORD and term.text[0].isupper() and len(term.text) > 1
    is_adverb = len(term.text) > 6 and term.text.endswith("ly")
    return is_capitalised and (not is_adverb or is_name(term, passage))


def spelled_out(claim: Passage, evidence: Sequence[Text]) -> set[str]:
    """The keys of names that the evidence has by their initials, as U.S. for United States."""
    keys: set[str] = set()
    for title in _TITLE.finditer(claim.text):
        words = [term for term in claim.terms if title.start() <= term.start < title.end()]
        initials = "".join(term.key[0] for term in words if not term.text.isupper())
        given = _ACRONYM_AFTER.match(claim.text, title.end())
        short = {initials, given[1].lower() if given else initials}
        if len(initials) > 1 and any(short & text.acronyms for text in evidence):
            keys.update(term.key for term in words)
    for given in _ACRONYM_AFTER.finditer(claim.text):
        before = [term.key[0] for term in claim.terms if term.end <= given.start()]
        if "".join(before).endswith(given[1].lower()):
            keys.update(t.key for t in claim.terms if t.start == given.start(1))
    return keys


def lengthens_a_name(term: Token, claim: Passage, evidence: Sequence[Text]) -> bool:
    """Whether the word is one more part of a name that the evidence has in short.

    "Edwin Powell Hubble" lengthens "Edwin Hubble". "John Carter" does not lengthen "John Smith".
    """
    title = next(
        (t for t in _TITLE.finditer(claim.text) if t.start() <= term.start < t.end()), None
    )
    if title is None:
        return False
    name = {word.key for word in claim.terms if title.start() <= word.start < title.end()}
    for text in evidence:
        for passage in (passage for passage in text.passages if name & passage.keys):
            for other in _NAME.finditer(passage.text):
                inside = [t for t in passage.terms if other.start() <= t.start < other.end()]
                if {t.key for t in inside} <= name and any(is_name(t, passage) for t in inside):
                    return True
    return False


def replaced(term: Token, claim: Passage, passage: Passage) -> Token | None:
    """The figure or name that the passage has between the words that the claim has round `term`."""
    at = claim.terms.index(term)
    if term.kind is Kind.WORD:
        others = [
            other
            for other in passage.terms
            if may_be_name(other, passage)
            and other.key not in claim.keys
            # Scraped text runs words together, as in "BoardCARB".
            and term.text not in re.split(r"(?<=[a-z])(?=[A-Z])", other.text)
            and (is_name(other, passage) or rarity(fold(other.text)) > 0.35)
        ]
    else:
        others = list(rivals(term, claim, passage))
    for other in others[:50]:
        if term.kind is Kind.WORD and not _could_replace(term, claim, other, passage):
            continue
        there = passage.terms.index(other)
        before, after = (_run(claim, at, passage, there, step) for step in (-1, 1))
        at_edge = at in (0, len(claim.terms) - 1)
        if (
            (before and after)
            or before + after >= (2 if at_edge else 3)
            or before + after == len(claim.terms) - 1 > 0
        ):
            return other
    return None


def _could_replace(name: Token, claim: Passage, other: Token, passage: Passage) -> bool:
    """Whether the two are different names, in the same part of their sentences."""
    if name.text.isupper() != other.text.isupper() and name.key[0] == other.key[0]:
        return False
    if SequenceMatcher(None, name.text, other.text).ratio() > _ONE_SLIP:
        return False
    (before, after), (its_before, its_after) = _beside(name, claim), _beside(other, passage)
    # Any word may open a sentence, so there the very next word must agree.
    return its_before in (before, None) if is_name(name, claim) else after == its_after


def _beside(term: Token, passage: Passage) -> tuple[str | None, str | None]:
    before = (token.key for token in reversed(passage.tokens) if token.end <= term.start)
    after = (token.key for token in passage.tokens if token.start >= term.end)
    return next(before, None), next(after, None)


def _run(claim: Passage, at: int, passage: Passage, there: int, step: int) -> int:
    """How many words agree on one side of the two places."""
    count = 0
    while 0 <= (at := at + step) < len(claim.terms) and 0 <= (there := there + step) < len(
        passage.terms
    ):
        if claim.terms[at].key != passage.terms[there].key:
            break
        count += 1
    return count


def from_other_rows(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """Figures and one-word values from other rows than those whose ids the claim gives."""
    if not rows:
        return
    ids = [value for value in claim.values if value.kind is Kind.IDENTIFIER]
    holders = [[row for row in rows if value.key in row.keys] for value in ids]
    named = [group[0] for group in holders if len({row.text for row in group}) == 1]
    tables = {row.record.fields for row in named if row.record}
    denies = any(token.key in NEGATIONS for token in claim.tokens)
    for value in (claim.values if denies else claim.terms) if named else ():
        is_word = value not in claim.values
        having = [
            row
            for row in rows
            if (_is_cell(value, row) if is_word else is_stated(value, claim, row))
        ]
        if is_word and any(value.key in row.keys for row in named):
            continue
        only_siblings = all(
            row not in named and row.record and row.record.fields in tables for row in having
        )
        if having and only_siblings and value not in ids:
            yield Conflict(value.text, f"'{value.text}' belongs to another row")


def _is_cell(word: Token, row: Passage) -> bool:
    return f": {word.text.casefold()};" in f"{row.text.casefold()};"


def in_other_currency(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """Amounts that only rows have, whose currency field names another currency."""
    for value in claim.values:
        if not rows or value.unit in (None, "%"):
            continue
        having = [row for row in rows if is_stated(value, claim, row)]
        codes = [field[1].upper() for row in having if (field := _CURRENCY_FIELD.search(row.text))]
        units = {tokens(f"1 {code}")[0].unit for code in codes}
        if codes and len(codes) == len(having) and not units & {value.unit, None}:
            yield Conflict(value.text, f"it has '{value.text}', and the amount is in {codes[0]}")
