"""Figures that the evidence does not state, but that follow from it by arithmetic.

Among many amounts, some sum gives almost any figure. So the search starts with the amounts
closest to the claim, and gives up once chance alone would explain a hit.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, chain, combinations, islice, permutations

from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.calendar import follows_by_calendar
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.figures import is_incidental, measure
from whichlayer_evaluators._scoring.verifier.passages import Passage, Text
from whichlayer_evaluators._scoring.verifier.totals import column_totals, row_counts
from whichlayer_evaluators._scoring.verifier.weights import weights_of

_WORKED_OUT = re.compile(
    r"\b(?:\w*total\w*|sum|altogether|together|combined|in all|net|difference|left|leav\w+"
    r"|remain\w*|more|less|fewer|higher|lower|plus|minus|after|comes? to|adds? up|saves?|short"
    r"|additional|extra|average|drop|rise|increase|decrease|(?:up|down|rose|fell) by)\b|[=+×−]",
    re.IGNORECASE,
)
_SUM = re.compile(r"\b(?:\w*total\w*|sum|altogether|together|combined|in all)\b", re.IGNORECASE)
_TAKEN_OFF = re.compile(
    r"\b(?:after|net|minus|less|off|fee|refund|discount|credit|deduct|remain|left|sav|differ"
    r"|addition|due|charge|ow[ei])",
    re.IGNORECASE,
)
_DEGREES = r" ?(?:°|degrees )? ?"
_TEMPERATURES = re.compile(
    rf"(?P<first>-?\d{{1,4}}){_DEGREES}(?P<scale>[FC])\w*"
    rf" (?:\(|or )(?P<second>-?\d{{1,4}}){_DEGREES}[FC]"
)
_TIMES = re.compile(r"[×=]| [x*] |\btimes\b")
_PERIODS = {
    ("month", "year"): 12,
    ("month", "annual"): 12,
    ("week", "year"): 52,
    ("day", "week"): 7,
}
_CHANCE = 0.05
"""The share of the figures near the one sought that the search may reach before it gives up."""
_ALWAYS_TRIED = 6
_MOST_OPERANDS = 40
_CLAIMS_BEFORE, _CLAIMS_AFTER = 30, 6
_LARGEST_COUNT = 1000
_MOST_WORKED_OUT = 200
_MOST_SHOWN = 80
_FEW = 6


class Working:
    """The arithmetic of one reply, in which a figure may rest on others that were worked out."""

    def __init__(self, claims: Sequence[Passage], evidence: Evidence, question: Text) -> None:
        self._claims, self._evidence, self._question = claims, evidence, question
        self._derived: set[tuple[str, str]] = set()

    @cached_property
    def _said(self) -> list[Passage]:
        texts = (*self._evidence.said[:_FEW], self._question)
        return [passage for text in texts for passage in reversed(text.with_values[-30:])]

    def derived(self) -> set[tuple[str, str]]:
        """The figures that can be worked out, each as its claim and its key."""
        unstated = [
            (at, value)
            for at, claim in enumerate(self._claims)
            for value in claim.values
            if value.kind is not Kind.IDENTIFIER and not self._is_in_place(value, claim)
        ]
        # A total may come before the figures that it adds up.
        for _ in range(2):
            for at, value in unstated[:_MOST_WORKED_OUT]:
                key = self._claims[at].text, value.key
                if key not in self._derived and self._can_derive(value, at):
                    self._derived.add(key)
            if not self._derived:
                break
        return self._derived

    def _is_in_place(self, value: Token, claim: Passage) -> bool:
        """A total that some row happens to have too is still worked out."""
        stating = self._evidence.stating(value, claim)
        is_sum = value.unit and _WORKED_OUT.search(claim.text)
        return bool(stating) and not (is_sum and all(passage.record for passage in stating))

    def _can_derive(self, value: Token, at: int) -> bool:
        claim = self._claims[at]
        about = {key: weight for key, weight in weights_of(claim).items() if key != value.key}
        near = [match.passage for match in self._evidence.nearest(about)]
        around = [
            claim,
            *reversed(self._claims[max(0, at - _CLAIMS_BEFORE) : at]),
            *self._claims[at + 1 : at + 1 + _CLAIMS_AFTER],
        ]
        sound = (v for own in around for v in own.values if self._is_established(v, own, value))
        shown = list(islice(sound, _MOST_SHOWN))
        if follows_by_calendar(value, claim, shown, near, self._evidence):
            return True
        if value.amount is None:
            return False
        target = abs(float(value.amount))
        if any(token.key == value.key and token.unit == value.unit for token in shown):
            return True
        if _is_other_scale(value, claim) or _is_a_gap(value, claim, near):
            return True
        if not value.unit and target in row_counts(self._evidence, claim):
            return True
        is_money = value.unit not in (None, "%") or not target.is_integer()
        if any(_rounds_to(result, value) for result in _within(value, claim, shown)):
            return True
        if not is_money and not _WORKED_OUT.search(claim.text):
            parts = list(_amounts(value, (t for t in shown if t not in claim.values)))[:_FEW]
            return target > _FEW * 2 and len(parts) > 1 and target in list(accumulate(parts))[1:]
        given = [token for passage in near for token in passage.values]
        rates = [float(t.amount) for t in (*shown, *given) if t.unit == "%" and t.amount]
        adds_only = _SUM.search(claim.text) and not any(
            _TAKEN_OFF.search(passage.text) for passage in (*around[:4], *near)
        )
        counts = self._multipliers(value, around)
        rates = rates[:2] if value.unit != "%" else []
        closest = list(_amounts(value, shown))
        totals = list(islice(column_totals(self._evidence, claim, shown, near), _MOST_OPERANDS))
        further = self._further(value, near)
        results = chain(
            totals[:_FEW],
            _results(_distinct(closest[: _FEW - 2]), counts, rates, subtracts=not adds_only),
            (total * count for total in totals for count in (1, *counts)),
            _results(
                _distinct(chain(closest[:_FEW], totals[:3], closest[_FEW:], further)),
                counts,
                rates,
                subtracts=not adds_only,
            ),
        )
        return _is_reached(target, results)

    def _is_established(self, token: Token, claim: Passage, sought: Token) -> bool:
        is_derived = (claim.text, token.key) in self._derived
        if is_derived or token.key == sought.key:
            return is_derived
        return token.key in self._question.keys or bool(self._evidence.stating(token, claim))

    def _further(self, value: Token, near: Sequence[Passage]) -> Iterator[float]:
        """Amounts of the value's sort in the closest passages, and in what was said before."""
        for passage in chain(near[:2], self._said[:12], near[2:], self._said[12:]):
            if not passage.record:
                yield from _amounts(value, passage.values)
            elif value.unit != "%":
                yield from (abs(float(number)) for _, number in passage.record.numbers)

    def _multipliers(self, value: Token, around: Sequence[Passage]) -> list[float]:
        """The counts that the claim gives, then those of the reply and of the rows' lists."""
        if not value.unit:
            return []
        counts = [
            float(token.amount)
            for passage in (*around, *self._said[:12])
            for token in passage.values
            if token.amount and not token.unit and _may_count(token, passage, around[0])
        ]
        lists = (row.record.count for row in self._evidence.rows[:200] if row.record)
        counts += [count for count in lists if count and count <= _FEW]
        return list(dict.fromkeys(count for count in counts if 1 < count <= _LARGEST_COUNT))[:3]


