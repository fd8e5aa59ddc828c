"""Cells that hold one value: text, an id, yes or no, a number, a JSON object."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

from pydantic import JsonValue

from whichlayer_evaluators._cases.tables import (
    CellError,
    Unquoted,
    json_value,
    parse_literal,
    plain_text,
)
from whichlayer_evaluators._model import shortened

_YES = "yes y true t x on 1 1.0 1,0 ✓ ✔ ✅ ☑ wahr ja j vrai oui verdadero sí si vero sì waar sim"
_NO = "no n false f off 0 0.0 0,0 ☐ falsch nein faux non falso onwaar nee não nao"
_FLAGS = {
    **dict.fromkeys(f"{_YES} verdadeiro sant sand sann tosi prawda tak pravda igaz".split(), True),
    **dict.fromkeys(f"{_NO} falskt falsk usann nej nei epätosi fałsz nie nepravda".split(), False),
    **dict.fromkeys(("doğru", "evet", "истина", "да", "是", "はい", "예"), True),
    **dict.fromkeys(("hamis", "yanliş", "yanlış", "ложь", "нет", "否", "いいえ", "아니요"), False),
}
PLACEHOLDERS = frozenset({"-", "--", "–", "—", "n/a", "n.a.", "\\n"})
NOTHING = PLACEHOLDERS | {"none", "null", "nan", "na"}
UNKNOWN = frozenset({"?", "unknown"})
_UNIT = re.compile(r"^(?:US)?[$€£¥]|(?:[$€£¥]|usd|eur|s|secs?|seconds?)$|[\s'’_]", re.IGNORECASE)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_ROUNDED = re.compile(r"-?\d[.,]\d+E\+\d\d", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Cell:
    """A value that is not blank, with the means to say that its reading is in doubt."""

    value: object
    warn: Callable[[str], None]
    """Takes a sentence about the value, which is shown in front of it."""
    decimal_mark: str | None = None
    """As the file's other numbers show it; ';' where only its separator hints at a comma."""

    def holding(self, value: object) -> Self:
        return replace(self, value=value)

    def refuse(self, reason: str) -> CellError:
        return CellError(f"{quoted(self.value)} {reason}")


def quoted(value: object) -> str:
    return f"'{shortened(plain_text(value)[:500], 60)}'"


def text(cell: Cell) -> str:
    if isinstance(cell.value, list | dict):
        raise cell.refuse("is not plain text. Give one text, in quotes if it holds ': ' or '['.")
    return plain_text(cell.value).strip()


def identifier(cell: Cell) -> str:
    name = text(cell)
    if _ROUNDED.fullmatch(name):
        cell.warn("has lost digits, as long numbers do in a spreadsheet. Store ids as text.")
    elif isinstance(cell.value, date):
        cell.warn("is a date. If a spreadsheet made it from an id, store ids as text.")
    return name


def flag(cell: Cell) -> bool | None:
    word = unicodedata.normalize("NFC", text(cell)).casefold().strip("\ufe0f")
    if word in NOTHING | UNKNOWN:
        return None
    if word not in _FLAGS:
        raise cell.refuse("is neither yes nor no. Write yes, no or nothing.")
    return _FLAGS[word]


def _digits(written: str) -> str:
    return _UNIT.sub("", written.strip().translate(_FULL_WIDTH))


def decimal_mark_of(value: object) -> str | None:
    """The decimal mark that a number written as text shows beyond doubt."""
    if not isinstance(value, str) or isinstance(value, Unquoted):
        return None
    digits = _digits(value)
    found = re.fullmatch(r"[\d.,]*([.,])\d+(?:[eE][+-]?\d+)?", digits)
    if not found or _EITHER_WAY.fullmatch(digits) or digits.count(found[1]) > 1:
        return None
    return found[1]


def number(cell: Cell) -> float | None:
    """Zero or more, with either decimal mark. `1,200` is read only where the file shows which."""
    if text(cell).casefold() in NOTHING:
        return None
    digits = _digits(text(cell))
    if isinstance(cell.value, str) and not (isinstance(cell.value, Unquoted) and "," not in digits):
        mark = decimal_mark_of(str(cell.value)) or cell.decimal_mark
        if _EITHER_WAY.fullmatch(digits) and ("," in digits, mark) in ((True, None), (False, ",")):
            whole, part = re.split("[.,]", digits)
            raise cell.refuse(
                f"may be {whole}{part}, or {whole} and a fraction. "
                f"Write {whole}{part} or {digits}0."
            )
        if _EITHER_WAY.fullmatch(digits) and mark == ";" and "." in digits:
            cell.warn("is read with a decimal point. If the point groups thousands, remove it.")
        group = "." if mark == "," or (mark == ";" and "," in digits) else ","
        if re.fullmatch(rf"[1-9]\d{{0,2}}(?:\{group}\d{{3}})+(?:[^\d{group}]\d*)?", digits):
            digits = digits.replace(group, "")
        digits = digits.replace(",", ".")
    if not re.fullmatch(r"\+?(?:\d{1,30}\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?", digits):
        raise cell.refuse("is not a number of zero or more. Write one such as 2 or 0.5.")
    return float(digits)


def whole_number(cell: Cell) -> int | None:
    value = number(cell)
    if value is not None and not (value.is_integer() and value < 2**31):
        raise cell.refuse("is not a whole number below two billion. Write one such as 8.")
    return None if value is None else int(value)


def keywords(cell: Cell) -> dict[str, JsonValue]:
    value = cell.value
    if isinstance(value, str):
        value = {} if text(cell).casefold() in NOTHING else parse_literal(text(cell))
    if not isinstance(value, dict):
        raise cell.refuse('is not a JSON object. Write it as {"name": "value"}.')
    for item in value.values():
        if isinstance(item, Unquoted) and item.lower() in ("yes", "no", "on", "off"):
            cell.warn(f"passes {item} as text. Write true or false, or put it in quotes.")
        elif isinstance(item, Unquoted) and re.fullmatch(r"\d+\.\d+0", item):
            cell.warn(f"passes {item} as a number. If it is a version or an id, put it in quotes.")
    return {plain_text(key): json_value(item) for key, item in value.items()}
