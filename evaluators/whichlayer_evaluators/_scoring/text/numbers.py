"""Numbers and amounts, in digits or in English words."""

import re
from collections.abc import Iterable
from decimal import Decimal

from whichlayer_evaluators._scoring.text.values import Kind, Token

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
_SMALL += "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
_ORDINALS += "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
# From two to ten. A digit holds the place of a word that means something else in English.
_OTHER_LANGUAGES = (
    "zwei drei vier fünf sechs sieben acht neun zehn",
    "deux trois quatre cinq six 7 huit neuf dix",
    "2 tres cuatro cinco seis siete ocho nueve diez",
)
_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{
        word: value
        for words in _OTHER_LANGUAGES
        for value, word in enumerate(words.split(), 2)
        if word.isalpha()
    },
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
}
_SCALE_WORDS = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_SCALE_WORDS["trillion"] = 12
_SCALES = {**_SCALE_WORDS, "k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "万": 4, "億": 8, "亿": 8}
_UNITS = {
    name: names[0]
    for names in (
        ("%", "％", "percent", "per cent", "pct"),
        ("$", "us$", "usd", "dollar", "dollars", "us dollars"),
        ("€", "eur", "euro", "euros"),
        ("£", "gbp", "pounds sterling"),
        ("¥", "￥", "jpy", "yen", "円"),
        ("₹", "inr", "rupee", "rupees"),
        ("chf",),
        ("¢", "cent", "cents"),
        ("pence",),
    )
    for name in names
}
_HUNDREDTHS = {"¢": None, "pence": "£"}
"""Each with its currency. Many currencies have cents."""
NUMBER_WORDS = frozenset(_WORDS) | frozenset(_SCALE_WORDS)
TIMES = {"once": 1, "twice": 2, "thrice": 3}
_A_PERIOD = re.compile(
    r"[ -](?:(?:an?|per|every) (?:hour|day|week|month|year)|(?:dai|week|month|year)ly)"
)
CURRENCY_CODES = frozenset({"us", "usd", "eur", "gbp", "jpy", "inr", "chf"})


def _any_of(names: Iterable[str]) -> str:
    return "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))


# The p of 49p is pence, and that of 1080p is not.
_PENCE = r"(?<=\d)(?<!\d{3})(?-i:p)(?!\.m|\d)"
_UNIT = rf"(?:\ ?(?P<unit>{_any_of(_UNITS)}|{_PENCE})(?![a-z]|(?<=[$€£¥₹])\d|(?<=\$)\ \d))?"
_DIGITS = re.compile(
    rf"""
    (?P<minus>[-−])?
    (?:(?P<currency>(?:us)?\$|[€£¥￥₹]|usd|eur|gbp|jpy|inr|chf)\ ?(?P<inner_minus>[-−])?)?
    (?P<digits>
        \d{{1,3}}(?:[\u00a0\u202f\u2009'’]\d{{3}}){{1,9}}(?:[.,]\d{{1,20}})?(?!\d)
      | \d{{1,3}}(?:\ \d{{3}}){{1,9}}(?:,\d\d(?!\d)|(?=\ ?(?:€|eur)))
      | \d{{1,3}}(?:,\d\d){{0,4}}(?:,\d{{3}}){{1,9}}(?:\.\d{{1,20}})?(?!\d)
      | \d{{1,3}}(?:\.\d{{3}}){{1,9}},\d{{1,2}}(?!\d)
      | \d{{1,3}}(?:\.\d{{3}}){{2,9}}(?!\d)
      | (?<!\d,)\d{{1,30}},\d{{1,2}}(?!,?\d)
      | \d{{0,30}}\.\d{{1,30}}(?!\d)
      | \d{{1,30}}(?!\d)
    )
    (?:
        (?:st|nd|rd|th)\b
      | [\ -]?(?P<scale>{_any_of(_SCALE_WORDS)})\b
      | (?P<short>[万億亿]|(?:k|bn|mn|(?(currency)[mb]|(?-i:M)))\b)
    )?
    {_UNIT}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_GAP = re.compile(r"[^\d.,]")
_MARK = re.compile(r"([.,])")
_NEXT_WORD = re.compile(r"(?: and | ?- ?| )?([a-z]+)", re.IGNORECASE | re.ASCII)
_UNIT_AFTER = re.compile(_UNIT, re.IGNORECASE)


def number_in_digits(text: str, start: int) -> Token | None:
    """The number or amount that begins at `start`."""
    match = _DIGITS.match(text, start)
    if match is None:
        return None
    minus, currency, inner_minus, digits, scale, short_scale, unit_after = match.groups()
    written = (currency or unit_after or "").casefold()
    unit = "pence" if written == "p" else _UNITS.get(written)
    amount = _decimal(digits, unit)
    if scale := scale or short_scale:
        amount = amount.scaleb(_SCALES.get(scale.casefold(), 0))
    if minus or inner_minus:
        amount = -amount
    return _number(text, start, match.end(), amount, unit)


def number_in_words(text: str, start: int) -> Token | None:
    """The number that begins at `start`, such as "two hundred and forty-one"."""
    total = group = 0
    end = start
    ceiling = 10**15
    while match := _NEXT_WORD.match(text, end):
        word = match[1].lower()
        after_and = match[0].lower().startswith(" and ")
        if word in _WORDS and (end == start or _can_follow(group, total, word, after_and)):
            group += _WORDS[word]
        elif word == "hundred" and group < 100 and not after_and:
            group = (group or 1) * 100
        elif 100 < (scale := 10 ** _SCALE_WORDS.get(word, 0)) < ceiling and not after_and:
            total, group, ceiling = total + (group or 1) * scale, 0, scale
        else:
            break
        end = match.end()
    if end == start:
        return None
    suffix = _UNIT_AFTER.match(text, end)
    unit = _UNITS.get((suffix["unit"] or "").casefold()) if suffix else None
    return _number(text, start, suffix.end() if suffix else end, Decimal(total + group), unit)


def how_often(text: str, start: int, end: int) -> Token | None:
    """The number in "once daily" or "twice a week"."""
    times = Decimal(TIMES[text[start:end].lower()])
    return _number(text, start, end, times, None) if _A_PERIOD.match(text, end) else None


def _can_follow(group: int, total: int, word: str, after_and: bool) -> bool:
    if group % 100 == 0:
        return bool(group or total)
    return not after_and and group % 100 >= 20 and group % 10 == 0 and 0 < _WORDS[word] < 10


def _decimal(digits: str, unit: str | None) -> Decimal:
    if digits.isdigit():
        return Decimal(digits)
    if unit != "€" and digits.replace(".", "", 1).isdigit():
        return Decimal(digits)
    pieces = _MARK.split(_GAP.sub("", digits))
    (whole, *groups), marks = pieces[::2], pieces[1::2]
    if not groups:
        return Decimal(whole)
    grouping_mark = marks[0] == "," or len(marks) > 1 or unit == "€"
    grouped = len(groups[-1]) == 3 and len(set(marks)) == 1 and whole not in ("", "0")
    if grouping_mark and grouped:
        return Decimal(whole + "".join(groups))
    return Decimal(f"{whole}{''.join(groups[:-1])}.{groups[-1]}")


def _number(text: str, start: int, end: int, amount: Decimal, unit: str | None) -> Token:
    if unit in _HUNDREDTHS:
        amount, unit = amount.scaleb(-2), _HUNDREDTHS[unit]
    key = f"{amount:f}"
    key = key.rstrip("0").rstrip(".") if "." in key else key
    return Token(Kind.NUMBER, text[start:end], start, end, key, amount, unit)
