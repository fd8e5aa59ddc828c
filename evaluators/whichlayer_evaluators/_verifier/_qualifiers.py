"""The small words that change what a figure or a row means: over or under, a month or a year."""

import re
from collections.abc import Iterator, Sequence

from whichlayer_evaluators._text import Kind, Token, stem, word_set
from whichlayer_evaluators._verifier._conflicts import Conflict
from whichlayer_evaluators._verifier._passages import Passage

_BOUND = re.compile(
    r"\b(?:(?P<denied>no|not) )?(?:(?P<lower>over|above|more than|at least|after|minimum(?: of)?)"
    r"|under|below|less than|fewer than|at most|up to|within|before|maximum(?: of)?) $",
    re.IGNORECASE,
)
_PERIOD = re.compile(
    r"(?: [a-z]+)?(?: per | an? | each | every | ?/ ?)(hour|day|week|month|year)\b"
    r"| (hour|dai|week|month|year|annual)ly\b",
    re.IGNORECASE,
)
_PERIOD_NAMES = {"dai": "day", "annual": "year"}
_KIND_OF_DAY = re.compile(r" (?:(calendar)|business|working) days?\b", re.IGNORECASE)
_RANGE_BEFORE = re.compile(r"\d%? ?(?:to|[-–]) ?$")
_RANGE_AFTER = re.compile(r" ?(?:to|[-–]) ?[$€£]?\d")
_LOOSE = re.compile(
    r"\b(?:about|around|as|from|between|can|may|least|most|up to|within|\w+imum|\w+ly)\b",
    re.IGNORECASE,
)
_STATUS_FIELD = re.compile(r"\b(?:status|state): ([A-Za-z]+)", re.IGNORECASE)
_NOT_YET = re.compile(r"\b(?:will|once|when|until|yet|soon|be|if|before)\b", re.IGNORECASE)
_STATUSES = {
    stem(word): group
    for group in word_set(
        """shipped/dispatched delivered pending/processing cancelled/canceled/voided refunded
        failed/declined/rejected/denied approved/accepted suspended/frozen/blocked expired"""
    )
    for word in group.split("/")
}


def requalified(claim: Passage, passage: Passage) -> Iterator[Conflict]:
    """Figures that the passage has with another bound, period or kind of day, or in a range."""
    for value, same in _shared_figures(claim, passage):
        hows = [_difference(value, claim, given, passage) for given in same]
        if all(hows):
            yield Conflict(value.text, f"the evidence has '{value.text}' {hows[0]}")


def has_opposite_bound(claim: Passage, passage: Passage) -> bool:
    """Then "not after 30 days" says what "within 30 days" does."""
    return any(
        {_is_lower_bound(value, claim), _is_lower_bound(given, passage)} == {True, False}
        for value, same in _shared_figures(claim, passage)
        for given in same
    )


def other_status(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """A status that the rows which the claim names, or else all the rows, do not have."""
    if not rows or claim.negations or _NOT_YET.search(claim.text):
        return
    ids = {value.key for value in claim.values if value.kind is Kind.IDENTIFIER}
    named = [row for row in rows if ids & row.keys] or rows
    given = [field[1] for row in named if (field := _STATUS_FIELD.search(row.text))]
    groups = {_STATUSES.get(stem(status.lower())) for status in given}
    if not given or None in groups:
        return
    for term in claim.terms:
        group = _STATUSES.get(term.key) if term.text.endswith(("ed", "en", "pending")) else None
        implied = group == "shipped/dispatched" and "delivered" in groups
        if group and not implied and group not in groups:
            yield Conflict(term.text, f"it has '{term.text}' where the status is '{given[0]}'")


def _shared_figures(claim: Passage, passage: Passage) -> Iterator[tuple[Token, list[Token]]]:
    for value in claim.values:
        if value.amount is not None and (same := [g for g in passage.values if g.key == value.key]):
            yield value, same


def _difference(value: Token, claim: Passage, given: Token, passage: Passage) -> str | None:
    bounds = _is_lower_bound(value, claim), _is_lower_bound(given, passage)
    if set(bounds) == {True, False} and bool(claim.negations) == bool(passage.negations):
        return f"as {'a lower' if bounds[1] else 'an upper'} limit"
    ours, theirs = _period(value, claim), _period(given, passage)
    if ours and theirs and ours != theirs:
        return f"for each {theirs}"
    days = _KIND_OF_DAY.match(claim.text, value.end), _KIND_OF_DAY.match(passage.text, given.end)
    if days[0] and days[1] and bool(days[0][1]) != bool(days[1][1]):
        return f"in{days[1][0]}"
    is_exact = not _in_range(value, claim) and not _LOOSE.search(claim.text) and bounds[0] is None
    if is_exact and len(claim.values) == 1 and _in_range(given, passage):
        return "only as one end of a range"
    return None


def _is_lower_bound(value: Token, passage: Passage) -> bool | None:
    bound = _BOUND.search(passage.text[max(0, value.start - 20) : value.start])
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
