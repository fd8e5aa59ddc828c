"""Figures that follow from the evidence by one step of arithmetic."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations

from whichlayer_evaluators._text import Token
from whichlayer_evaluators._verifier._passages import Passage

_WORKED_OUT = re.compile(
    r"\b(?:total\w*|sum|altogether|together|combined|in all|net|difference|left|leav\w+|remain\w*"
    r"|more|less|fewer|higher|lower|plus|minus|after|comes? to|adds? up|saves?|short)\b|[=+]",
    re.IGNORECASE,
)
_SUM = re.compile(r"\b(?:total\w*|sum|altogether|together|combined|in all)\b", re.IGNORECASE)
_TAKEN_OFF = re.compile(
    r"\b(?:after|net|minus|less|off|fee|refund|discount|credit|deduct|remain|left|sav)",
    re.IGNORECASE,
)
_HALF_CENT = Decimal("0.005")
# Among many amounts, some pair adds up to almost anything.
_MOST_OPERANDS = 12


def follows(value: Token, claim: Passage, near: Sequence[Passage], rows: Sequence[Passage]) -> bool:
    """Whether the number is a column's total or count, or a sum, difference or percentage.

    The operands come from the passages `near` the claim, closest first.
    """
    if value.amount is None:
        return False
    target = abs(value.amount)
    if target in _totals(rows, claim, counts=not value.unit):
        return True
    is_money = value.unit not in (None, "%") or target != target.to_integral_value()
    if not is_money and not _WORKED_OUT.search(claim.text):
        return False
    given = [
        (abs(token.amount), token.unit)
        for passage in near
        for token in passage.values
        if token.amount and not token.text.isalpha()
    ]
    amounts = [
        amount
        for amount, unit in given
        if unit == value.unit or (unit != "%" != value.unit and not value.unit and is_money)
    ]
    amounts += [abs(n) for row in near if row.record for _, n in row.record.numbers if value.unit]
    amounts = amounts[:_MOST_OPERANDS]
    results = [a + b for a, b in combinations(amounts, 2)]
    if not _SUM.search(claim.text) or _TAKEN_OFF.search(" ".join(p.text for p in (claim, *near))):
        results += [abs(a - b) for a, b in combinations(amounts, 2)]
    counts = [v.amount for v in claim.values if v.amount and not v.unit and v is not value]
    results += [count * amount for count in counts for amount in amounts if value.unit]
    if _WORKED_OUT.search(claim.text) and len(amounts) <= _MOST_OPERANDS // 2:
        results += [sum(amounts, Decimal(0)), *(a + b + c for a, b, c in combinations(amounts, 3))]
        results += [abs(2 * max(three) - sum(three)) for three in combinations(amounts, 3)]
    if value.unit != "%":
        rates = [rate for rate, unit in given if unit == "%"][:2]
        results += [amount * rate / 100 for rate in rates for amount in amounts]
    return any(abs(result - target) <= _HALF_CENT for result in results)


def _totals(rows: Sequence[Passage], claim: Passage, *, counts: bool) -> set[Decimal]:
    """Each table's sums and row count: of all rows, and of those with a word of the claim."""
    tables = defaultdict(list)
    for row in {row.text: row for row in rows}.values():
        if row.record and row.record.fields:
            tables[row.record.fields].append(row)
    found: set[Decimal] = set()
    for table in tables.values():
        for group in (table, *([row for row in table if key in row.keys] for key in claim.keys)):
            sums: dict[str, Decimal] = defaultdict(Decimal)
            for row in group:
                for field, number in row.record.numbers if row.record else ():
                    sums[field] += number
            if len(group) > 1:
                found.update(abs(total) for total in sums.values())
            if group and counts:
                found.add(Decimal(len(group)))
    return found
