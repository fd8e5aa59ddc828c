"""How much each word of a claim says."""

from functools import lru_cache

from whichlayer_evaluators._scoring.text import Kind, Token, fold, rarity
from whichlayer_evaluators._scoring.verifier.figures import is_incidental
from whichlayer_evaluators._scoring.verifier.passages import Passage
from whichlayer_evaluators._scoring.verifier.phrases import FILLER

FILLER_WEIGHT = 0.03


def weights_of(claim: Passage) -> dict[str, float]:
    """How much each content word says, by its key."""
    return {term.key: _weight(term, claim) for term in claim.terms}


def _weight(term: Token, claim: Passage) -> float:
    if term.kind is Kind.WORD:
        return FILLER_WEIGHT if term.key in FILLER else _of_word(term.text)
    if term.kind is Kind.CHARACTER:
        return 0.3
    return 0.2 if is_incidental(term, claim) else 0.8


@lru_cache(maxsize=100_000)
def _of_word(written: str) -> float:
    return max(0.1, rarity(fold(written)))
