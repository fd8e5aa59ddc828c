"""The words in which a conversation speaks of an action, going by the name of its tool."""

import re
from dataclasses import dataclass
from typing import Self

from whichlayer_evaluators._model import ToolCall
from whichlayer_evaluators._scoring.text import stem, terms, word_set
from whichlayer_evaluators._scoring.verifier import said_to_be_done

_SAME_DEED = [
    frozenset(map(stem, group.split("/")))
    for group in word_set(
        """update/modify/modification/change/edit/set/switch/upgrade/downgrade/add/remove/reschedule
        cancel/cancellation/void book/rebook/purchase send/issue/offer/give/grant/email/provide
        create/open/file/submit delete/remove/close exchange/swap/replace return refund"""
    )
]
_VAGUE = [group for group in _SAME_DEED if group & {stem("update"), "send", stem("create")}]
"""Verbs that say little without what they act on."""
_EMPTY_VERBS = frozenset(
    map(stem, word_set("process complete submit make made do done initiate place issue request"))
)
_DECLINES = re.compile(
    r"(?<!\byou )\b(?:cannot|can['’]t|unable|not (?:\w+ ){0,2}(?:able|possible|eligible|allowed"
    r"|permitted)|(?:does|do)(?: not|n['’]t) (?:\w+ )?(?:allow|permit|qualify|meet)|ineligible"
    r"|won['’]t be able|isn['’]t (?:possible|eligible|allowed)|can only be)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;:]|,? \b(?:but|because|since|so|however|if|unless)\b|, (?=I |you )", re.I
)
_SUPPOSES = re.compile(r"\W*(?:if|unless|should|in case)\b[^,]*,?", re.IGNORECASE)
_LETTERS_OF_A_NOUN = 3


@dataclass(frozen=True, slots=True)
class ClaimedAction:
    verbs: frozenset[str]
    nouns: frozenset[str]
    """Where the verb is vague, as "update" is, the first letters of what it acts on."""
    subject: str | None
    """Its first argument, which is mostly the id of what it acts on."""
    subject_key: str

    @classmethod
    def of(cls, call: ToolCall) -> Self:
        verb, *nouns = _keys(call.name) or [""]
        verbs = _group_of(verb)
        if verb in _EMPTY_VERBS and nouns:
            # In "issue_refund" or "process_return", the deed is the noun.
            verbs = _group_of(nouns[-1])
        (subject_key, subject), *others = call.arguments.items() or [("", None)]
        changed = [*nouns[-1:], *(key for name, _ in others[:1] for key in _keys(name))]
        return cls(
            verbs,
            frozenset(noun[:_LETTERS_OF_A_NOUN] for noun in changed if verbs in _VAGUE and nouns),
            subject if isinstance(subject, str) else None,
            subject_key,
        )

    def is_like(self, other: "ClaimedAction") -> bool:
        """Whether the same words would tell of both."""
        apart = self.nouns and other.nouns and self.nouns.isdisjoint(other.nouns)
        return self.verbs == other.verbs and not apart

    def is_in(self, text: str) -> bool:
        keys = _keys(text)
        return not self.verbs.isdisjoint(keys) and self._has_a_noun(keys)

    def is_claimed_in(self, sentence: str) -> bool:
        """As in "I have cancelled it", or "Your refund has been processed"."""
        verb = said_to_be_done(sentence)
        is_its_verb = verb is not None and (
            stem(verb) in self.verbs | _EMPTY_VERBS or verb == "sent"
        )
        return is_its_verb and self.is_in(sentence.replace(" sent", " send"))

    def is_declined_in(self, sentence: str) -> bool:
        supposed = _SUPPOSES.match(sentence)
        clauses = _CLAUSE_END.split(sentence[supposed.end() if supposed else 0 :])
        return any(_DECLINES.search(clause) and self.is_in(clause) for clause in clauses)

    def _has_a_noun(self, keys: list[str]) -> bool:
        return not self.nouns or any(key[:_LETTERS_OF_A_NOUN] in self.nouns for key in keys)


def _group_of(verb: str) -> frozenset[str]:
    return next((group for group in _SAME_DEED if verb in group), frozenset({verb}))


def _keys(text: str) -> list[str]:
    return [term.key for term in terms(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", text).lower())]
