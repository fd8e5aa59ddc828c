"""A row of a table in an answer, which says nothing without its header."""

import re
from collections.abc import Iterator

from whichlayer_evaluators._scoring.verifier.records import TRUTH

_HEAD = re.compile(r"(?m)^([^|\n]*+\|.*+)\n(?=[^\n]*\|)[ |:]*+-[ |:-]*+$")
_ROW = re.compile(r"\n([^|\n]*+\|.*+)")
TABLE = re.compile(f"{_HEAD.pattern}(?:{_ROW.pattern})*+")


def rows_in_words(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each row stands, and its cells with their columns: "Team; Price: $29; SSO: yes"."""
    for head in _HEAD.finditer(text) if "|" in text else ():
        labels, at = _cells(head[1]), head.end()
        while row := _ROW.match(text, at):
            first, *rest = _cells(row[1])
            columns = zip([*labels[1:], *[""] * len(rest)], map(_in_words, rest), strict=False)
            parts = [f"{label}: {cell}" if label else cell for label, cell in columns if cell]
            yield *row.span(1), "; ".join(filter(None, [first, *parts]))
            at = row.end()


def _cells(line: str) -> list[str]:
    cells = line.strip().removeprefix("|").removesuffix("|").split("|")
    return [" ".join(cell.strip(" *`").split()) for cell in cells]


def _in_words(cell: str) -> str:
    truth = TRUTH.get(cell.lower().rstrip("\ufe0f"))
    return cell if truth is None else "yes" if truth else "no"