def _within(value: Token, claim: Passage, shown: Sequence[Token]) -> Iterator[float]:
    """What the claim's own figures give: a percentage, a product, a measure, or a period's sum."""
    own = [abs(float(t.amount)) for t in shown if t.amount and t.unit != "%" and t in claim.values]
    for one, other in permutations(own[:3], 2):
        if value.unit == "%":
            yield from (100 * one / other, 100 * abs(one - other) / other)
        elif _TIMES.search(claim.text):
            yield one * other
        if not value.unit and measure(value, claim):
            yield from (one + other, abs(one - other))
    for periods, times in _PERIODS.items():
        if claim.keys.issuperset(periods):
            yield from (result for each in own[:2] for result in (each * times, each / times))


def _rounds_to(result: float, value: Token) -> bool:
    """A percentage may be rounded to the digits that it is written with."""
    amount = abs(value.amount or Decimal(0))
    step = 10.0 ** int(amount.as_tuple().exponent) if value.unit == "%" else 0.01
    return abs(result - float(amount)) <= step / 2


def _may_count(token: Token, passage: Passage, claim: Passage) -> bool:
    is_label = token.text.isdigit() and is_incidental(token, passage)
    return passage is claim or not (is_label or measure(token, passage) or len(token.key) > 1)


def _amounts(value: Token, tokens: Iterable[Token]) -> Iterator[float]:
    for token in tokens:
        if token.amount and not token.text.isalpha():
            is_money = not value.unit and token.unit != "%" and "." in value.key
            is_cents = value.unit not in (None, "%") and token.text.endswith(("¢", "cents"))
            if token.unit == value.unit or is_money or is_cents:
                yield abs(float(token.amount))


