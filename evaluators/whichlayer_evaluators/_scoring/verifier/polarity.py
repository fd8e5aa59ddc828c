"""Whether a claim says the opposite of the passage that it follows."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from whichlayer_evaluators._scoring.text import NEGATIONS, Kind, fold, stem, word_set
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage
from whichlayer_evaluators._scoring.verifier.phrases import FILLER

_NO_DENIAL = re.compile(
    r"\b(?:not (?:only|just|the same as|to be confused)|(?:whether )?or not|no (?:matter|doubt)"
    r"|(?-i:No)\.? ?\d|(?<=[ \"])(?-i:None)(?! of)"
    r"|(?:no|not) (?:more|less|later|fewer|earlier|longer) than|^no,)",
    re.IGNORECASE,
)
_DENIES_IN_OTHER_WORDS = re.compile(
    r"\b(?:non|un(?!d[e]r|it|i[oqv])\w{4,}|in(?:elig|valid|activ|suff|corr|compat|abil)\w+|imposs\w+"
    r"|fail\w*|refus\w+|prohibit\w*|forbid\w*|ban(?:ned|s)?|avoid\w*|prevent\w*|exempt\w*"
    r"|except|exclud\w+|instead|rather|only|free|den(?:y|ied|ies)|disabl\w+|rarely|hardly|few"
    r"|little|stop\w*|ceas\w+|(?!unless)\w{3,}less|waive\w*|zero|absen\w+|regardless|optional)\b",
    re.IGNORECASE,
)
_UNSPACED_DENIAL = re.compile(r"ません|ない|なかった|[不没未]|ไม่|않|없")
_CLAUSE_END = re.compile(r"[,;:()]|\b(?:but|and|if|because|which|when|while|so|that)\b")
_CLAUSE_START = re.compile(
    r"; |, (?=\w+ \w+ )|\b(?:but|if|unless|whether|because|which|when|while)\b", re.I
)
_SUPPOSING = re.compile(r"\W*(?:if|unless|whether)\b", re.IGNORECASE)
_LAST_NOT = re.compile(r"(?:\bnot|n['’]t)\W*$")
_DENYING_PREFIXES = ("un", "non", "dis")
_REACH = 3
_OPPOSITES = [
    tuple(frozenset(side.split("/")) for side in pair.split(":"))
    for pair in word_set(
        """increase/rise/grow/raise:decrease/fall/reduce/decline/drop higher/highest:lower/lowest
        more:less/fewer before:after above:below maximum:minimum largest/larger:smallest/smaller
        longer/longest:shorter/shortest faster:slower earlier:later win:lose north:south east:west
        northern:southern eastern:western approve/accept:reject/deny/decline enable:disable
        allow/permit:prohibit/forbid/ban include/cover:exclude open:close positive:negative
        required/mandatory:optional paid/succeeded/successful/completed:failed/pending
        failed:pending true:false active:suspended/frozen profit:loss buy:sell always:never
        stop/discontinue:continue"""
    )
]
_OPPOSITE_OF: dict[str, set[str]] = {}
for _one, _other in _OPPOSITES:
    for _words, _against in ((_one, _other), (_other, _one)):
        for _word in _words:
            _OPPOSITE_OF.setdefault(stem(_word), set()).update(map(stem, _against))


def reversal(claim: Passage, passage: Passage) -> str | None:
    """The claim's word that the passage denies, or affirms where the claim denies it."""
    shared = claim.keys & passage.keys
    for one, other in ((claim, passage), (passage, claim)):
        denied = _denied(one)
        if not denied:
            continue
        denied_too = {key for scope in _denied(other) for key in scope}
        for whole in denied:
            is_let_off = whole[0] == "need" and whole[1:] and "must" in other.stems
            scope = whole[1:] if is_let_off else whole
            if scope[0] not in shared or denied_too.intersection(scope):
                continue
            if 2 * len(shared.intersection(scope)) < len(scope):
                continue
            affirmed_too = sum(term.key == scope[0] for term in one.terms) > 1
            if not affirmed_too and not _denies_otherwise(other, one, scope[0]):
                return next((t.text for t in claim.terms if t.key == scope[0]), scope[0])
    if not claim.text.isascii() and any(term.kind is Kind.CHARACTER for term in claim.terms):
        ours, theirs = (_UNSPACED_DENIAL.search(side.text) for side in (claim, passage))
        if (
            (denial := ours or theirs)
            and not (ours and theirs)
            and len(shared) * 2 > len(passage.keys)
        ):
            return denial[0]
    return _opposite(claim, passage)


def _denied(passage: Passage) -> list[list[str]]:
    """For each negation, the content words that follow it in its clause."""
    scopes = []
    for token in passage.negations:
        nearby = _NO_DENIAL.finditer(passage.text, max(0, token.start - 12), token.end + 20)
        if any(match.start() <= token.start < match.end() for match in nearby):
            continue
        end = _CLAUSE_END.search(passage.text, token.end)
        stop = end.start() if end else len(passage.text)
        scope = [term.key for term in passage.terms if token.end <= term.start < stop]
        if scope:
            scopes.append(scope[: 1 if token.key == "non" else _REACH])
    return scopes


