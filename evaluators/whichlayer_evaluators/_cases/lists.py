"""Cells that hold a list. What separates its items depends on what they are."""

import re
from collections.abc import Collection

from whichlayer_evaluators._cases.cells import NOTHING, PLACEHOLDERS, Cell, identifier, text
from whichlayer_evaluators._cases.tables import Unquoted, is_blank, parse_literal, plain_text

_OPENS_A_LITERAL = re.compile(r"""\[\s*(?:\[\s*)*["'“‘„{]|\{\s*["'“‘„]""")
_BULLET = re.compile(r"(?m)^\s*(?:[-*•]|\d{1,2}[.)]) +")
_TABLE = re.compile(r"(?m)^[ \t]*\|.*\|[ \t]*$|-{3}:? *\|")
_DATE_COMMA = re.compile(r"\d(?:st|nd|rd|th)?, \d{4}")


class Quoted(str):
    """An item that stood in double quotes, and so is never split."""


def literal(cell: Cell) -> object:
    """The list or mapping that a cell is or spells. None where it holds plain text."""
    if isinstance(cell.value, list | dict):
        return cell.value
    written = text(cell)
    if not written.startswith(("[", "{", "('", '("')):
        return None
    value = parse_literal(written)
    if value is None and _OPENS_A_LITERAL.match(written):
        raise cell.refuse(
            'is a broken list or object. Check its quotes, commas and brackets: ["one", "two"].'
        )
    return value


def _items(cell: Cell) -> list[Cell] | None:
    value = literal(cell)
    if isinstance(value, dict):
        raise cell.refuse('is a mapping, where a list belongs. Write it as ["one", "two"].')
    return filled(cell, value) if isinstance(value, list) else None


def filled(cell: Cell, items: list[object]) -> list[Cell]:
    return [cell.holding(item) for item in items if not is_blank(item)]


def _split(written: str, separators: str) -> list[str]:
    if "\n" in written and len(_BULLET.findall(written)) > 1:
        written = _BULLET.sub("", written)
    pieces = re.finditer(
        rf'[^\S\n]*+"([^"]++)"[^\S\n]*+(?=[{separators}]|\Z)|([^{separators}]+)', written
    )
    items = (Quoted(piece[1]) if piece[1] else piece[2].strip() for piece in pieces)
    return [item for item in items if item]


def _is_placeholder(cell: Cell, words: Collection[str]) -> bool:
    if found := text(cell).casefold() in words:
        cell.warn("counts as an empty cell. If it is meant, write it in a JSON list.")
    return found


def alternatives(cell: Cell) -> tuple[str, ...]:
    """Only a list gives several: a reference may hold any separator."""
    items = _items(cell)
    if items is None:
        if text(cell).casefold() in PLACEHOLDERS:
            cell.warn("counts as the answer to expect. If there is none, empty the cell.")
        return (text(cell),)
    if isinstance(cell.value, str) and items and all(isinstance(i.value, Unquoted) for i in items):
        cell.warn('is read as alternatives. If the list is the answer, write ["[1, 2]"].')
    return tuple(dict.fromkeys(map(text, items)))


def facts(cell: Cell) -> tuple[str, ...]:
    """A comma never separates: `1,200 EUR` is one fact."""
    if (items := _items(cell)) is not None:
        if isinstance(cell.value, str) and re.fullmatch(r"\[\d+(,\d+)+\]", text(cell)):
            cell.warn("is read as several numbers. If it is one, leave out the brackets.")
        return tuple(dict.fromkeys(map(text, items)))
    if _is_placeholder(cell, PLACEHOLDERS):
        return ()
    pieces = _split(text(cell), ";；|\n")
    alone = len(pieces) == 1 and not isinstance(pieces[0], Quoted)
    if alone and re.search(r",\D|\D,", _DATE_COMMA.sub("", pieces[0])):
        cell.warn("is read as one item. Separate several with ';', or put one in quotes.")
    return tuple(dict.fromkeys(map(str, pieces)))


def messages(cell: Cell) -> list[Cell]:
    """One a line. On a single line, `;` or `|` separates them. The same may come twice."""
    if (value := literal(cell)) is not None:
        return filled(cell, value if isinstance(value, list) else [value])
    if _is_placeholder(cell, PLACEHOLDERS):
        return []
    written = text(cell)
    return filled(cell, [*_split(written, "\n" if "\n" in written else ";；|")])


def split_names(cell: Cell, known: Collection[str] = ()) -> list[str]:
    """The ids or names in plain text. Commas separate too, except inside a URL or a known id."""
    written = identifier(cell)
    if written in known:
        return [written]
    if _is_placeholder(cell, NOTHING):
        return []
    if re.fullmatch(r"\[[^\[\]]*\]", written):
        written = written[1:-1]
    elif re.fullmatch(r"(?:\[[^\[\]]+\][\s,;]*)+", written):
        written = ";".join(re.findall(r"\[([^\[\]]+)\]", written))
    elif written.count("[") != written.count("]"):
        raise cell.refuse('is a broken list. Check its brackets: ["one", "two"].')
    groups = _split(written, ";；|\n")
    names = []
    for group in groups:
        if isinstance(group, Quoted) or group in known:
            parts = [group]
        elif "://" in group:
            parts = re.split(r",\s+|[,\s]+(?<!\sor\s)(?=https?://)", group)
        else:
            parts = _split(group, ",，、")
        spaced = any(
            " " in part.replace(" or ", "") and not isinstance(part, Quoted) and part not in known
            for part in parts
        )
        if len(parts) > 1 and spaced and len(groups) > 1:
            parts = [group]
        elif len(parts) > 1 and (spaced or re.fullmatch(r"\d{1,3}(,000)+", group)):
            cell.warn("is split at its commas. Put double quotes around a name that holds one.")
        names += parts
    return names


def names(cell: Cell) -> tuple[str, ...]:
    items = _items(cell)
    return tuple(dict.fromkeys(map(str, split_names(cell)) if items is None else map(text, items)))


def split_passages(cell: Cell) -> list[str]:
    """Prose holds separators of its own: a table stays whole, and so does a sentence."""
    written = text(cell)
    if _is_placeholder(cell, NOTHING):
        return []
    if _TABLE.search(written):
        return [written]
    if "|" in written:
        pieces = written.split("|")
    else:
        pieces = []
        start = 0
        for gap in re.finditer(r"(?:\n|;(?=\s)|(?<=[.!?]);)\s*+(?=(.))", written):
            if not gap[1].islower() or written[gap.start() - 1] in ".!?":
                pieces.append(written[start : gap.start()])
                start = gap.end()
        pieces.append(written[start:])
    found = [piece.strip() for piece in pieces if piece.strip()]
    if len(found) > 1:
        cell.warn(f"is read as {len(found)} passages. A JSON list says exactly where each ends.")
    return found


def passages(cell: Cell) -> tuple[str, ...]:
    if (items := _items(cell)) is None:
        return tuple(split_passages(cell))
    return tuple(
        plain_text(item.value) if isinstance(item.value, str) else text(item) for item in items
    )
