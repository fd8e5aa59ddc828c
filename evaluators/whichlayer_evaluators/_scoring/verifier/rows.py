"""Rules for records: a claim takes its values, currency and status from its own row and column."""

import re
from collections.abc import Iterator, Sequence

from whichlayer_evaluators._scoring.text import Kind, Token, stem, tokens, word_set
from whichlayer_evaluators._scoring.verifier.conflicts import Conflict
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.figures import is_incidental, measure
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage
from whichlayer_evaluators._scoring.verifier.records import Record
from whichlayer_evaluators._scoring.verifier.reply import ReplyClaims
from whichlayer_evaluators._scoring.verifier.row_names import (
    MOST_HOLDERS,
    described_by,
    ids_of,
    may_name,
    named_apart,
    rows_known_by,
)

_CURRENCY_FIELD = re.compile(r"\bcurrency(?: code)?: ([A-Za-z]{3})\b", re.IGNORECASE)
_STATUS_FIELD = re.compile(r"\b(?:status|state): ([A-Za-z]+)", re.IGNORECASE)
_NOT_YET = re.compile(r"\b(?:will|once|when|until|yet|soon|be|if|before|can|only)\b", re.IGNORECASE)
_COMPARES = re.compile(
    r"\b(?:than|instead|from .*(?<!came)(?<!comes) to|versus|vs|compared)\b|→", re.IGNORECASE
)
_STATUSES = {
    stem(word): group
    for group in word_set(
        """shipped/dispatched delivered pending/processing cancelled/canceled/voided refunded
        failed/declined/rejected/denied approved/accepted suspended/frozen/blocked expired"""
    )
    for word in group.split("/")
}
_CLOCK_RANGE = re.compile(r"\bfrom (?=\**\d{1,2}(?::\d\d| ?[ap]\.?m))", re.IGNORECASE)
_MOST_SIBLINGS = 500


def row_conflicts(claim: Passage, reply: ReplyClaims) -> Iterator[Conflict]:
    evidence = reply.evidence
    if evidence.rows:
        yield from misplaced(claim, evidence, reply)
        yield from _in_other_currency(claim, evidence)
        yield from _other_status(claim, evidence)


def misplaced(
    claim: Passage, evidence: Evidence, reply: ReplyClaims | None = None
) -> Iterator[Conflict]:
    """Values that only another row or column has than the one that the claim speaks of.

    A claim that names no row speaks of the one that its list names, or else of those whose ids
    are in its `reply`.
    """
    if not evidence.rows or _COMPARES.search(_CLOCK_RANGE.sub("", claim.text)):
        return
    described = described_by(claim, evidence)
    for value in claim.values:
        if may_name(value) or is_incidental(value, claim):
            continue
        holders = evidence.stating(value, claim)
        rows = [passage.record for passage in holders if passage.record]
        if not rows or len(rows) < len(holders) or len(rows) > MOST_HOLDERS:
            continue
        owners = (
            _outdone(row, described, claim, value)
            or _other_column(value, row, claim)
            or (reply and _outdone_in_list(row, claim, value, reply))
            or (reply and (value.unit or value.days) and _never_named(row, claim, value, reply))
            for row in rows
        )
        if (owner := next(owners)) and all(owners):
            yield Conflict(value.text, f"'{value.text}' {owner}")
    if not claim.negations:
        yield from _words_of_other_rows(claim, claim, evidence)
        for whole in reply.lists_around(claim) if reply else ():
            yield from _words_of_other_rows(claim, whole, evidence)


def _never_named(holder: Record, claim: Passage, value: Token, reply: ReplyClaims) -> str | None:
    """Whether the reply gives the id of a sibling of the row, and nothing of the row itself."""
    lineage = list(holder.lineage())
    if any(key in reply.keys for row in lineage for key in ids_of(row)):
        return None
    rows = [passage.record for passage in reply.evidence.rows[:_MOST_SIBLINGS] if passage.record]
    for own in lineage:
        for rival in (row for row in rows if own.fields and row.fields == own.fields):
            if not reply.keys.isdisjoint(ids_of(rival)):
                if any(named_apart(row, rival, claim, value) for row in lineage):
                    return None
                return "belongs to a row that the reply does not speak of"
    return None


def _outdone_in_list(
    holder: Record, claim: Passage, value: Token, reply: ReplyClaims
) -> str | None:
    """For an item such as "Fee: $5", whose label is that of the value's column.

    A pair of values, or a count with words after it, often sums up several of the list's rows.
    """
    is_a_count = value.kind is Kind.NUMBER and not (value.unit or measure(value, claim))
    is_bare_item = claim.text.rstrip("*. ").endswith(value.text)
    is_plain = len(claim.values) == 1 and (is_bare_item or not is_a_count)
    lists = reply.lists_around(claim) if is_plain else []
    columns = (label for label, cell in holder.cells if value.key in read_passage(cell).keys)
    if not lists or all(claim.keys.isdisjoint(read_passage(c).keys) for c in columns):
        return None
    owners = [_outdone(holder, described_by(each, reply.evidence), each, value) for each in lists]
    # Where the item stands in several lists, another row may have the value for the others.
    return owners[0] if all(owners) else None