def _distinct(operands: Iterable[float]) -> list[float]:
    """An amount may come twice in a row, as two items at one price do."""
    kept: list[float] = []
    for operand in islice(operands, 10 * _MOST_OPERANDS):
        if operand and (operand not in kept or kept[-1:] == [operand] != kept[-2:-1]):
            kept.append(operand)
    return kept[:_MOST_OPERANDS]


def _results(
    amounts: Sequence[float],
    counts: Sequence[float],
    rates: Sequence[float],
    *,
    subtracts: bool,
) -> Iterator[float]:
    """What the operands give. Each one brings in what it makes with those before it."""
    for at, amount in enumerate(amounts):
        before = amounts[:at]
        pairs = [amount + other for other in before]
        if subtracts:
            pairs += [abs(amount - other) for other in before]
        yield from pairs
        yield from (sum(amounts[start : at + 1]) for start in range(max(0, at - 12), at - 1))
        for count in counts:
            yield from (amount * count, amount / count)
            yield from (count * (amount + other) for other in before[-1:])
            yield from (abs(amount * count - other) for other in before[:2] if subtracts)
            yield from (count * abs(amount - other) for other in before[-1:] if subtracts)
        for rate in rates:
            yield from (amount * share / 100 for share in (rate, 100 + rate, abs(100 - rate)))
        for one, other in combinations(before, 2) if at < _FEW else ():
            yield amount + one + other
            if subtracts:
                yield abs(2 * max(amount, one, other) - amount - one - other)


def _is_reached(target: float, results: Iterable[float]) -> bool:
    figures_near = target if target.is_integer() else target * 100
    allowed = _ALWAYS_TRIED + _CHANCE * figures_near
    tried: set[float] = set()
    for result in results:
        if abs(result - target) < 0.0051:
            return True
        is_alike = not target.is_integer() or round(result, 2).is_integer()
        if is_alike and target / 2 <= result <= target * 1.5:
            tried.add(round(result, 2))
            if len(tried) > allowed:
                break
    return False


def _is_a_gap(value: Token, claim: Passage, near: Sequence[Passage]) -> bool:
    """As in "8 kg heavier than", between two measures of the closest passages."""
    size = measure(value, claim)
    if size is None or " than " not in claim.text[value.end :]:
        return False
    given = (measure(token, passage) for passage in near[:2] for token in passage.values)
    alike = [other[1] for other in given if other and other[0] == size[0]][:4]
    return any(abs(one - other) == size[1] for one, other in combinations(alike, 2))


def _is_other_scale(value: Token, claim: Passage) -> bool:
    """Whether it is the temperature before it in the other scale, as in "350°F (175°C)"."""
    both = _TEMPERATURES.search(claim.text, max(0, value.start - 26))
    if both is None or both.start("second") != value.start:
        return False
    first, second = float(both["first"]), float(both["second"])
    fahrenheit, celsius = (first, second) if both["scale"] == "F" else (second, first)
    return abs((fahrenheit - 32) / 1.8 - celsius) <= max(0.6, celsius / 40)
