"""Comparing an answer with a reference answer."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from whichlayer_evaluators._model import listed, shortened
from whichlayer_evaluators._scoring.text import (
    NEGATIONS,
    Kind,
    Token,
    find,
    fold,
    rarity,
    sentences,
    word_set,
)
from whichlayer_evaluators._scoring.verifier.coverage import coverage
from whichlayer_evaluators._scoring.verifier.denials import affirms
from whichlayer_evaluators._scoring.verifier.differences import Differences
from whichlayer_evaluators._scoring.verifier.features import contradiction
from whichlayer_evaluators._scoring.verifier.figures import is_converted, is_incidental
from whichlayer_evaluators._scoring.verifier.key_facts import yes_or_no
from whichlayer_evaluators._scoring.verifier.names import may_be_name
from whichlayer_evaluators._scoring.verifier.passages import (
    VALUE_KINDS,
    Passage,
    read_passage,
    read_text,
)
from whichlayer_evaluators._scoring.verifier.polarity import reversal
from whichlayer_evaluators._scoring.verifier.rivals import has_figure
from whichlayer_evaluators._scoring.verifier.wordings import names_the_person, untangled, wordings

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
_NEXT_TO_NOTHING = 0.2
_FEW_WORDS = 2
_LONGEST = 10_000
_MOST_SENTENCES_REWORDED = 2
_SPELLING = 0.82


class ReferenceMatch(IntEnum):
    """From worst to best, so that the best of several references decides."""

    CONTRADICTS = 0
    DIFFERENT = 1
    PARTLY = 2
    UNSETTLED = 3
    SAME = 4


def agreement(
    answer: str, reference: str, question: str, earlier: Sequence[str] = ()
) -> tuple[ReferenceMatch, str]:
    """How the answer stands to one reference, and why. `earlier` has the messages before."""
    found = _as_written(answer, reference, question)
    found = found or _by_key_facts(answer, reference, question, earlier)
    is_settled = found[0] in (ReferenceMatch.SAME, ReferenceMatch.CONTRADICTS)
    if is_settled or len(sentences(reference)) > _MOST_SENTENCES_REWORDED:
        return found
    answer, asked = untangled(answer, question), read_text(question).keys
    for wording in dict.fromkeys([reference, *wordings(reference, question)]):
        # The question's own words are in wrong answers too.
        if wording != reference and not Passage(wording).keys - asked:
            continue
        if _as_written(answer, wording, question) == (ReferenceMatch.SAME, ""):
            return ReferenceMatch.SAME, ""
        plain = (part.text for part in sentences(answer) if not _HEDGE.search(part.text))
        if any(names_the_person(sentence, wording, question) for sentence in plain):
            return ReferenceMatch.SAME, ""
    return found


def _as_written(answer: str, reference: str, question: str) -> tuple[ReferenceMatch, str] | None:
    """None for a statement that the answer does not repeat."""
    expected = f"expected '{shortened(reference)}'"
    ours, (theirs, rest) = yes_or_no(answer)[0], yes_or_no(reference)
    if None not in (ours, theirs) and ours != theirs:
        return ReferenceMatch.CONTRADICTS, f"says the opposite: {expected}"
    if theirs is not None and not rest:
        if ours is not None:
            return ReferenceMatch.SAME, ""
        return ReferenceMatch.UNSETTLED, f"the answer has no plain yes or no ({expected})"
    if affirms(answer, reference):
        if _commits_to(answer, reference):
            return ReferenceMatch.SAME, ""
        return ReferenceMatch.UNSETTLED, f"the answer mentions it, but may not mean it ({expected})"
    if any(find(answer, reference)):
        return ReferenceMatch.CONTRADICTS, f"denies it: {expected}"
    if _is_statement(reference):
        return None
    wanted, asked = Passage(rest), read_text(question).keys
    # The question's own words are in wrong answers too.
    new = [term for term in wanted.terms if term.key not in asked] or wanted.terms
    if not new:
        return ReferenceMatch.DIFFERENT, expected
    return _with_short(answer, wanted, new, question, expected)


def _is_statement(reference: str) -> bool:
    """Whether it is more than a phrase, such as a name, an amount or a list of a few things."""
    opening, rest = yes_or_no(reference)
    read = read_passage(rest)
    if len(read.term_keys) > _MOST_TERMS_IN_SHORT:
        return True
    is_sentence = opening is not None or rest.rstrip().endswith((".", "。"))
    return is_sentence and len(read.skimmed) > 3 and bool(read.term_keys)


def _by_key_facts(
    answer: str, reference: str, question: str, earlier: Sequence[str]
) -> tuple[ReferenceMatch, str]:
    if len(reference) > _LONGEST:
        return ReferenceMatch.UNSETTLED, f"the reference is over {_LONGEST:,} characters long"
    covered = coverage(answer, reference, question, earlier)
    differences = Differences(answer, reference, question, covered)
    if how := next(differences.proved(), None):
        return ReferenceMatch.CONTRADICTS, how
    missing = listed((fact.clause.text for fact in covered.missing), most=3)
    own = read_passage(answer).keys - read_passage(question).keys
    added = own - read_passage(reference).keys
    ours, theirs = yes_or_no(answer)[0], yes_or_no(reference)[0]
    if ours is not None and covered.words <= _FEW_WORDS and not read_passage(reference).values:
        # The reference says little but yes or no, and a synonym can be all that differs.
        lacks_a_name = any(name.key in covered.lacking for f in covered.missing for name in f.names)
        if ours is theirs and covered.words == 1 and not lacks_a_name:
            return ReferenceMatch.SAME, ""
        if ours is not bool(read_passage(reference).negations) and not covered.is_enough:
            return (
                ReferenceMatch.UNSETTLED,
                f"words cannot settle whether it means {listed([reference])}",
            )
    # A terse answer, such as one name, may be all that a long reference comes to.
    if covered.score < _NEXT_TO_NOTHING and len(added) * 2 >= len(own):
        lacks = missing or listed([reference])
        return ReferenceMatch.DIFFERENT, f"has next to nothing of the reference: it lacks {lacks}"
    doubt = next(differences.possible(), None)
    if not doubt and covered.is_enough:
        return ReferenceMatch.SAME, f"agrees, but leaves out {missing}" if missing else ""
    # With no words of its own, the answer cannot have said the rest in another way.
    is_a_part = not added and 0 < len(covered.missing) < len(covered.key_facts)
    if not doubt and covered.is_brief and is_a_part:
        return ReferenceMatch.PARTLY, f"lacks {missing}"
    doubt = doubt or (f"it seems to lack {missing}" if missing else "it has too few of its words")
    return (
        ReferenceMatch.UNSETTLED,
        f"words cannot settle whether it agrees with the reference: {doubt}",
    )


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
            return has_figure(passage, term, owner)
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
) -> tuple[ReferenceMatch, str]:
    missing = _missing(answer, wanted, new)
    share = _share(new, missing)
    figures = _figures(new, wanted)
    unsettled = (
        ReferenceMatch.UNSETTLED,
        f"words cannot settle whether it means the same ({expected})",
    )
    if lost := [figure for figure in figures if figure in missing]:
        has_other = any(value.kind is lost[0].kind for value in Passage(answer).values)
        if len(lost) < len(figures) and not contradiction(wanted.text, answer):
            return ReferenceMatch.PARTLY, f"lacks {listed(term.text for term in lost)}: {expected}"
        return ReferenceMatch.CONTRADICTS if has_other else ReferenceMatch.DIFFERENT, expected
    if share < _MOST_OF_SHORT and not figures:
        is_sentence = wanted.text.rstrip().endswith((".", "。")) and len(wanted.tokens) > 3
        return unsettled if is_sentence and share > 0 else (ReferenceMatch.DIFFERENT, expected)
    if contradiction(wanted.text, answer) or _is_reversed(answer, wanted, new, missing):
        return ReferenceMatch.CONTRADICTS, f"says otherwise: {expected}"
    if missing and re.search(r",| and ", wanted.text) and not figures:
        items = [Passage(item) for item in re.split(r",| and ", wanted.text)]
        lacking = [
            item.text.strip()
            for item in items
            if item.terms and all(t.key in {m.key for m in missing} for t in item.terms)
        ]
        if lacking and " and " in wanted.text:
            return ReferenceMatch.PARTLY, f"lacks {listed(lacking)}: {expected}"
    if not missing and _says_the_same(answer, wanted, new, question):
        return ReferenceMatch.SAME, ""
    if not missing and not figures and _in_one_sentence(answer, wanted, new):
        return ReferenceMatch.SAME, ""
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


def _figures(terms: list[Token], passage: Passage) -> list[Token]:
    return [term for term in terms if term.kind in VALUE_KINDS and not is_incidental(term, passage)]


def _missing(answer: str, wanted: Passage, terms: list[Token]) -> list[Token]:
    text = read_text(answer)

    def is_there(term: Token) -> bool:
        if term.kind in VALUE_KINDS:
            return any(has_figure(passage, term, wanted) for passage in text.passages)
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
