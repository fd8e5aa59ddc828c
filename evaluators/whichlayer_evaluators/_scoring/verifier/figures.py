"""Whether the evidence has a claim's numbers, amounts, dates and ids."""

import re
from collections.abc import Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal

from whichlayer_evaluators._scoring.text import Kind, Token, fold, mentions, states, stem
from whichlayer_evaluators._scoring.verifier.passages import Passage

_MEASURES = {
    stem(name): (dimension, Decimal(size))
    for dimension, units in {
        "seconds": "second:1 sec:1 minute:60 min:60 hour:3600 hr:3600 day:86400 week:604800"
        " stunde:3600 stunden:3600 heure:3600 hora:3600 tage:86400 tagen:86400 jour:86400"
        " dia:86400 dias:86400 woche:604800 wochen:604800 semaine:604800 semana:604800",
        "months": "month:1 year:12 yr:12 decade:120 monat:1 monate:1 monaten:1 mois:1 mes:1"
        " meses:1 jahr:12 jahre:12 jahren:12 ano:12 anos:12",
        "metres": "mm:.001 cm:.01 yard:.9144 metre:1 meter:1 km:1000 kilometre:1000 kilometer:1000"
        " millimetre:.001 millimeter:.001 centimetre:.01 centimeter:.01"
        " inch:.0254 foot:.3048 ft:.3048 mile:1609.344 mi:1609.344",
        "grams": "mcg:1e-6 microgram:1e-6 mg:.001 milligram:.001 g:1 gram:1 kg:1000 kilogram:1000"
        " oz:28.349523125 ounce:28.349523125 lb:453.59237 lbs:453.59237"
        " pound:453.59237 kilo:1000 tonne:1e6",
        "litres": "ml:.001 millilitre:.001 milliliter:.001 litre:1 liter:1 gallon:3.785411784",
        "hectares": "ha:1 hectare:1 acre:.40468564224",
        "watts": "watt:1 kw:1000 kilowatt:1000",
        "watt-hours": "wh:1 kwh:1e3 mwh:1e6",
        "celsius": "°c:1",
        "fahrenheit": "°f:1",
        "bytes": "kb:1e3 kilobyte:1e3 mb:1e6 megabyte:1e6 gb:1e9 gigabyte:1e9"
        " tb:1e12 terabyte:1e12",
    }.items()
    for name, size in (unit.split(":") for unit in units.split())
}
_MEASURE_AFTER = re.compile(r"[ -]{0,3}(?:(?:business|working|calendar) )?(°?[^\W\d_]+)")
_PLURAL_AFTER = re.compile(r" (?!(?:plus|bucks|pounds|points|less|this|across)\b)[a-z]{3,}s\b")
_ROUGHLY = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|some|~|(?P<over>over|more than)"
    r"|(?P<under>under|less than)) ?$",
    re.IGNORECASE,
)
_MINUS = re.compile(
    r"\b(?:minus|negative|below|down|fell|fall|drop|los[st]|declin|decreas|reduc|less|lower|off\b"
    r"|refund|credit|discount|sav[ei]|ow(?:e|ing)|overdr|debit|debt|deficit|due|deduct|charg|fee"
    r"|withdr|pa(?:y|id)|spen[dt]|back\b|return|short|purchas|transaction|transfer)",
    re.IGNORECASE,
)
_AS_AN_EXAMPLE = re.compile(r"\b(?:format|looks?)(?: \w+)?(?: like|:|,? e\.g\.,?) \W?$")
_VERSIONED = re.compile(r"(?:\b[Vv]ersion|\w [A-Z]\w+) $")
_ENUMERATED = re.compile(r"(?:^|[\s*(])(?:[A-Z][a-z]+|option|step) #?$")
_ROUGH_MARGIN = Decimal("0.1")


