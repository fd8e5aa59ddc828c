"""Rules for a tool's JSON: a claim takes its values, currency and status from its own row."""

import re
from collections.abc import Iterator, Sequence

from whichlayer_evaluators._text import Kind, Token, stem, tokens, word_set
from whichlayer_evaluators._verifier._conflicts import Conflict
from whichlayer_evaluators._verifier._figures import is_stated
from whichlayer_evaluators._verifier._passages import Passage

_CURRENCY_FIELD = re.compile(r"\bcurrency(?: code)?: ([A-Za-z]{3})\b", re.IGNORECASE)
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


def row_conflicts(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    if rows:
        yield from from_other_rows(claim, rows)
        yield from _in_other_currency(claim, rows)
        yield from _other_status(claim, rows)


def from_other_rows(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """Figures and one-word values from other rows than those whose ids the claim gives."""
    ids = [value for value in claim.values if value.kind is Kind.IDENTIFIER]
    holders = [[row for row in rows if value.key in row.keys] for value in ids]
    named = [group[0] for group in holders if len({row.text for row in group}) == 1]
    tables = {row.record.fields for row in named if row.record}
    for value in (claim.values if claim.negations else claim.terms) if named else ():
        is_word = value not in claim.values
        having = [
            row
            for row in rows
            if (_is_cell(value, row) if is_word else is_stated(value, claim, row))
        ]
        if is_word and any(value.key in row.keys for row in named):
            continue
        only_siblings = all(
            row not in named and row.record and row.record.fields in tables for row in having
        )
        if having and only_siblings and value not in ids:
            yield Conflict(value.text, f"'{value.text}' belongs to another row")


def _is_cell(word: Token, row: Passage) -> bool:
    return f": {word.text.casefold()};" in f"{row.text.casefold()};"


def _in_other_currency(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """Amounts that only rows have, whose currency field names another currency."""
    for value in claim.values:
        if value.unit in (None, "%"):
            continue
        having = [row for row in rows if is_stated(value, claim, row)]
        codes = [field[1].upper() for row in having if (field := _CURRENCY_FIELD.search(row.text))]
        units = {tokens(f"1 {code}")[0].unit for code in codes}
        if codes and len(codes) == len(having) and not units & {value.unit, None}:
            yield Conflict(value.text, f"it has '{value.text}', and the amount is in {codes[0]}")


def _other_status(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """A status that the rows which the claim names, or else all the rows, do not have."""
    if claim.negations or _NOT_YET.search(claim.text):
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
