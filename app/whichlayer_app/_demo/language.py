"""The word handling that stands in for a language model."""

import re
from functools import lru_cache

import Stemmer

MERCHANT_ID = re.compile(r"\bm-\d+\b", re.IGNORECASE)
TRANSACTION_ID = re.compile(r"\b(?:ch|dp|po|re)_\d+\b", re.IGNORECASE)

_WORD = re.compile(r"\w+(?:['-]\w+)*")
_NEXT_QUESTION = re.compile(r",? and (?=(?:how|what|when|where|why)\b)", re.IGNORECASE)
_FILLER = re.compile(
    r"a|about|all|an|and|are|at|be|by|can|did|do|does|for|get|getting|got|hello|here|hi|how|i|in"
    r"|is|it|long|many|me|much|my|now|of|on|our|please|pls|should|that|the|there|this|those|to|u"
    r"|was|we|were|what'?s?|when|where|which|why|will|with|you|your"
)


def first(pattern: re.Pattern[str], text: str) -> str | None:
    return match[0] if (match := pattern.search(text)) else None


def parts(question: str) -> list[str]:
    """Split "Why did it fail, and how do I fix it?" into its two questions."""
    return _NEXT_QUESTION.split(question)


def keywords(text: str) -> list[str]:
    """The words that carry meaning, in lower case, once each."""
    words = dict.fromkeys(_WORD.findall(text.lower()))
    return [word for word in words if not _FILLER.fullmatch(word)]


def coverage(query: str, text: str) -> float:
    """The share of the query's keywords that the text has, in any of their forms."""
    wanted = set(map(_stem, keywords(query)))
    return len(wanted.intersection(map(_stem, keywords(text)))) / max(len(wanted), 1)


def best_sentence(query: str, text: str) -> str:
    """The sentence that covers most of the query, without its full stop."""
    sentences = text.removesuffix(".").split(". ")
    return max(sentences, key=lambda sentence: coverage(query, sentence))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(Stemmer.Stemmer("english").stemWord(word))
