"""Finding a fact in a text, however it is spelled."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from whichlayer_evaluators._scoring.text.dates import MONTHS
from whichlayer_evaluators._scoring.text.tokenizer import tokens
from whichlayer_evaluators._scoring.text.values import Kind, Token, states
from whichlayer_evaluators._scoring.text.words import STOP_WORDS

_TOLERANCE = re.compile(r"(?:±|\+/-|\+-)\s*(\d+(?:[.,]\d+)?|\.\d+)(\s*%)?")
_ARTICLES = ("a", "an", "the")
_MOST_PIECES = 6


def mentions(text: str, fact: str) -> bool:
    """Whether the text has the fact's words and values, whole and in order.

    `41.20 ± 0.05` and `41.20 ± 0.1%` accept any number that close.
    """
    return next(find(text, fact), None) is not None


def find(text: str, fact: str) -> Iterator[tuple[int, int]]:
    """The start and end of each mention of the fact."""
    wanted, margins = _read_fact(fact)
    if not wanted or fact.rstrip().endswith(("++", "#")):
        literal = re.escape(fact.strip())
        if literal:
            yield from (match.span() for match in re.finditer(literal, text, re.IGNORECASE))
        return
    given = tokens(text)
    for first, token in enumerate(given):
        if (after := _match(given, first, wanted, margins)) is not None:
            yield token.start, given[after - 1].end
        elif token.unit and fact.strip().casefold() in token.text.casefold().split()[1:]:
            # "Euros" is read as a part of "12 euros".
            yield token.start, token.end


def _read_fact(fact: str) -> tuple[Sequence[Token], dict[int, Decimal]]:
    """The fact's tokens, and the margin of each number that has one, by its place."""
    read = tokens(_TOLERANCE.sub(lambda match: " " * len(match[0]), fact))
    margins = {}
    for match in _TOLERANCE.finditer(fact):
        before = [
            token for token in read if token.amount is not None and token.end <= match.start()
        ]
        if before:
            number, margin = before[-1], Decimal(match[1].replace(",", "."))
            is_relative = match[2] and number.unit != "%"
            margins[number.start] = (
                margin * abs(number.amount or Decimal(0)) / 100 if is_relative else margin
            )
    # A last "A" is a name, as in "plan A".
    kept = [token for token in read[:-1] if token.key not in _ARTICLES]
    return [*kept, *read[-1:]], margins


def _match(
    given: Sequence[Token], at: int, wanted: Sequence[Token], margins: dict[int, Decimal]
) -> int | None:
    """The index after a mention that begins at `at`, if one does."""
    index = 0
    skipped = False
    while index < len(wanted):
        if at >= len(given):
            return None
        if _same(given, at, wanted[index], margins.get(wanted[index].start)):
            at, index, skipped = at + 1, index + 1, False
        elif joined := _joined(given, at, wanted, index):
            (at, index), skipped = joined, False
        elif index and not skipped and _may_skip(given[at], wanted[index - 1]):
            at, skipped = at + 1, True
        else:
            return None
    return at


def _may_skip(token: Token, matched: Token) -> bool:
    """An article, or a word between a number and its noun, as in "14 calendar days"."""
    is_modifier = token.kind is Kind.WORD and token.key not in STOP_WORDS
    return token.key in _ARTICLES or (matched.kind is Kind.NUMBER and is_modifier)


def _same(given: Sequence[Token], at: int, wanted: Token, margin: Decimal | None) -> bool:
    token = given[at]
    if wanted.kind is Kind.WORD:
        if token.kind is Kind.DATE:
            return any(day.month == MONTHS.get(wanted.key) for day in token.days)
        return token.key == wanted.key or _singular(token.key) == _singular(wanted.key)
    if wanted.unit and not token.unit and _counts_something(given, at):
        return False
    if margin is not None and token.amount is not None and wanted.amount is not None:
        close = abs(token.amount - wanted.amount) <= margin
        return close and states(token._replace(key=wanted.key), wanted)
    if wanted.text.isdigit() and wanted.text.startswith("0") and len(wanted.text) > 2:
        return token.text == wanted.text
    return states(token, wanted)


def _counts_something(given: Sequence[Token], at: int) -> bool:
    """The 5 of "5 days" is no amount of money and no percentage."""
    if at + 1 == len(given):
        return False
    after = given[at + 1]
    return (
        after.kind is Kind.WORD and after.start - given[at].end < 2 and after.key not in STOP_WORDS
    )


def _joined(
    given: Sequence[Token], at: int, wanted: Sequence[Token], index: int
) -> tuple[int, int] | None:
    """Step over one thing that is cut differently on the two sides: M-4821 and M 4821."""
    left, right = given[at].key, wanted[index].key
    pieces = [given[at], wanted[index]]
    at, index = at + 1, index + 1
    while left != right and len(pieces) < _MOST_PIECES:
        if right.startswith(left) and at < len(given):
            pieces.append(given[at])
            left, at = left + given[at].key, at + 1
        elif left.startswith(right) and index < len(wanted):
            pieces.append(wanted[index])
            right, index = right + wanted[index].key, index + 1
        else:
            return None
    kinds = {piece.kind for piece in pieces}
    is_one_thing = Kind.IDENTIFIER in kinds or kinds == {Kind.WORD}
    return (at, index) if left == right and len(pieces) > 2 and is_one_thing else None


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith("ss"):
        return word
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")
