"""Whether the evidence has a claim's numbers, amounts, dates and ids."""

import re
from collections.abc import Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal

from whichlayer_evaluators._text import Kind, Token, mentions, states, stem
from whichlayer_evaluators._verifier._passages import Passage

_MEASURES = {
    stem(name): (dimension, Decimal(size))
    for dimension, units in {
        "seconds": "second:1 sec:1 minute:60 min:60 hour:3600 hr:3600 day:86400 week:604800",
        "months": "month:1 year:12 yr:12 decade:120",
        "metres": "mm:.001 cm:.01 metre:1 meter:1 km:1000 kilometre:1000 kilometer:1000"
        " inch:.0254 foot:.3048 ft:.3048 mile:1609.344 mi:1609.344",
        "grams": "mcg:1e-6 microgram:1e-6 mg:.001 milligram:.001 g:1 gram:1 kg:1000 kilogram:1000"
        " oz:28.349523125 ounce:28.349523125 lb:453.59237 lbs:453.59237",
        "litres": "ml:.001 millilitre:.001 milliliter:.001 litre:1 liter:1",
        "celsius": "°c:1",
        "fahrenheit": "°f:1",
        "bytes": "kb:1e3 kilobyte:1e3 mb:1e6 megabyte:1e6 gb:1e9 gigabyte:1e9"
        " tb:1e12 terabyte:1e12",
    }.items()
    for name, size in (unit.split(":") for unit in units.split())
}
_MEASURE_AFTER = re.compile(r"[ -]{0,3}(?:(?:business|working|calendar) )?(°?[A-Za-z]+)")
_PLURAL_AFTER = re.compile(r" (?!(?:plus|bucks|pounds|points|less|this|across)\b)[a-z]{3,}s\b")
_ROUGHLY = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|some|~|(?P<over>over|more than)"
    r"|(?P<under>under|less than)) ?$",
    re.IGNORECASE,
)
_MINUS = re.compile(
    r"\b(?:minus|negative|below|down|fell|fall|drop|los[st]|declin|decreas)", re.IGNORECASE
)
_ROUGH_MARGIN = Decimal("0.1")


def is_stated(value: Token, claim: Passage, passage: Passage) -> bool:
    """Whether the passage has the value, in any spelling or unit."""
    if value.kind is Kind.IDENTIFIER:
        return _has_identifier(value, passage)
    if not passage.values:
        return value.kind is Kind.NUMBER and not value.unit and value.key in passage.keys
    if value.kind is not Kind.NUMBER:
        return any(states(given, value) for given in passage.values) or _in_parts(value, passage)
    wanted = measure(value, claim)
    has_other_sense = False
    for given in passage.values:
        if given.amount is None:
            continue
        size = measure(given, passage) if wanted or given.key == value.key else None
        if wanted and size:
            if wanted == size:
                return True
        elif given.key == value.key or _is_other_sign_of(value, claim, given, passage):
            is_count = value.unit and not given.unit and _counts(given, passage)
            clash = is_count or (value.unit and size) or (wanted and given.unit)
            has_same_unit = not value.unit or given.unit in (value.unit, None)
            if not clash and has_same_unit:
                return True
        elif _is_rounded(value, claim, given):
            return True
        has_other_sense |= given.key == value.key
    return value.key in passage.keys and not has_other_sense and not value.unit


def measure(value: Token, passage: Passage) -> tuple[str, Decimal] | None:
    """What the number measures and how much, so that two weeks equal 14 days."""
    after = _MEASURE_AFTER.match(passage.text, value.end)
    unit = _MEASURES.get(stem(after[1].lower())) if after else None
    if unit is None or value.amount is None or value.unit:
        return None
    return unit[0], unit[1] * value.amount


def with_measure(value: Token, claim: Passage) -> str:
    """The value as written, with the unit after it if there is one."""
    after = _MEASURE_AFTER.match(claim.text, value.end) if measure(value, claim) else None
    return value.text + (after[0] if after else "")


