"""A text as the separate things that it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.claim_splitting import claims
from whichlayer_evaluators._scoring.verifier.figures import is_incidental, measure
from whichlayer_evaluators._scoring.verifier.names import is_name
from whichlayer_evaluators._scoring.verifier.passages import VALUE_KINDS, Passage
from whichlayer_evaluators._scoring.verifier.weights import weights_of

_JOINT = re.compile(
    r"; |, (?:and|so|which) |,? (?:but|while|whereas|though|although) |(?P<weak> and |, )"
)
_YES_OR_NO = re.compile(r"\W*(?:(yes|true|correct)|no|false)\s*(?:[,.!;:—–-]|$)", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|can|cannot|will|must|may|do|does)(?:n['’]t)?\b")
_PREPOSITION = re.compile(r"(?:in|on|at|as|by|after|before|since|from|until) ", re.IGNORECASE)
_LONGEST_CLAUSE = 600


@dataclass(frozen=True, eq=False)
class Fact:
    """A clause, and the sentence that it is in."""

    clause: Passage
    sentence: Passage

    @cached_property
    def weights(self) -> dict[str, float]:
        return weights_of(self.clause)

    @cached_property
    def figures(self) -> list[Token]:
        """Its amounts, dates and ids."""
        values = (term for term in self.clause.terms if term.kind in VALUE_KINDS)
        return [value for value in values if not is_incidental(value, self.clause)]

    @cached_property
    def amounts(self) -> list[Token]:
        """Its prices, percentages and measures, such as lengths of time."""
        return [each for each in self.figures if each.unit or measure(each, self.clause)]

    @cached_property
    def names(self) -> list[Token]:
        words = [term for term in self.clause.terms if term.kind is Kind.WORD and term.text[1:]]
        # A name that opens the clause shows as one only in the sentence.
        names = _names_in(self.sentence)
        return [word for word in words if word.text.isupper() or word.text in names]


@lru_cache(maxsize=256)
def _names_in(sentence: Passage) -> frozenset[str]:
    return frozenset(term.text for term in sentence.terms if is_name(term, sentence))


def yes_or_no(text: str) -> tuple[bool | None, str]:
    """Whether the text opens with a yes, a no or neither, and what follows that."""
    opening = _YES_OR_NO.match(text)
    return (bool(opening[1]), text[opening.end() :].strip()) if opening else (None, text)


@lru_cache(maxsize=64)
def facts_of(text: str) -> tuple[Fact, ...]:
    """The clauses of its claims, in order. Questions, courtesies and refusals are left out."""
    found = []
    for claim in claims(yes_or_no(text)[1]):
        sentence = Passage(claim.text)
        for clause in _clauses(claim.text):
            part = sentence if clause == claim.text else Passage(clause)
            if part.term_keys:
                found.append(Fact(part, sentence))
    return tuple(found)


def _clauses(sentence: str) -> Iterator[str]:
    joints = list(_JOINT.finditer(sentence))
    ends = [*(joint.start() for joint in joints[1:]), len(sentence)]
    start = 0
    for joint, end in zip(joints, ends, strict=False):
        before, after = sentence[start : joint.start()], sentence[joint.end() : end]
        # A comma or an "and" may as well join the items of a list.
        is_apart = not joint["weak"] or (_stands_alone(before) and _stands_alone(after))
        if is_apart or len(before) > _LONGEST_CLAUSE:
            yield before
            start = joint.end()
    yield sentence[start:]


def _stands_alone(words: str) -> bool:
    has_a_figure = any(map(str.isdigit, words)) and not _PREPOSITION.match(words)
    return len(words.split()) > 2 and (has_a_figure or bool(_VERB.search(words)))