def is_stated(value: Token, claim: Passage, passage: Passage) -> bool:
    """Whether the passage has the value, in any spelling or unit."""
    if value.kind is Kind.IDENTIFIER:
        return _has_identifier(value, passage)
    if not passage.values:
        return value.kind is Kind.NUMBER and not value.unit and value.key in passage.keys
    if value.days and all(day.day for day in value.days):
        return not passage.days.isdisjoint(value.days)
    if value.kind is not Kind.NUMBER:
        return any(states(given, value) for given in passage.values)
    wanted = measure(value, claim)
    has_other_sense = False
    for given in passage.values:
        if given.amount is None:
            continue
        size = measure(given, passage) if wanted or given.key == value.key else None
        if wanted and size:
            if _is_as_much(wanted, size, value, is_same_figure=given.key == value.key):
                return True
        elif given.key == value.key or _is_other_sign_of(value, claim, given, passage):
            is_count = value.unit and not given.unit and _counts(given, passage)
            clash = (
                _is_other_version(value, claim, given)
                or is_count
                or (value.unit and size)
                or (wanted and given.unit)
            )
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
    unit = _MEASURES.get(stem(fold(after[1]))) if after else None
    if unit is None or value.amount is None or value.unit:
        return None
    return unit[0], unit[1] * value.amount


def _is_as_much(
    wanted: tuple[str, Decimal], size: tuple[str, Decimal], value: Token, *, is_same_figure: bool
) -> bool:
    """A measure in another unit may be rounded, as 5 kg is to 11 pounds. A time may not."""
    if wanted == size or wanted[0] != size[0] or is_same_figure or not value.amount:
        return wanted == size
    exact = value.amount * size[1] / wanted[1]
    is_converted = exact != exact.quantize(Decimal("1e-3")) if abs(exact) < 10**9 else False
    step = Decimal(1).scaleb(int(value.amount.as_tuple().exponent))
    is_time = wanted[0] in ("seconds", "months")
    return is_converted and not is_time and abs(exact - value.amount) <= step / 2


def with_measure(value: Token, claim: Passage) -> str:
    """The value as written, with the unit after it if there is one."""
    after = _MEASURE_AFTER.match(claim.text, value.end) if measure(value, claim) else None
    return value.text + (after[0] if after else "")


def _is_other_sign_of(value: Token, claim: Passage, given: Token, passage: Passage) -> bool:
    """Whether words may do the work of the minus: a refund of $40 is stored as -40."""
    if given.key.lstrip("-") != value.key.lstrip("-"):
        return False
    signed, unsigned = (value, passage) if value.key.startswith("-") else (given, claim)
    is_bullet = signed.start == 0
    is_subtracted = signed is value and len(claim.values) > 1
    return bool(
        is_bullet or is_subtracted or _MINUS.search(unsigned.text) or _MINUS.search(claim.text)
    )


def _is_other_version(value: Token, claim: Passage, given: Token) -> bool:
    """Python 3.1 is not Python 3.10."""
    ours, theirs = value.text.partition(".")[2], given.text.partition(".")[2]
    if ours == theirs or value.unit or not (ours.strip("0").isdigit() and theirs.isdigit()):
        return False
    return bool(_VERSIONED.search(claim.text[max(0, value.start - 24) : value.start]))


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
    """A small number as in "two ways", "the first" or "Option 2:" is often the writer's own."""
    if value.kind is Kind.IDENTIFIER:
        return bool(_AS_AN_EXAMPLE.search(claim.text[max(0, value.start - 40) : value.start]))
    if value.key in ("5", "10", "100") and claim.text.endswith("out of ", 0, value.start):
        return True
    if value.amount is None or value.amount > 10 or value.unit:
        return False
    if value.text.isalpha():
        return value.amount == 1 or not (
            measure(value, claim) or value.text.lower() in ("twice", "thrice")
        )
    before = claim.text[: value.start]
    is_label = not before[:-12].strip("*") and claim.text[value.end :][:2] in (
        ": ",
        ":*",
        ":",
        "**",
        " (",
        " -",
        "",
    )
    is_counted_off = is_label or before.lower().endswith(("option ", "step "))
    return value.text.isdigit() and is_counted_off and bool(_ENUMERATED.search(before[-24:]))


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
    return mentions(passage.text, core) or f"_{value.text}" in passage.text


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
