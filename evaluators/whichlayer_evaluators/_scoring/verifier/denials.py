"""What an answer denies: a required fact that it mentions, or some words of a clause."""

import re

from whichlayer_evaluators._scoring.text import find, terms
from whichlayer_evaluators._scoring.verifier.key_facts import yes_or_no
from whichlayer_evaluators._scoring.verifier.passages import Passage

_NEGATED = re.compile(
    r"(?:n['’]t|\b(?:not|cannot|never|no|no longer|neither|nor|rather than|instead of|nicht|non-"
    r"|yet to))"
    r"(?: +(?:be|been|yet|take|cost|charge|in|on|by|at|an?|the))* *[*\"'“]*$",
    re.IGNORECASE,
)
_NOT = r"(?:n['’]t|\b(?:not|cannot|never|no longer))(?: \w+ly| yet)?"
_ABSENT = re.compile(
    r"(?:\b(?:(?P<without>without)|lack(?:s|ed|ing)?(?: of)?|exclud(?:es?|ed|ing)"
    r"|(?:is|are) missing|(?P<no>no))"
    rf"|{_NOT} (?:have|has|include|offer|support|provide|contain|get|come with|ship with)s?)"
    r"(?: (?:support for|access to))?(?: (?:any|an?|the))?"
    r"(?: (?P<others>(?:[\w-]+,? ){1,5}?n?or)(?: (?:any|an?|the))?| (?P<modifier>[\w-]+))?"
    r" [*_\"'“]*$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[*_\"'”]*(?: (?:is|was)(?: not|n['’]t) (?:the (?!only)|correct|right)"
    r"| (?:is|are|was|were)(?:(?: \w+ly)?(?: not|n['’]t| no longer)(?: \w+ly| yet)?"
    r" (?:included|available|supported|offered|provided|part of)"
    r"| (?:unavailable|unsupported|excluded|missing))\b"
    r"|では(?:ありません|ない))"
)
_CLAUSE_BREAK = re.compile(r"[.,;:!?\n]|\b(?:but|and)\b")
_CONDITION = re.compile(r"\b(?:if|unless|when|whether)\b[^,;:]*", re.IGNORECASE)
_NEGATIVE = re.compile(
    r"n['’]t\b|\b(?:not(?! only| just)|no(?! (?:more|less|later|fewer) than)|cannot|never|non"
    r"|neither|nor|without|lacks?|exclud\w+|un(?:able|available)|nicht|kein\w*|pas)\b",
    re.IGNORECASE,
)
_PAUSE = re.compile(r"[,;:(]")
_REACH = 120
_MOST_DENIED = 3


def affirms(answer: str, fact: str) -> bool:
    """Whether the answer mentions the fact other than to deny it, or to say that it is absent."""
    if (word := fact.strip(" .!").casefold()) in ("yes", "no"):
        # The "no" of "no problem" answers nothing.
        return yes_or_no(answer)[0] == (word == "yes")
    return any(not _is_denied(answer, start, end) for start, end in find(answer, fact))


def denies(answer: str, fact: str) -> bool:
    """Whether the answer mentions the fact, but only to deny it."""
    is_verdict = fact.strip(" .!").casefold() in ("yes", "no")
    return not is_verdict and any(find(answer, fact)) and not affirms(answer, fact)


def is_negative(clause: Passage) -> bool:
    """The "not" of "if you are not sure" denies nothing."""
    return bool(_NEGATIVE.search(_CONDITION.sub("", clause.text)))


def asserted_in(clause: Passage) -> set[str]:
    """The keys of its words outside any condition."""
    return {term.key for term in terms(_CONDITION.sub("", clause.text))}


def denied_in(clause: Passage) -> list[str]:
    """The keys of the words that its negations bear on."""
    text, found = _CONDITION.sub("", clause.text), []
    for word in _NEGATIVE.finditer(text):
        rest = text[word.end() : word.end() + _REACH]
        found += terms(_PAUSE.split(rest, maxsplit=1)[0])[:_MOST_DENIED]
        if len(terms(rest)) < 2:
            # What is denied in "drops are not covered" stands before the negation.
            found += terms(text[max(0, word.start() - _REACH) : word.start()])[-_MOST_DENIED:]
    return [term.key for term in found]


def _is_denied(answer: str, start: int, end: int) -> bool:
    before = answer[max(0, start - _REACH) : start]
    if _NEGATED.search(before[-40:]):
        return True
    if _DENIED_AFTER.match(answer, end):
        # In "orders under $50 are not included", what is denied is not the figure.
        is_subject = not before.strip() or answer[start].isalpha()
        return is_subject and not _CONDITION.search(_CLAUSE_BREAK.split(before)[-1])
    return _is_absent(before)


def _is_absent(before: str) -> bool:
    """Whether the words lead up to something that is not there."""
    absent = _ABSENT.search(before)
    if absent is None:
        return False
    if (word := absent["modifier"]) and (absent["no"] or word.endswith("ing") or not terms(word)):
        return False
    clause = _CLAUSE_BREAK.split(before[: absent.start()])[-1]
    # "If you have no receipt" and "no refund without a receipt" both ask for one.
    asks_for_it = absent["without"] and (not clause.strip() or _NEGATIVE.search(clause))
    return not (asks_for_it or _CONDITION.search(clause))
