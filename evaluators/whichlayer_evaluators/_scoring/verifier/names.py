"""Which words are names, and the longer and shorter forms of one name."""

import re
from difflib import SequenceMatcher

from whichlayer_evaluators._scoring.text import Kind, Token, word_set
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.passages import Passage

_TITLE = re.compile(r"\b[A-Z][a-z]+(?: (?:(?:of|and|for|the) ){0,2}[A-Z][a-z]+){1,8}")
_NAME = re.compile(r"\b[A-Z]\w+(?: (?:(?:of|and|for|the) ){0,2}[A-Z]\w+){0,8}")
_LABEL = re.compile(r"\W*(?:(?:[A-Z(][\w'()/-]*|of|and|the|for|in|to|an?|&|\d) ?){1,6}+\**:")
_HEADING = re.compile(r"\*\*(?:[A-Z][a-z]+ ?){1,4}\**")
_ACRONYM_AFTER = re.compile(r" \(([A-Z]{2,8}|[A-Z]{1,4}[2-5][A-Z]?)s?\)")
_ABBREVIATIONS = word_set("Mr Mrs Ms Dr Prof Rep Sen Gov Gen Lt Col Sgt Capt Rev Inc Ltd Corp Jr")
_ONE_SLIP = 0.9
_MOST_READ = 50
_PLACE = r"[A-Z][A-Za-z'’]+(?:[ /-][A-Z][A-Za-z'’]+){0,3}"
_GLOSS = re.compile(
    rf"\b{_PLACE} \((?P<after>[A-Z]{{2,4}})\)|\b(?P<before>[A-Z]{{2,4}}) \({_PLACE}\)"
)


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
    is_in_label |= bool(_HEADING.fullmatch(passage.text))
    return bool(before) and before[-1] not in ":.!?-–—|>" and not is_in_label


def may_be_name(term: Token, passage: Passage) -> bool:
    is_capitalised = term.kind is Kind.WORD and term.text[0].isupper() and len(term.text) > 1
    is_adverb = len(term.text) > 6 and term.text.endswith("ly")
    return is_capitalised and (not is_adverb or is_name(term, passage))


def is_spelling_of(one: str, other: str) -> bool:
    return one == other or SequenceMatcher(None, one, other).ratio() > _ONE_SLIP


def spelled_out(claim: Passage, evidence: Evidence) -> set[str]:
    """The keys of names that the evidence has by their initials, as U.S. for United States."""
    keys: set[str] = set()
    for title in _TITLE.finditer(claim.text):
        words = [term for term in claim.terms if title.start() <= term.start < title.end()]
        initials = "".join(term.key[0] for term in words if not term.text.isupper())
        given = _ACRONYM_AFTER.match(claim.text, title.end())
        short = {initials, given[1].lower() if given else initials}
        if len(initials) > 1 and any(short & text.acronyms for text in evidence.texts):
            keys.update(term.key for term in words)
    for given in _ACRONYM_AFTER.finditer(claim.text):
        before = [term.key[0] for term in claim.terms if term.end <= given.start()]
        # A digit counts the letter before it, as in W3C.
        letters = re.sub(r"(\w)(\d)", lambda each: each[1] * int(each[2]), given[1].lower())
        if "".join(before).endswith(letters):
            keys.update(t.key for t in claim.terms if t.start == given.start(1))
    return keys


def lengthens_a_name(term: Token, claim: Passage, evidence: Evidence) -> bool:
    """Whether the word is one more part of a name that the evidence has in short.

    "Edwin Powell Hubble" lengthens "Edwin Hubble". "John Carter" does not lengthen "John Smith".
    """
    title = next(
        (t for t in _TITLE.finditer(claim.text) if t.start() <= term.start < t.end()), None
    )
    if title is None:
        return False
    name = {word.key for word in claim.terms if title.start() <= word.start < title.end()}
    written = set(title[0].split())
    for passage in (passage for key in name for _, passage in evidence.holding(key)[:_MOST_READ]):
        for other in (
            found for found in _NAME.finditer(passage.text) if written & set(found[0].split())
        ):
            inside = [t for t in passage.terms if other.start() <= t.start < other.end()]
            if {t.key for t in inside} <= name and any(is_name(t, passage) for t in inside):
                return True
    return False


def glossing(claim: Passage, evidence: Evidence) -> set[str]:
    """The keys of names that spell out a code of the evidence, as in "Boston (BOS)"."""
    keys: set[str] = set()
    for gloss in _GLOSS.finditer(claim.text) if "(" in claim.text else ():
        code = (gloss["after"] or gloss["before"]).lower()
        if any(code in text.acronyms for text in evidence.texts):
            keys.update(t.key for t in claim.terms if gloss.start() <= t.start < gloss.end())
    return keys
