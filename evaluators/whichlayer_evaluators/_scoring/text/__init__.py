"""Sentences, words and values, in any script."""

from whichlayer_evaluators._scoring.text.content_words import (
    content,
    content_keys,
    identifiers,
    rarity,
    terms,
)
from whichlayer_evaluators._scoring.text.dates import ENGLISH_MONTHS
from whichlayer_evaluators._scoring.text.fact_search import find, mentions
from whichlayer_evaluators._scoring.text.sentence_splitting import Sentence, sentences
from whichlayer_evaluators._scoring.text.tokenizer import placed, skim, tokens
from whichlayer_evaluators._scoring.text.values import Day, Kind, Token, states
from whichlayer_evaluators._scoring.text.words import NEGATIONS, fold, stem, word_set

__all__ = [
    "ENGLISH_MONTHS",
    "NEGATIONS",
    "Day",
    "Kind",
    "Sentence",
    "Token",
    "content",
    "content_keys",
    "find",
    "fold",
    "identifiers",
    "mentions",
    "placed",
    "rarity",
    "sentences",
    "skim",
    "states",
    "stem",
    "terms",
    "tokens",
    "word_set",
]
