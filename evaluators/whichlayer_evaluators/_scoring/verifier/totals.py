"""The sums and counts of a table's rows that a claim may mean."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.passages import Passage
from whichlayer_evaluators._scoring.verifier.records import Record

_MOST_NAMED = 6
_SHORT_LIST = 6
_MOST_ROWS = 5000
_SHORTEST_ID = 5


def row_counts(evidence: Evidence, claim: Passage) -> set[int]:
    return {len(group) for group in _groups(evidence, claim)}


def column_totals(
    evidence: Evidence, claim: Passage, shown: Sequence[Token], near: Sequence[Passage]
) -> Iterator[float]:
    """Of the rows that the reply names, then of each list, then of a stretch of a short list."""
    yield from _of_named_rows(evidence, claim, shown)
    places: dict[Record, int] = {}
    for at, passage in enumerate(near):
        for record in passage.record.lineage() if passage.record else ():
            places.setdefault(record, at)

    def distance(group: Sequence[Record]) -> int:
        return min((places[r] for r in group[0].lineage() if r in places), default=len(near))

    groups = sorted((group for group in _groups(evidence, claim) if group[1:]), key=distance)
    columns = [column for group in groups for column in _columns(group)]
    yield from (abs(sum(column)) for column in columns)
    for column in (column for column in columns if 2 < len(column) <= _SHORT_LIST):
        for ordered in (column, column[::-1]):
            yield from map(abs, list(accumulate(ordered))[1:-1])


def _of_named_rows(evidence: Evidence, claim: Passage, shown: Sequence[Token]) -> Iterator[float]:
    """One column's sum over the two rows that were named last, then over three, and so on."""
    ids = [
        t.key for t in shown if t.kind is Kind.IDENTIFIER or t.text[_SHORTEST_ID - 1 :].isdigit()
    ]
    inner = defaultdict(list)
    for row in evidence.rows[:_MOST_ROWS] if ids else ():
        if row.record:
            inner[row.record.parent].append(row.record)
    columns: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for id in list(dict.fromkeys(ids))[:_MOST_NAMED]:
        for record in (row.record for _, row in evidence.holding(id)[:_MOST_NAMED] if row.record):
            for part in (record, *inner[record][:_MOST_NAMED]):
                name = "" if part is record else part.text.partition(";")[0]
                for label, number in part.numbers:
                    columns[name, label].setdefault(id, abs(float(number)))
    words = claim.text.lower()
    named_first = sorted(columns, key=lambda key: -sum(w in words for w in " ".join(key).split()))
    sums = [list(accumulate(columns[key].values())) for key in named_first]
    yield from (each[at] for at in range(1, _MOST_NAMED) for each in sums if at < len(each))


def _columns(group: Sequence[Record]) -> list[list[float]]:
    columns = defaultdict(list)
    for row in group:
        for label, number in row.numbers:
            columns[label].append(float(number))
    return list(columns.values())


def _groups(evidence: Evidence, claim: Passage) -> Iterator[list[Record]]:
    """The rows of each list and of each table: all of them, and those with a word of the claim."""
    tables: dict[tuple[tuple[str, ...], Record | None], list[Passage]] = defaultdict(list)
    rows = [row for row in evidence.rows[:_MOST_ROWS] if row.record and row.record.fields]
    for row in rows:
        if row.record and row.record.parent:
            tables[row.record.fields, row.record.parent].append(row)
    for row in {row.record and row.record.cells: row for row in rows}.values():
        tables[row.record.fields if row.record else (), None].append(row)
    for table in tables.values():
        some = ([row for row in table if key in row.keys] for key in claim.term_keys if table[1:])
        for group in (table, *(group for group in some if 0 < len(group) < len(table))):
            yield [row.record for row in group if row.record]
