"""Texts in pieces, some of which a page marks or sets in bold."""

import re
from collections.abc import Iterable, Sequence

from whichlayer_evaluators._scoring.text import find

Pieces = list[tuple[str, bool]]
"""A text in order, each piece with whether it stands out."""

_BOLD = re.compile(
    r"(?<![*\w])\*\*([^\s*](?:[^*\n]{0,300}[^\s*])?)\*\*(?!\*)|^#{2,6} +\**([^*\n]+)\**$", re.M
)


def marked(text: str, terms: Iterable[str]) -> Pieces:
    """Terms are found as the checks find them, so "M-48" does not mark "M-4821"."""
    pieces, done = [], 0
    for start, end in sorted(place for term in terms for place in find(text, term)):
        if end > done:
            start = max(start, done)
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [piece for piece in [*pieces, (text[done:], False)] if piece[0]]


def excerpt(text: str, values: Sequence[str], most: int) -> Pieces:
    """Its first `most` characters, and those around each value that comes later, all marked."""
    terms = {*values, *(value.replace("_", " ") for value in values)}
    pieces, done = marked(text[:most], terms), most
    firsts = (re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text, re.I) for term in terms)
    for start, end in sorted(found.span() for found in firsts if found):
        if end > done:
            start, end = max(start - most // 8, min(done, start)), end + most // 8
            pieces += [(" … " if start > done else "", False), *marked(text[start:end], terms)]
            done = end
    if len(text) > done:
        pieces.append((f" … and {len(text) - done:,} more characters", False))
    return pieces


def with_bold(reply: str) -> Pieces:
    """Models write Markdown, whose bold words and headings a chat shows without their signs."""
    pieces, done = [], 0
    for found in _BOLD.finditer(reply):
        pieces += [(reply[done : found.start()], False), (found[1] or found[2], True)]
        done = found.end()
    return [*pieces, (reply[done:], False)]
