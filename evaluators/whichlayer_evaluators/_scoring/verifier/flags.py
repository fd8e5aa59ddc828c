"""What a claim says of a record's fields that hold yes, no or nothing."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whichlayer_evaluators._scoring.verifier.conflicts import Conflict
from whichlayer_evaluators._scoring.verifier.evidence import Evidence, Match
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage

_NEW_CLAUSE = re.compile(
    r"[;:()]|\b(?:but|however|although|though|while|whereas|yet|with|despite|making|so|as well as"
    r"|and (?:it|they|there|the|is|are|has|have|does|do|\w+s(?= \w)))\b"
    r"|, (?=(?:it|they|the|there) )"
)
_DENIAL = re.compile(
    r"\b(?:no|not|non|never|without|nor|neither|cannot|lack\w*|absence|rather than|instead of"
    r"|except)\b|n['’]t\b"
)
_DENIED_AFTER = re.compile(
    r"(?:(?!\b(?:and it|but|which|that)\b)[^;:.]){0,50}?"
    r"\b(?:is|are|was|were)(?: \w+ly)?(?: not|n['’]t| un\w+| disabled| off\b)"
    r"|\W*[:|]\W*(?:no|none|false|not)\b"
)
_DENIED_JUST_BEFORE = re.compile(r"(?:\b(?:no|not|without|lacks?)|n['’]t) (?:\w+ ){0,2}$")
_DENIED_NEXT = re.compile(r"(?: \w+)?(?: (?:is|are)(?: not|n['’]t| un\w+| disabled)|\W*[:|]\W*no)")
_UNSURE = re.compile(
    r"\b(?:if|whether|unknown|unclear|information|specif\w+|mention\w*|listed)\b", re.I
)


class FlagWord(NamedTuple):
    word: str
    label: str
    holds: bool | None
    """What the field holds."""
    is_in_prose: bool
    """Whether some prose has the word too, and so may be what the claim rests on."""

    @property
    def conflict(self) -> Conflict:
        return Conflict(self.word, f"the evidence has '{self.label}' as {str(self.holds).lower()}")


def misread_flags(claim: Passage, evidence: Evidence, near: Sequence[Match]) -> Iterator[FlagWord]:
    """Fields of which the claim says yes or no, where no row that it may mean says the same."""
    if not evidence.rows:
        return
    lowered = claim.text.lower()
    for flag, held in evidence.flags.items():
        word = flag.pattern.search(lowered) if flag.cue in lowered else None
        if word is None or _UNSURE.search(lowered):
            continue
        closest = near[0].passage if near else None
        if closest and closest.record and flag.label in dict(closest.record.cells):
            continue
        best = max((match.share for match in near if match.passage in held), default=0)
        meant = {held[m.passage] for m in near if m.passage in held and m.share == best}
        meant |= {
            held[m.passage] for m in near if m.passage in held and _is_named(m.passage, claim)
        }
        values = meant or set(held.values())
        holds = next(iter(values))
        clause = _NEW_CLAUSE.split(lowered[: word.start()])[-1]
        # Where it is unclear how far a "no" reaches, the claim is taken to agree with the row.
        if _DENIED_AFTER.match(lowered, word.end()) and not _DENIAL.search(clause):
            is_misread = holds is None or (holds and bool(_DENIED_NEXT.match(lowered, word.end())))
        elif _DENIAL.search(clause):
            is_misread = holds is None or (holds and bool(_DENIED_JUST_BEFORE.search(clause[-40:])))
        else:
            is_misread = not holds
        if is_misread and len(values) == 1:
            key = read_passage(word[0]).term_keys[-1:]
            in_prose = any(not p.record for k in key for _, p in evidence.holding(k))
            yield FlagWord(claim.text[word.start() : word.end()], flag.label, holds, in_prose)


def _is_named(row: Passage, claim: Passage) -> bool:
    first = [read_passage(cell).keys for _, cell in row.record.cells[:1]] if row.record else []
    return bool(first and first[0]) and first[0] <= claim.keys
