"""Dates and times of day."""

import re

from whichlayer_evaluators._scoring.text.values import Day, Kind, Token

_MONTH_NAMES = (
    "january jan januar janvier enero",
    "february feb februar février febrero",
    "march mar märz marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug août agosto",
    "september sep sept septembre septiembre",
    "october oct oktober octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember décembre diciembre",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
ENGLISH_MONTHS = {month: names.split()[0] for month, names in enumerate(_MONTH_NAMES, 1)}

_MONTH = rf"(?P<name>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er)?\b"
_YEAR = r"(?P<year>[12]\d{3})\b"
_NO_MORE = r"(?![.,:]?\d|%)"
_MONTH_FIRST = (
    re.compile(rf"{_MONTH}\.? (?:the )?{_DAY}(?:(?: ?, ?| | of ){_YEAR}|{_NO_MORE})", re.I),
    re.compile(rf"{_MONTH}\.?(?: ?,| of| de)? {_YEAR}", re.I),
)
_DIGIT_FIRST = (
    re.compile(r"(?P<year>[12]\d{3})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:T(?=\d)|(?![\w]))"),
    re.compile(r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?"),
    re.compile(r"(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]"),
    re.compile(rf"{_DAY}(?:\.? | of | de |-){_MONTH}(?:(?:\.? ?, ?|\.? | de |-){_YEAR})?", re.I),
)
_EITHER_ORDER = re.compile(r"(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|(?<=/)\d\d)\b")
_AND = r"(?: ?[-–] ?| (?:and|to|or|through|until|&) )"
_AFTER_A_DAY = re.compile(rf"\b{_MONTH}\.? [0-3]?\d(?:st|nd|rd|th)?{_AND}$", re.I)
_LATER_DAY = re.compile(rf"{_DAY}(?:,? {_YEAR}|{_NO_MORE}(?! ?[ap]\.?m\b| [a-z]+s\b))", re.I)
_EARLIER_DAY = re.compile(rf"{_DAY}(?={_AND}[0-3]?\d(?:st|nd|rd|th)? (?:of )?{_MONTH})", re.I)
_TIME = re.compile(
    r"""(?P<hour>[0-2]?\d)
    (?: :(?P<minute>[0-5]\d|0) (?::(?P<second>[0-5]\d)(?:\.\d+)?)? (?:Z|\+\d\d:\d\d)? (?!\d) )?
    (?: \ ?(?P<half>[ap])(?:m\b|\.m\b) )?""",
    re.VERBOSE | re.IGNORECASE,
)


def date_at(text: str, start: int) -> Token | None:
    """The date that begins at `start`."""
    for pattern in _DIGIT_FIRST if text[start].isdigit() else _MONTH_FIRST:
        if match := pattern.match(text, start):
            parts = match.groupdict()
            name = parts.get("name") or ""
            if name == "may" and not parts["year"] and text[match.end() :][:1] == " ":
                return None
            month = MONTHS.get(name.lower(), 0) if name else int(parts["month"])
            return _date(match, Day(int(parts.get("year") or 0), month, int(parts.get("day") or 0)))
    if match := _EITHER_ORDER.match(text, start):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        if match[2] == ".":
            return _date(match, Day(year, second, first))
        return _date(match, Day(year, first, second), Day(year, second, first))
    return None


def day_at(text: str, start: int) -> Token | None:
    """A day that shares its month with another, as the 29 of "May 28-29" or the 3 of "3-4 May"."""
    month = match = _EARLIER_DAY.match(text, start)
    if match is None and (match := _LATER_DAY.match(text, start)):
        month = _AFTER_A_DAY.search(text, max(0, start - 24), start)
    if match is None or month is None or month["name"] == "may":
        return None
    year = int(match.groupdict().get("year") or 0)
    return _date(match, Day(year, MONTHS.get(month["name"].lower(), 0), int(match["day"])))


def time_at(text: str, start: int) -> Token | None:
    """The time of day that begins at `start`, keyed on the 24-hour clock."""
    match = _TIME.match(text, start)
    if match is None or not (match["minute"] or match["half"]):
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    return Token(
        Kind.TIME, match[0], start, match.end(), f"{hour:02}:{int(match['minute'] or 0):02}"
    )


def _date(match: re.Match[str], *readings: Day) -> Token | None:
    days = tuple(day for day in readings if 1 <= day.month <= 12 and day.day <= 31)
    if not days:
        return None
    key = "{:04}-{:02}-{:02}".format(*days[0])
    return Token(Kind.DATE, match[0].removesuffix("T"), match.start(), match.end(), key, days=days)
