"""Dates, times and lengths of time that follow from others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import combinations, pairwise

from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.figures import measure
from whichlayer_evaluators._scoring.verifier.passages import Passage

_A_DAY_ON = re.compile(r"next[- ]day|day (?:after|later|before)|overnight|tomorrow|arriv|\+1", re.I)
_ELAPSED = re.compile(r"\b(?:ago|been|since|left|remain\w*|away|later|earlier|overdue|late)\b")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)}),? (?:the )?$")
_HOURS_AND_MINUTES = re.compile(r"\b(\d{1,3}) ?h(?:rs?)? ?(\d\d?) ?m(?:ins?)?\b")
_JOINED = re.compile(r" ?[a-z]+,? (?:and )?")
_YEAR = re.compile(r"\b[12]\d{3}\b")
_TODAY = ("today", "current")
_SECONDS_A_DAY = 86_400
_LEAP_YEAR = 2000


def follows_by_calendar(
    value: Token,
    claim: Passage,
    shown: Sequence[Token],
    near: Sequence[Passage],
    evidence: Evidence,
) -> bool:
    """`shown` are the reply's sound values, the closest first."""
    if value.kind is Kind.TIME:
        return _follows_by_clock(value, claim, shown, near)
    if _is_a_known_duration(value, claim, shown, near) or _is_years_apart(value, claim, near):
        return True
    days = _in_days(value, claim)
    if days and "week" in claim.keys and days in _weekday_counts(evidence):
        return True
    if not value.days and not (days and _ELAPSED.search(claim.text)):
        return False
    today = [
        v for key in _TODAY for _, passage in evidence.holding(key)[:3] for v in passage.values
    ]
    given = [token for passage in near[:3] for token in passage.values]
    dates = [token for token in shown if token.days][:3] or [t for t in given if t.days][:3]
    if days:
        gaps = (gap for one in dates for gap in _gaps(one, [*dates, *today]))
        # The day that has begun may be counted or not.
        return any(gap in (days, days + 1) for gap in gaps)
    spans = {_in_days(token, passage) for passage in (claim, *near[:2]) for token in passage.values}
    if _A_DAY_ON.search(claim.text):
        spans.add(1)
    return any(gap in spans for gap in _gaps(value, [*dates, *today]) if gap)


def _weekday_counts(evidence: Evidence) -> Iterator[int]:
    """How many weekdays each row has a field for, as opening hours do."""
    for _, row in evidence.holding("monday"):
        if row.record:
            yield sum(field.title() in _WEEKDAYS for field in row.record.fields)


def weekdays(claim: Passage, evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Each weekday that is written before a date, with the one that the calendar gives."""
    for value in (value for value in claim.values if len(value.days) == 1):
        written = _WEEKDAY.search(claim.text, max(0, value.start - 16), value.start)
        if written is None:
            continue
        given = [day for p in evidence.stating(value, claim) for v in p.values for day in v.days]
        day = value.days[0]
        years = {day.year} if day.year else {g.year for g in given if g.year and g[1:] == day[1:]}
        if len(years) == 1:
            with suppress(ValueError):
                yield written[1], _WEEKDAYS[date(years.pop(), day.month, day.day).weekday()]


def _follows_by_clock(
    value: Token, claim: Passage, shown: Sequence[Token], near: Sequence[Passage]
) -> bool:
    """A time that is some stated minutes or hours from another."""
    spans = {_seconds(token, passage) for passage in (claim, *near[:2]) for token in passage.values}
    given = (token for passage in near[:2] for token in passage.values)
    times = [token for token in (*shown[:4], *given) if token.kind is Kind.TIME][:3]
    gaps = (abs(_minute_of(value) - _minute_of(time)) * 60 for time in times)
    return any(gap and gap in spans for gap in gaps)


def _between_times(values: Sequence[Token]) -> Iterator[int]:
    """The seconds between the first few times of day."""
    times = [_minute_of(token) for token in values if token.kind is Kind.TIME][:3]
    return (abs(one - other) * 60 for one, other in combinations(times, 2))


def _minute_of(time: Token) -> int:
    return int(time.key[:2]) * 60 + int(time.key[3:])


def _is_a_known_duration(
    value: Token, claim: Passage, shown: Sequence[Token], near: Sequence[Passage]
) -> bool:
    """The time between two, or either figure of "1 hour 35 minutes" for a stated 95 minutes."""
    whole = _whole_duration(value, claim)
    if not whole:
        return False
    given = {_seconds(token, passage) for passage in near for token in passage.values}
    given.update(_between_times(shown[:4]), _between_times(near[0].values if near else ()))
    return whole in given


def _whole_duration(value: Token, claim: Passage) -> int:
    for found in _HOURS_AND_MINUTES.finditer(claim.text):
        if found.start() <= value.start < found.end():
            return int(found[1]) * 3600 + int(found[2]) * 60
    for pair in (pair for pair in pairwise(claim.values) if value in pair):
        parts = [_seconds(token, claim) for token in pair]
        if (
            all(parts)
            and parts[0] > parts[1]
            and _JOINED.fullmatch(claim.text, pair[0].end, pair[1].start)
        ):
            return sum(parts)
    return _seconds(value, claim)


def _is_years_apart(value: Token, claim: Passage, near: Sequence[Passage]) -> bool:
    size = measure(value, claim)
    if not size or size[0] != "months" or not _ELAPSED.search(claim.text):
        return False
    years = {int(year) for passage in (claim, *near[:1]) for year in _YEAR.findall(passage.text)}
    return any(
        abs(one - other) * 12 == size[1] for one, other in combinations(sorted(years)[:4], 2)
    )


def _seconds(value: Token, passage: Passage) -> int:
    size = measure(value, passage)
    return int(size[1]) if size and size[0] == "seconds" else 0


def _in_days(value: Token, passage: Passage) -> int:
    days, rest = divmod(_seconds(value, passage), _SECONDS_A_DAY)
    return 0 if rest else days


def _gaps(value: Token, others: Iterable[Token]) -> Iterator[int]:
    for one, other in ((one, other) for t in others for one in value.days for other in t.days):
        year = one.year or other.year or _LEAP_YEAR
        try:
            gap = date(year, one.month, one.day) - date(other.year or year, other.month, other.day)
        except ValueError:
            continue
        yield abs(gap.days)
