"""Comparing an answer with a reference answer."""

import re
from collections import Counter
from difflib import SequenceMatcher
from enum import IntEnum

from whichlayer import Document
from whichlayer_evaluators._result import Support
from whichlayer_evaluators._text import (
    NEGATIONS,
    Kind,
    Token,
    find,
    fold,
    rarity,
    sentences,
    word_set,
)
from whichlayer_evaluators._verifier._claims import claims
from whichlayer_evaluators._verifier._features import contradiction, overlap
from whichlayer_evaluators._verifier._figures import is_converted, is_incidental, is_stated
from whichlayer_evaluators._verifier._names import may_be_name
from whichlayer_evaluators._verifier._passages import VALUE_KINDS, Passage, read_text
from whichlayer_evaluators._verifier._polarity import reversal
from whichlayer_evaluators._verifier._protocol import Verifier
from whichlayer_evaluators._verifier._wordings import names_the_person, untangled, wordings
from whichlayer_evaluators._wording import listed, shortened

_DENIAL_BEFORE = re.compile(
    r"(?:n['’]t|\b(?:not|cannot|never|no|no longer|neither|nor|rather than|instead of|nicht|non-"
    r"|yet to))"
    r"(?: +(?:be|been|yet|take|cost|charge|in|on|by|at|an?|the))* *[*\"'“]*$",
    re.IGNORECASE,
)
_DENIAL_AFTER = re.compile(
    r" (?:is|was)(?: not|n['’]t) (?:the (?!only)|correct|right)|では(?:ありません|ない)"
)
_YES_OR_NO = re.compile(r"\W*(?:(yes|true|correct)|no|false)\s*(?:[,.!;:—–-]|$)", re.IGNORECASE)
_DOUBT_BEFORE = re.compile(
    r"(?:\b(?:or|without|except|other than) +(?:the |an? )?"
    r"|(?:\b(?:not|cannot|never|false|wrong|whether|maybe|perhaps)|n['’]t)\b"
    r"(?:(?!\bbut\b)[^.,;:!?\n])*)$",
    re.IGNORECASE,
)
_DOUBT_AFTER = re.compile(r",? or\b|\?", re.IGNORECASE)
_EXCLUDED = re.compile(r"\b(?:more|less|fewer) than [$€£]?\d.?$", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:not|cannot|no|never|maybe|perhaps|n?either|n?or)\b|n['’]t|\?", re.IGNORECASE
)
_UPWARD = word_set("after over above more")
_DOWNWARD = word_set("before under below less fewer")
_QUALIFIERS = NEGATIONS | _UPWARD | _DOWNWARD | word_set("only within until")
_MOST_TERMS_IN_SHORT = 6
_MOST_OF_SHORT = 0.5
_PLAINLY_COVERED = 0.75
_SAME_SENTENCE = 0.7
_PLAINLY_NOT = 0.12
_SPELLING = 0.82


class Agreement(IntEnum):
    """From worst to best, so that the best of several references decides."""

    CONTRADICTS = 0
    DIFFERENT = 1
    PARTLY = 2
    UNSETTLED = 3
    SAME = 4


def affirms(answer: str, fact: str) -> bool:
    """Whether the answer mentions the fact other than to deny it."""
    if fact.strip(" .!").casefold() in ("yes", "no"):
        # The "no" of "no problem" answers nothing.
        opening = _YES_OR_NO.match(answer)
        return opening is not None and bool(opening[1]) == ("y" in fact.casefold())
    return any(
        not _DENIAL_BEFORE.search(answer[max(0, start - 40) : start])
        and not _DENIAL_AFTER.match(answer, end)
        for start, end in find(answer, fact)
    )


def agreement(
    answer: str, reference: str, question: str, verifier: Verifier
) -> tuple[Agreement, str]:
    """How the answer stands to one reference, and why."""
    found = _as_written(answer, reference, question, verifier)
    if found[0] in (Agreement.SAME, Agreement.CONTRADICTS):
        return found
    answer, asked = untangled(answer, question), read_text(question).keys
    for wording in dict.fromkeys([reference, *wordings(reference, question)]):
        # The question's own words are in wrong answers too.
        if wording != reference and not Passage(wording).keys - asked:
            continue
        if _as_written(answer, wording, question, verifier)[0] is Agreement.SAME:
            return Agreement.SAME, ""
        plain = (part.text for part in sentences(answer) if not _HEDGE.search(part.text))
        if any(names_the_person(sentence, wording, question) for sentence in plain):
            return Agreement.SAME, ""
    return found