def _is_other_sign_of(value: Token, claim: Passage, given: Token, passage: Passage) -> bool:
    """Whether words may do the work of the minus: a refund of $40 is stored as -40."""
    if given.key.lstrip("-") != value.key.lstrip("-"):
        return False
    is_bullet = given.start == 0 and given.key.startswith("-")
    is_spelled = _MINUS.search(claim.text) or _MINUS.search(passage.text)
    return bool(passage.record or value.unit or given.unit or is_bullet or is_spelled)


def _counts(value: Token, passage: Passage) -> bool:
    """The 25 of "25 users" is no price. The 25 of "20 to 25 dollars" is."""
    return not passage.record and bool(_PLURAL_AFTER.match(passage.text, value.end))


def is_converted(unit: Token, claim: Passage, passage: Passage) -> bool:
    """Whether the word is the unit of a measure that the passage has in any unit."""
    sizes = {measure(given, passage) for given in passage.values} - {None}
    return unit.key in _MEASURES and any(
        0 <= unit.start - value.end <= 1 and measure(value, claim) in sizes
        for value in claim.values
    )


def is_incidental(value: Token, claim: Passage) -> bool:
    """A small number in words, as in "two ways" or "the first", is often the writer's own."""
    is_small_word = value.amount is not None and value.amount <= 10 and value.text.isalpha()
    return is_small_word and (value.amount == 1 or not measure(value, claim))


def rivals(value: Token, claim: Passage, passage: Passage) -> Iterator[Token]:
    """The passage's values of the same sort that the claim does not have."""
    for given in passage.values:
        same_sort = given.kind is value.kind and (given.unit == "%") == (value.unit == "%")
        if given.text.isalpha() and is_incidental(given, passage) and len(value.key) > 2:
            continue
        is_vaguer = given.kind is Kind.DATE and states(value, given)
        if same_sort and not is_vaguer and not any(states(given, own) for own in claim.values):
            yield given


def _has_identifier(value: Token, passage: Passage) -> bool:
    if value.key in passage.keys:
        return True
    if "/" in value.key or "@" in value.key or value.text.startswith(("http", "www")):
        return bool(re.search(rf"(?<![\w.]\w){re.escape(value.key)}(?!\w)", passage.text.lower()))
    if value.key.isdigit() and len(value.key) > 6:
        # A telephone number is grouped in many ways, and may lose its country code.
        return bool(re.search(rf"(?<!\d){'[ ().-]{0,2}'.join(value.key)}(?!\d)", passage.text))
    digits: Sequence[str] = re.findall(r"\d+", value.key)
    if not all(run in passage.text for run in digits):
        return False
    # "Windows10-based" is stated by "Windows 10".
    core = re.sub(r"(?<=\d)(?:-[a-z]{3,})+$|(?<=\d)s$", "", value.text)
    return mentions(passage.text, core)


def _in_parts(value: Token, passage: Passage) -> bool:
    """A date written in pieces, as in "3 and 4 May" or "on May 3 of that year, 2020"."""
    return any(
        day.year and str(day.year) in passage.keys and (0, day.month, day.day) in given.days
        for day in value.days
        for given in passage.values
    ) or any(
        any(other.month == day.month and day.year in (0, other.year) for other in given.days)
        and str(day.day) in passage.keys
        for day in value.days
        for given in passage.values
    )


def _is_rounded(value: Token, claim: Passage, given: Token) -> bool:
    if (
        not value.amount
        or not given.amount
        or (value.unit not in (given.unit, None) and given.unit)
    ):
        return False
    if abs(value.amount - given.amount) > abs(given.amount) * _ROUGH_MARGIN:
        return False
    hedge = _ROUGHLY.search(claim.text[max(0, value.start - 16) : value.start])
    written = value.amount.normalize() if hedge else value.amount
    step = Decimal(1).scaleb(int(written.as_tuple().exponent))
    if hedge and (hedge["over"] or hedge["under"]):
        gap = given.amount - value.amount if hedge["over"] else value.amount - given.amount
        return 0 < gap < step
    if not hedge and step == 1:
        return False
    return (given.amount / step).to_integral_value(ROUND_HALF_UP) * step == value.amount
