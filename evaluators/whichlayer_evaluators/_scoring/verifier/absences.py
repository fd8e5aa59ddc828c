"""Hard rules: a figure, a deed or a promise of which the evidence has nothing."""

import re
from collections.abc import Iterator, Sequence

from whichlayer_evaluators._scoring.text import Token
from whichlayer_evaluators._scoring.verifier.conflicts import Conflict
from whichlayer_evaluators._scoring.verifier.figures import is_incidental, with_measure
from whichlayer_evaluators._scoring.verifier.passages import VALUE_KINDS, Passage
from whichlayer_evaluators._scoring.verifier.promised_actions import empty_promises
from whichlayer_evaluators._scoring.verifier.reply import ReplyClaims
from whichlayer_evaluators._scoring.verifier.talk import figures_in

_OWN_DEED = re.compile(
    r"\bI(?:['’]ve| have)?(?: now| just| already| also)? (cancell?ed|refunded|deleted|booked"
    r"|reset|closed|updated|changed|submitted|scheduled|transferred|credited|waived|emailed)\b"
)


def absences(claim: Passage, new: Sequence[Token], reply: ReplyClaims) -> Iterator[Conflict]:
    """Of a statement, whose `new` words and values neither the evidence nor the question has."""
    deeds = {deed.start(1) for deed in _OWN_DEED.finditer(claim.text)} if new else set()
    for term in new:
        counts_rows = reply.evidence.rows and claim.text.endswith(("all ", "All "), 0, term.start)
        is_figure = term.kind in VALUE_KINDS and (counts_rows or not is_incidental(term, claim))
        if is_figure or term.start in deeds:
            yield _absent(term, claim)
    yield from _empty_promises(claim, reply)


def absences_in_talk(talk: Passage, reply: ReplyClaims) -> Iterator[Conflict]:
    for value in figures_in(talk):
        is_known = reply.evidence.stating(value, talk) or reply.topic.stating(value, talk)
        if not is_known and not reply.follows(value, talk):
            yield _absent(value, talk)
    yield from _empty_promises(talk, reply)


def _absent(term: Token, claim: Passage) -> Conflict:
    return Conflict(term.text, f"'{with_measure(term, claim)}' is not in the evidence")


def _empty_promises(claim: Passage, reply: ReplyClaims) -> Iterator[Conflict]:
    for said in empty_promises(claim, reply.evidence, reply.topic):
        yield Conflict(said, f"it promises '{said}', and the evidence does not")
