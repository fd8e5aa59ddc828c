"""Which row of a table a text speaks of."""

import re
from itertools import pairwise

from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage
from whichlayer_evaluators._scoring.verifier.records import Record

MOST_HOLDERS = 30
_ID_LABEL = re.compile(r"\b(?:id|number|code|sku|reference)$", re.IGNORECASE)
_SHORTEST_ID = 5


def may_name(term: Token) -> bool:
    """A word or an id can say which row is meant. An amount is what is said of it."""
    is_numeric_id = term.text.isdigit() and len(term.text) >= _SHORTEST_ID
    return is_numeric_id or term.kind in (Kind.WORD, Kind.CHARACTER, Kind.IDENTIFIER)


def ids_of(row: Record) -> list[str]:
    return [
        value.key
        for label, cell in row.cells
        if _ID_LABEL.search(label)
        for value in read_passage(cell).terms[:1]
    ]


def described_by(text: Passage, evidence: Evidence) -> list[Record]:
    """The rows that have most of its words, and those of its dates."""
    names = {term.key: 1.0 for term in text.terms if may_name(term)}
    found = [match.passage for match in evidence.nearest(names)]
    for date in filter(_is_a_day, text.values):
        found += evidence.stating(date, text)[:MOST_HOLDERS]
    return [passage.record for passage in found if passage.record]


def named_apart(row: Record, other: Record, text: Passage, value: Token) -> str | None:
    """A cell of the row that the text has in full, and the other row does not.

    `value` is the one whose row is in question, so "$5 a day" does not name the row of $5.
    """
    theirs = {cell for _, cell in other.cells}
    for _, cell in row.cells:
        terms = read_passage(cell).terms if cell not in theirs else []
        is_the_value = terms[1:] and terms[0].key == value.key
        if terms and not is_the_value and _has(text, terms, value):
            return cell
    return None


def _has(text: Passage, cell: list[Token], value: Token) -> bool:
    if len(cell) == 1 and _is_a_day(cell[0]):
        written = (day for date in text.values for day in date.days)
        days = {*cell[0].days, *(day._replace(year=0) for day in cell[0].days)}
        return not value.days and not days.isdisjoint(written)
    keys = [term.key for term in cell]
    if not any(map(may_name, cell)) or not text.keys.issuperset(keys):
        return False
    # "Plan 24" is not named by "the plan costs $24".
    return all(map(may_name, cell)) or text.pairs.issuperset(pairwise(keys))


def rows_known_by(term: Token, claim: Passage, evidence: Evidence) -> list[Passage]:
    """In each table, the one row that has this id, this date, or this name in its first column.

    A tool's row may be in the evidence twice: by itself, and inside the whole result.
    """
    if _is_a_day(term):
        having = evidence.stating(term, claim)
    else:
        having = [passage for _, passage in evidence.holding(term.key)[:MOST_HOLDERS]]
    rows = [(p, p.record) for p in having[:MOST_HOLDERS] if p.record and _is_key(term, p.record)]
    if term.kind is not Kind.DATE:
        return [passage for passage, _ in rows] if len({r.cells for _, r in rows}) == 1 else []
    return [
        passage
        for passage, row in rows
        if all(other.cells == row.cells for _, other in rows if other.fields == row.fields)
    ]


def _is_key(term: Token, row: Record) -> bool:
    is_first = row.parent is None and [cell for _, cell in row.cells[:1]] == [term.text]
    return term.kind in (Kind.IDENTIFIER, Kind.DATE) or (is_first and term.kind is Kind.WORD)


def _is_a_day(term: Token) -> bool:
    return term.kind is Kind.DATE and all(day.day for day in term.days)