def _as_written(
    answer: str, reference: str, question: str, verifier: Verifier
) -> tuple[Agreement, str]:
    expected = f"expected '{shortened(reference)}'"
    ours, theirs = _YES_OR_NO.match(answer), _YES_OR_NO.match(reference)
    if ours and theirs and bool(ours[1]) != bool(theirs[1]):
        return Agreement.CONTRADICTS, f"says the opposite: {expected}"
    if theirs and not reference[theirs.end() :].strip():
        if ours:
            return Agreement.SAME, ""
        return Agreement.UNSETTLED, f"the answer has no plain yes or no ({expected})"
    if affirms(answer, reference):
        if _commits_to(answer, reference):
            return Agreement.SAME, ""
        return Agreement.UNSETTLED, f"the answer mentions it, but may not mean it ({expected})"
    if any(find(answer, reference)):
        return Agreement.CONTRADICTS, f"denies it: {expected}"
    wanted = Passage(reference[theirs.end() :] if theirs else reference)
    asked = read_text(question).keys
    # The question's own words are in wrong answers too.
    new = [term for term in wanted.terms if term.key not in asked] or wanted.terms
    if not new:
        return Agreement.DIFFERENT, expected
    if len(wanted.terms) <= _MOST_TERMS_IN_SHORT:
        return _with_short(answer, wanted, new, question, expected)
    return _with_long(answer, wanted, new, question, verifier)


def _commits_to(answer: str, reference: str) -> bool:
    """Whether some mention is neither one guess of several, denied, nor a mere bound."""
    return any(
        not _DOUBT_BEFORE.search(answer[max(0, start - 80) : start])
        and not _DOUBT_AFTER.match(answer, end)
        and not _EXCLUDED.search(answer[max(0, start - 12) : start + 2])
        for start, end in find(answer, reference)
    )


def _says_the_same(answer: str, wanted: Passage, new: list[Token], question: str) -> bool:
    """Whether nothing was exchanged. A likeness will not do: Austria is not Australia."""
    given, asked = Passage(answer), read_text(question).keys

    def has(passage: Passage, term: Token, owner: Passage) -> bool:
        if term.kind in VALUE_KINDS:
            return is_stated(term, owner, passage)
        return term.key in passage.keys or is_converted(term, owner, passage)

    def is_exact(term: Token, owner: Passage) -> bool:
        return term.kind in VALUE_KINDS or may_be_name(term, owner)

    lacking = [term for term in wanted.terms if not has(given, term, wanted)]
    added = [t for t in given.terms if t.key not in asked and not has(wanted, t, given)]
    if any(term in new and (added or is_exact(term, wanted)) for term in lacking):
        return False
    # A word that the reference has twice may be exchanged in one place only.
    fewer = Counter(t.key for t in wanted.terms) - Counter(t.key for t in given.terms)
    if any(term.kind in VALUE_KINDS for term in added) or (fewer and added):
        return False
    for words in (NEGATIONS, {"or"}, _UPWARD, _DOWNWARD):
        ours, theirs = (sum(t.key in words for t in side.tokens) for side in (given, wanted))
        if ours != theirs:
            return False
    if len(wanted.terms) <= _MOST_TERMS_IN_SHORT and all(is_exact(t, wanted) for t in wanted.terms):
        return True
    # "Ann beat Bo" has every word of "Bo beat Ann".
    rest = iter(term.key for term in given.terms)
    keys = {term.key for term in given.terms}
    return all(t.key in rest for t in wanted.terms if is_exact(t, wanted) and t.key in keys)


def _with_short(
    answer: str, wanted: Passage, new: list[Token], question: str, expected: str
) -> tuple[Agreement, str]:
    missing = _missing(answer, wanted, new)
    share = _share(new, missing)
    figures = _figures(new, wanted)
    unsettled = Agreement.UNSETTLED, f"words cannot settle whether it means the same ({expected})"
    if lost := [figure for figure in figures if figure in missing]:
        has_other = any(value.kind is lost[0].kind for value in Passage(answer).values)
        if len(lost) < len(figures) and not contradiction(wanted.text, answer):
            return Agreement.PARTLY, f"lacks {listed(term.text for term in lost)}: {expected}"
        return Agreement.CONTRADICTS if has_other else Agreement.DIFFERENT, expected
    if share < _MOST_OF_SHORT and not figures:
        is_sentence = wanted.text.rstrip().endswith((".", "。")) and len(wanted.tokens) > 3
        return unsettled if is_sentence and share > 0 else (Agreement.DIFFERENT, expected)
    if contradiction(wanted.text, answer) or _is_reversed(answer, wanted, new, missing):
        return Agreement.CONTRADICTS, f"says otherwise: {expected}"
    if missing and re.search(r",| and ", wanted.text) and not figures:
        items = [Passage(item) for item in re.split(r",| and ", wanted.text)]
        lacking = [
            item.text.strip()
            for item in items
            if item.terms and all(t.key in {m.key for m in missing} for t in item.terms)
        ]
        if lacking and " and " in wanted.text:
            return Agreement.PARTLY, f"lacks {listed(lacking)}: {expected}"
    if not missing and _says_the_same(answer, wanted, new, question):
        return Agreement.SAME, ""
    if not missing and not figures and _in_one_sentence(answer, wanted, new):
        return Agreement.SAME, ""
    return unsettled


