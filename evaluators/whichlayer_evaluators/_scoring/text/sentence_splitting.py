"""Splitting text into sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from whichlayer_evaluators._scoring.text.words import word_set

_LONGEST = 3200
_DENSE, _MOST_FIGURES = 300, 60
"""A sentence with more figures than that is cut at this length."""
_FIGURE = re.compile(r"\d+")
_MARK = re.compile(r"[。！？।॥؟۔።။។։.!?…:\n]")
"""What a boundary begins with. It is many times quicker to search for."""
_BOUNDARY = re.compile(
    r"""
      [。！？।॥؟۔።။។։]+ [”’」』）)"']*
    | (?<![.!?…]) (?P<stop>[.!?…]++) (?:[”’"')\]*_]|\ ''|\ \))*+ (?=\s|$)
    | (?<=[a-z]{3}) [.!?] (?=[A-Z][a-z]+\ [a-z])
    | : (?=\ {1,3}1[.)]\ )
    | (?P<line>\n)
    """,
    re.VERBOSE,
)
_BULLET = re.compile(r"\s*+(?:(?:[-*+•‣◦▪–—>]|#{1,6}|\(?\d{1,2}[.)]|[a-z]\))\s++|•)*+")
_LIST_NUMBER = re.compile(r"\s*+(?:[-*#]+\s*)?\d{1,2}")
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]++$")
_NEXT = re.compile(r"\s*+(\w*)")
_TITLES = word_set(
    """mr mrs ms dr prof st mt ft gen gov sen rep rev lt col sgt capt vs v cf e.g i.e approx ca
    z.b bzw nr sra mme"""
)
_ABBREVIATIONS = word_set(
    """etc inc ltd co corp jr sr bros no nos fig vol pp sec art dept est min max oz lb lbs tsp tbsp
    al ave blvd jan feb mar apr jun jul aug sep sept oct nov dec incl ext tel"""
)
_OPENERS = word_set("The It This They He She We You I A An In If However There These But For")


class Sentence(NamedTuple):
    """A sentence without its bullet, and where it stands in the text."""

    text: str
    start: int
    end: int


def sentences(text: str) -> list[Sentence]:
    """The sentences, list items and unpunctuated lines of a text, in order."""
    found = []
    for whole in _pieces(text):
        for start, end in (whole,) if whole[1] - whole[0] <= _DENSE else _cut(text, *whole):
            bullet = _BULLET.match(text, start, end)
            start = bullet.end() if bullet else start
            piece = text[start:end].rstrip()
            if piece[:1].isalnum() or any(map(str.isalnum, piece)):
                found.append(Sentence(piece, start, start + len(piece)))
    return found


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    start = position = 0
    while mark := _MARK.search(text, position):
        boundary = _BOUNDARY.match(text, mark.start())
        position = (boundary or mark).end()
        if boundary is None:
            continue
        if boundary["line"] and _is_wrapped(text, start, boundary.start()):
            continue
        if boundary["stop"] and _goes_on(text, start, boundary):
            continue
        yield start, position
        start = position
    yield start, len(text)


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Text with no full stop is read in parts, since matching a sentence is quadratic in it."""
    is_dense = len(_FIGURE.findall(text, start, end)) > _MOST_FIGURES
    longest = _DENSE if is_dense else _LONGEST
    while end - start > longest:
        limit = start + longest
        breaks = (text.rfind(mark, limit - longest // 2, limit) for mark in ("; ", ", ", " "))
        stop = next((at + 1 for at in breaks if at > 0), limit)
        yield start, stop
        start = stop
    yield start, end


def _is_wrapped(text: str, start: int, newline: int) -> bool:
    """Whether a line was broken to fit a page, in the middle of its sentence."""
    line = text[max(start, newline - 200) : newline].rpartition("\n")[2].rstrip()
    after = text[newline + 1 : newline + 3]
    return len(line) > 50 and after.isalpha() and after.islower() and line[-1] not in ":;}"


def _goes_on(text: str, start: int, boundary: re.Match[str]) -> bool:
    """Whether a stop closes an abbreviation, a list number or a quotation, not the sentence."""
    following = _NEXT.match(text, boundary.end())
    if following is None or not following[0] or "\n" in following[0]:
        return False
    stop, at, after = boundary[0], boundary.start(), following[1]
    if stop != ".":
        return stop not in ("!", "?") and after[:1].islower()
    if _LIST_NUMBER.fullmatch(text, start, at):
        return True
    word = text[max(start, at - 12) : at].rpartition(" ")[2]
    if not word.isalpha():
        word = last[0] if (last := _LAST_WORD.search(word)) else ""
    if (lowered := word.lower()) in _TITLES:
        return True
    if lowered == "no":
        return after[:1].isdigit()
    if lowered in _ABBREVIATIONS:
        return not after[:1].isupper()
    dotted = "." in word and all(part.isalpha() and len(part) < 3 for part in word.split("."))
    initial = len(word) == 1 and (word.isupper() or (word.isalpha() and after[:1].isdigit()))
    return (dotted or initial) and after not in _OPENERS