def _outdone(
    holder: Record, described: Sequence[Record], text: Passage, value: Token
) -> str | None:
    """Whether the text names a sibling of the row, or of one that holds it, and not the row."""
    lineage = list(holder.lineage())
    for depth, row in enumerate(lineage):
        for rival in described:
            if row.fields and rival.fields == row.fields and rival is not row:
                name = named_apart(rival, row, text, value)
                inner = lineage[: depth + 1]
                if name and not any(named_apart(own, rival, text, value) for own in inner):
                    return f"belongs to another row than that of '{name}'"
    return None


def _other_column(value: Token, row: Record, claim: Passage) -> str | None:
    """Whether the claim names another column of amounts, and not the one that has the value."""
    numbers = row.numbers if value.unit and len(claim.values) == 1 else []
    own = [label for label, number in numbers if number == value.amount]
    if not own:
        return None
    its_keys = {key for label in own for key in read_passage(label).term_keys}
    for label, _ in numbers:
        keys = set(read_passage(label).term_keys)
        is_named = keys - its_keys and keys <= claim.keys and _is_priced_alike(label, own[0], row)
        if is_named and (its_keys - keys).isdisjoint(claim.keys):
            return f"is that of '{own[0]}', and the claim is about '{label}'"
    return None


def _is_priced_alike(label: str, other: str, row: Record) -> bool:
    """Columns that stand for things of one kind, as plans do: all the row's amounts have a unit."""
    cells = dict(row.cells)
    units = {token.unit for name in (label, other) for token in tokens(cells[name])}
    return len(units) == 1 and (units != {None} or len(row.numbers) == len(row.fields))


def _words_of_other_rows(claim: Passage, naming: Passage, evidence: Evidence) -> Iterator[Conflict]:
    """The claim's cells of words that only the siblings have of the rows that are named.

    A date says less surely than an id which row is meant, so it is held only against a name in its
    own sentence.
    """
    terms = (term for term in naming.terms if naming is claim or not term.days)
    known = {term: rows_known_by(term, naming, evidence) for term in terms}
    named = {row for rows in known.values() for row in rows}
    for word in claim.terms if named else ():
        by = (term for term in known if not term.days or word.text[0].isupper())
        tables = {row.record.fields for term in by for row in known[term] if row.record}
        having = [passage for _, passage in evidence.holding(word.key)]
        if word.kind is not Kind.WORD or not named.isdisjoint(having):
            continue
        cells = {
            row.record: cell
            for row in having
            if row.record and (cell := _cell_from(word, claim, row.record))
        }
        if cells and all(row.fields and row.fields in tables for row in cells):
            cell = next(iter(cells.values()))
            yield Conflict(word.text, f"'{cell}' belongs to another row")


def _cell_from(word: Token, claim: Passage, row: Record) -> str | None:
    """The claim's words from this one on, if they are a whole cell: one word, or a name."""
    for _, cell in row.cells:
        written = claim.text[word.start : word.start + len(cell)]
        is_name = cell.istitle() and cell.replace(" ", "").isalpha() and " " in cell
        if cell.casefold() == word.text.casefold() or (is_name and written == cell):
            return written
    return None


def _in_other_currency(claim: Passage, evidence: Evidence) -> Iterator[Conflict]:
    """Amounts that only rows have, whose currency field names another currency."""
    for value in claim.values:
        if value.unit in (None, "%"):
            continue
        having = [passage for passage in evidence.stating(value, claim) if passage.record]
        codes = [field[1].upper() for row in having if (field := _CURRENCY_FIELD.search(row.text))]
        units = {tokens(f"1 {code}")[0].unit for code in codes}
        if codes and len(codes) == len(having) and not units & {value.unit, None}:
            yield Conflict(value.text, f"it has '{value.text}', and the amount is in {codes[0]}")


def _other_status(claim: Passage, evidence: Evidence) -> Iterator[Conflict]:
    """A status that the rows which the claim names, or else all the rows, do not have."""
    if _STATUSES.keys().isdisjoint(claim.keys) or claim.negations or _NOT_YET.search(claim.text):
        return
    ids = {value.key for value in claim.values if value.kind is Kind.IDENTIFIER}
    named = [row for row in evidence.rows if ids & row.keys] or evidence.rows
    given = [field[1] for row in named if (field := _STATUS_FIELD.search(row.text))]
    groups = {_STATUSES.get(stem(status.lower())) for status in given}
    if not given or None in groups:
        return
    for term in claim.terms:
        group = _STATUSES.get(term.key) if term.text.endswith(("ed", "en", "pending")) else None
        implied = group == "shipped/dispatched" and "delivered" in groups
        if group and not implied and group not in groups:
            yield Conflict(term.text, f"it has '{term.text}' where the status is '{given[0]}'")
