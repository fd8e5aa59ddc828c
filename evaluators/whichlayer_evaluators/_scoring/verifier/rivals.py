"""Whether a text has a reference's figure, or another one for the same thing."""

import re

from whichlayer_evaluators._scoring.text import Kind, Token, states
from whichlayer_evaluators._scoring.verifier.figures import is_incidental, is_stated, measure
from whichlayer_evaluators._scoring.verifier.passages import Passage

_MINUS = re.compile(
    r"\b(?:minus|negative|below|down|fell|fall|drop|los[st]|declin|decreas|ow(?:e|ing)|overdra)",
    re.IGNORECASE,
)
_COUNTED = re.compile(r"[ -]([^\W\d_]{2,})")
_SAME_QUANTITY = {"months": "seconds", "fahrenheit": "celsius"}
_AMBIGUOUS_UNITS = {"poun": "grams"}


def has_figure(text: Passage, figure: Token, owner: Passage) -> bool:
    """Whether the text has the owner's figure in any spelling, with its sign and its unit."""
    if not is_stated(figure, owner, text):
        return False
    alike = [v for v in text.values if v.amount and abs(v.amount) == abs(figure.amount or 0)]
    return not alike or any(_agrees(given, text, figure, owner) for given in alike)


def rivals_of(figure: Token, owner: Passage, text: Passage) -> list[Token]:
    """The text's figures of the same sort, such as other prices or other lengths of time."""
    sort = _sort(figure, owner)
    return [
        given
        for given in text.values
        if given.kind is figure.kind
        and not is_incidental(given, text)
        and _sort(given, text) == sort
        and not (given.kind is Kind.DATE and states(figure, given))
    ]


def _agrees(given: Token, text: Passage, figure: Token, owner: Passage) -> bool:
    if given.amount != figure.amount:
        unsigned = owner if given.key.startswith("-") else text
        return bool(_MINUS.search(unsigned.text))
    is_measured = measure(figure, owner) or measure(given, text)
    units = {_counted(given, text), _counted(figure, owner)}
    return not is_measured or units.isdisjoint(_AMBIGUOUS_UNITS) or bool(units & {"lb", "lbs"})


def _sort(value: Token, passage: Passage) -> str:
    if value.kind is Kind.IDENTIFIER:
        return re.sub(r"\d+", "0", value.key)
    if value.kind is not Kind.NUMBER:
        return ""
    if value.unit:
        return "%" if value.unit == "%" else "money"
    if size := measure(value, passage):
        return _SAME_QUANTITY.get(size[0], size[0])
    if len(value.text) == 4 and value.text.isdigit() and value.text[0] in "12":
        return "year"
    counted = _counted(value, passage)
    return _AMBIGUOUS_UNITS.get(counted, counted)


def _counted(value: Token, passage: Passage) -> str:
    """The start of the word after a number, which is the same in the singular and the plural."""
    after = _COUNTED.match(passage.text, value.end)
    return after[1].lower()[:4] if after else ""