def _in_one_sentence(answer: str, wanted: Passage, new: list[Token]) -> bool:
    """Whether a plain statement has every word of a phrase, its names in their order."""
    if any(token.key in _QUALIFIERS for token in wanted.tokens):
        return False
    keys = {term.key for term in new}
    names = [term.key for term in new if may_be_name(term, wanted)]
    is_list = "," in wanted.text or " and " in wanted.text
    for part in read_text(answer).passages:
        rest = iter(term.key for term in part.terms)
        in_order = is_list or all(name in rest for name in names)
        if keys <= part.keys and in_order and not _HEDGE.search(part.text):
            return True
    return False


def _is_reversed(answer: str, wanted: Passage, new: list[Token], missing: list[Token]) -> bool:
    if not any(affirms(answer, term.text) for term in new if term not in missing):
        denied = any(any(find(answer, term.text)) for term in new)
        if denied and not any(token.key in NEGATIONS for token in wanted.tokens):
            return True
    about = [part for part in read_text(answer).passages if any(t.key in part.keys for t in new)]
    return bool(about) and all(reversal(wanted, part) for part in about)


def _with_long(
    answer: str, wanted: Passage, new: list[Token], question: str, verifier: Verifier
) -> tuple[Agreement, str]:
    parts = [claim.text for claim in claims(wanted.text)]
    for claim in claims(answer):
        # A long reference leaves much unsaid, so only its own sentence, altered, contradicts it.
        is_its_sentence = overlap(claim.text, Document(None, wanted.text)) >= _SAME_SENTENCE
        if is_its_sentence and (how := contradiction(claim.text, wanted.text)):
            return Agreement.CONTRADICTS, how.replace("the evidence", "the reference")
    missing = _missing(answer, wanted, new)
    share = _share(new, missing)
    lacks = listed(dict.fromkeys(term.text for term in missing))
    figures = _figures(new, wanted)
    if share >= _PLAINLY_COVERED and _says_the_same(answer, wanted, new, question):
        verdicts = verifier.verify(parts, [Document(None, answer)], question)
        if all(verdict.support is Support.SUPPORTED for verdict in verdicts):
            return Agreement.SAME, ""
    # A terse answer, such as one name, may be all that a long reference comes to.
    own = [term for term in Passage(answer).terms if term.key not in read_text(question).keys]
    is_drawn_from_it = bool(own) and _share(own, _missing(wanted.text, Passage(answer), own)) >= 0.5
    has_a_figure = any(figure not in missing for figure in figures)
    if share <= _PLAINLY_NOT and not is_drawn_from_it and not has_a_figure:
        return Agreement.DIFFERENT, f"has next to nothing of the reference: it lacks {lacks}"
    return Agreement.UNSETTLED, "words cannot settle whether it agrees with a long reference"


def _figures(terms: list[Token], passage: Passage) -> list[Token]:
    return [term for term in terms if term.kind in VALUE_KINDS and not is_incidental(term, passage)]


def _missing(answer: str, wanted: Passage, terms: list[Token]) -> list[Token]:
    text = read_text(answer)

    def is_there(term: Token) -> bool:
        if term.kind in VALUE_KINDS:
            return any(is_stated(term, wanted, passage) for passage in text.passages)
        if term.key in text.keys or text.resembles(term):
            return True
        if any(is_converted(term, wanted, passage) for passage in text.passages):
            return True
        return (
            len(term.key) > 4
            and term.kind is Kind.WORD
            and any(
                key[0] == term.key[0] and SequenceMatcher(None, key, term.key).ratio() >= _SPELLING
                for key in text.keys
            )
        )

    return [term for term in terms if not is_there(term)]


def _share(terms: list[Token], missing: list[Token]) -> float:
    def weight(some: list[Token]) -> float:
        return sum(max(0.1, rarity(fold(t.text))) if t.kind is Kind.WORD else 0.6 for t in some)

    return 1 - weight(missing) / weight(terms)
