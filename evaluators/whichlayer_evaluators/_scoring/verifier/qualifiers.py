"""The small words that change what a figure means: over or under, a month or a year."""

import re
from collections.abc import Iterator

from whichlayer_evaluators._scoring.text import Token, stem
from whichlayer_evaluators._scoring.verifier.conflicts import Conflict
from whichlayer_evaluators._scoring.verifier.passages import Passage

_BOUND = re.compile(
    r"\b(?:(?P<denied>no|not) )?(?:(?P<lower>over|above|more than|at least|after|minimum(?: of)?)"
    r"|under|below|less than|fewer than|at most|up to|within|before|maximum(?: of)?) \**$",
    re.IGNORECASE,
)
_PERIOD = re.compile(
    r"(?: [a-z]+)?(?: per | an? | each | every | ?/ ?)(hour|day|week|month|year|kg|lb)\b"
    r"| (hour|dai|week|month|year|annual)ly\b",
    re.IGNORECASE,
)
_PERIOD_NAMES = {"dai": "day", "annual": "year"}
_FREQUENCIES = {
    "hourly": "hourly hour",
    "daily": "daily day",
    "weekly": "weekly week",
    "monthly": "monthly month",
    "quarterly": "quarterly quarter",
    **dict.fromkeys(("yearly", "annually"), "yearly year annual"),
}
_HOW_OFTEN = re.compile(rf"\b([a-z]+) \**({'|'.join(_FREQUENCIES)})\b", re.IGNORECASE)
_KIND_OF_DAY = re.compile(r" (?:(calendar)|business|working) days?\b", re.IGNORECASE)
_RANGE_BEFORE = re.compile(r"\d%? ?(?:to|[-–]) ?$")
_RANGE_AFTER = re.compile(r" ?(?:to|[-–]) ?[$€£]?\d")
_LOOSE = re.compile(
    r"\b(?:about|around|as|from|between|can|may|least|most|up to|within|\w+imum|\w+ly)\b",
    re.IGNORECASE,
)


def requalified(claim: Passage, passage: Passage) -> Iterator[Conflict]:
    """Figures that the passage has with another bound, period or kind of day, or in a range."""
    for value, same in _shared_figures(claim, passage):
        hows = [_difference(value, claim, given, passage) for given in same]
        if all(hows):
            yield Conflict(value.text, f"the evidence has '{value.text}' {hows[0]}")


def other_frequency(claim: Passage, passage: Passage) -> Iterator[Conflict]:
    """How often, where the passage has another word after the same one, and not the claim's."""
    theirs = {found[1].lower(): found[2] for found in _HOW_OFTEN.finditer(passage.text)}
    for found in _HOW_OFTEN.finditer(claim.text):
        other = theirs.get(found[1].lower())
        is_new = _spellings(found[2]).isdisjoint(passage.keys)
        if other and is_new and _spellings(other).isdisjoint(claim.keys):
            yield Conflict(found[2], f"it has '{found[2]}' where the evidence has '{other}'")


def _spellings(how_often: str) -> set[str]:
    return set(map(stem, _FREQUENCIES[how_often.lower()].split()))


def has_opposite_bound(claim: Passage, passage: Passage) -> bool:
    """Then "not after 30 days" says what "within 30 days" does."""
    return any(
        {_is_lower_bound(value, claim), _is_lower_bound(given, passage)} == {True, False}
        for value, same in _shared_figures(claim, passage)
        for given in same
    )


def _shared_figures(claim: Passage, passage: Passage) -> Iterator[tuple[Token, list[Token]]]:
    for value in claim.values:
        if value.amount is not None and (same := [g for g in passage.values if g.key == value.key]):
            yield value, same


def _difference(value: Token, claim: Passage, given: Token, passage: Passage) -> str | None:
    is_lower = _is_lower_bound(value, claim)
    is_turned = is_lower is not None and _is_lower_bound(given, passage) is (not is_lower)
    if is_turned and _is_denied(value, claim) == _is_denied(given, passage):
        return f"as {'an upper' if is_lower else 'a lower'} limit"
    if (ours := _period(value, claim)) and (theirs := _period(given, passage)) and ours != theirs:
        return f"for each {theirs}"
    days = _KIND_OF_DAY.match(claim.text, value.end), _KIND_OF_DAY.match(passage.text, given.end)
    if days[0] and days[1] and bool(days[0][1]) != bool(days[1][1]):
        return f"in{days[1][0]}"
    if is_lower is not None or len(claim.values) > 1 or not _in_range(given, passage):
        return None
    is_exact = not _in_range(value, claim) and not _LOOSE.search(claim.text)
    return "only as one end of a range" if is_exact else None


def _is_denied(value: Token, passage: Passage) -> bool:
    """The "no" of "no more than" is part of the bound."""
    bound = _bound(value, passage)
    return len(passage.negations) > bool(bound and bound["denied"])


def _bound(value: Token, passage: Passage) -> re.Match[str] | None:
    return _BOUND.search(passage.text[max(0, value.start - 20) : value.start])


def _is_lower_bound(value: Token, passage: Passage) -> bool | None:
    bound = _bound(value, passage)
    return bound and bool(bound["lower"]) != bool(bound["denied"])


def _period(value: Token, passage: Passage) -> str | None:
    found = _PERIOD.match(passage.text, value.end)
    name = found and (found[1] or found[2]).lower()
    return name and _PERIOD_NAMES.get(name, name)


def _in_range(value: Token, passage: Passage) -> bool:
    is_year = len(value.text) == 4 and value.text.isdigit()
    before = passage.text[max(0, value.start - 8) : value.start]
    ranged = _RANGE_BEFORE.search(before) or _RANGE_AFTER.match(passage.text, value.end)
    return bool(ranged) and not is_year and not re.search(r"\bfrom\b", passage.text)