def _denies_otherwise(passage: Passage, other: Passage, key: str) -> bool:
    """Whether a negative word that the other side lacks may do the same work, in another place."""
    words = {word.lower() for word in _DENIES_IN_OTHER_WORDS.findall(passage.text)}
    if words - {word.lower() for word in _DENIES_IN_OTHER_WORDS.findall(other.text)}:
        return True
    denied_there = {scope[0] for scope in _denied(other)}
    place = next((term.start for term in passage.terms if term.key == key), 0)
    # A fee of $0 is no fee.
    if next((value.amount for value in passage.values if value.start > place), None) == 0:
        return True
    before = re.split(r"[;:]|\bbut\b", passage.text[:place])[-1]
    start = place - len(before)
    has_negation = any(start <= t.start < place and t.key in NEGATIONS for t in passage.tokens)
    return has_negation and any(scope[0] not in denied_there for scope in _denied(passage))


def _opposite(claim: Passage, passage: Passage) -> str | None:
    """A word of the claim whose opposite stands in its place."""
    ours = claim.stems
    if _OPPOSITE_OF.keys().isdisjoint(ours) or bool(_denied(claim)) != bool(_denied(passage)):
        return None
    theirs = passage.stems
    for index, key in enumerate(ours):
        if key in theirs:
            continue
        for against in _OPPOSITE_OF.get(key, ()):
            if against in theirs and against not in ours:
                at = theirs.index(against)
                before = [word for word in ours[:index] if word != "also"]
                same_before = before[-1:] == theirs[max(0, at - 1) : at]
                same_after = ours[index + 1 : index + 2] == theirs[at + 1 : at + 2]
                goes_on_alike = ours[index + 1 : index + 4] == theirs[at + 1 : at + 4] != []
                if passage.record or goes_on_alike or (same_before and same_after):
                    return claim.tokens[index].text
    return None


def denied_by_prefix(claim: Passage, passage: Passage) -> str | None:
    """A word of the claim that the passage has only with "un" put on or taken off."""
    if bool(claim.negations) != bool(passage.negations):
        return None
    only_theirs = passage.keys - claim.keys
    if not any(key.startswith(_DENYING_PREFIXES) for key in passage.keys ^ claim.keys):
        return None
    for term in claim.terms:
        word = fold(term.text)
        is_new = len(word) > 3 and term.key not in passage.keys
        if is_new and not only_theirs.isdisjoint(map(stem, _prefixed(word))):
            return term.text
    return None


def _prefixed(key: str) -> Iterator[str]:
    """The word with a prefix that denies it, or without one."""
    for prefix in _DENYING_PREFIXES:
        is_on = key.startswith(prefix) and len(key) > len(prefix) + 3
        yield key.removeprefix(prefix) if is_on else prefix + key


def is_same_statement(claim: Passage, passage: Passage, word: str) -> bool:
    """Whether the two say one thing but for the word's sense, and neither only supposes it."""
    if passage.is_condition or (
        passage.record and passage.record.flags and _is_flag(word, passage)
    ):
        return False
    key = stem(fold(word))
    ours = _clause_with({key}, claim) or _clause_with(passage.keys, claim)
    theirs = _clause_with({key}, passage) or (ours and _clause_with(ours.keys, passage))
    if not ours or not theirs:
        return True
    if ours.is_supposed != theirs.is_supposed or _trails_off(claim) or _trails_off(passage):
        return False
    if ours.is_supposed and len(claim.negations) + len(passage.negations) > 1:
        return False
    mine, its = ours.keys - FILLER - {key}, theirs.keys - FILLER - {key}
    is_ours_there = 3 * len(mine - passage.keys) <= len(mine) + 1
    if passage.record:
        return is_ours_there and not (claim.negations and passage.negations)
    # A text may mention a thing and not affirm it, so a denial must answer more of its clause.
    is_denial = len(claim.negations) > len(passage.negations)
    slack = -len(its - claim.keys) if is_denial else 1
    is_about_the_same = bool(mine & its) or not (mine and its)
    if is_denial and 3 * len(passage.keys & claim.keys) < len(passage.keys):
        return False
    return is_ours_there and is_about_the_same and 2 * len(its - claim.keys) <= len(its) + slack


class _Clause(NamedTuple):
    keys: set[str]
    is_supposed: bool


def _clause_with(keys: set[str], passage: Passage) -> _Clause | None:
    """The clause that has most of the keys."""
    cuts = [0, *(cut.start() for cut in _CLAUSE_START.finditer(passage.text)), len(passage.text)]
    clauses = [
        _Clause(
            {term.key for term in passage.terms if start <= term.start < end},
            bool(_SUPPOSING.match(passage.text, start)),
        )
        for start, end in pairwise(cuts)
    ]
    best = max(clauses, key=lambda clause: len(clause.keys & keys))
    return best if best.keys & keys else None


def _trails_off(passage: Passage) -> bool:
    """As in "but mixtures are not", which denies words that stand elsewhere."""
    return bool(_LAST_NOT.search(passage.text[-12:]))


def _is_flag(word: str, row: Passage) -> bool:
    labels = (label for label, _ in row.record.flags) if row.record else ()
    return any(stem(fold(word)) in read_passage(label).keys for label in labels)
