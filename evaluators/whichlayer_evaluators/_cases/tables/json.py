"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator

from whichlayer_evaluators._cases.tables.literals import JSON, MOST_DEPTH
from whichlayer_evaluators._cases.tables.table import CellError
from whichlayer_evaluators._model import InputError

_BETWEEN = re.compile(r"(?:[\s,\x1e\ufeff]++|(?://|#)[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)
_ID = re.compile(r'"id": *"?([^",]+)')


def json_values(text: str, name: str) -> list[tuple[int, object]]:
    """Each top-level value with its line, so a wrong suffix or a wrapped record is harmless."""
    try:
        return list(_values(text, name))
    except InputError:
        if (lines := _with_broken_logs(text)) is not None:
            return lines
        # Files edited by hand have comments, and commas after their last items.
        for extra in (_COMMENT, _LAST_COMMA):
            text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        return list(_values(text, name))


def _with_broken_logs(text: str) -> list[tuple[int, object]] | None:
    """JSON Lines whose only bad lines are chat logs, as a logger that was killed leaves them.

    Each of those is kept as a row with its text for a log, which fails that row alone.
    """
    values: list[tuple[int, object]] = []
    has_sound_log = False
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values += [(number, JSON.decode(line))] if line.strip() else []
            has_sound_log |= '"messages"' in line
        except (ValueError, RecursionError):
            head, is_log, log = line.partition('"messages"')
            if not (is_log and line.startswith("{")):
                return None
            named = _ID.search(head)
            values.append((number, {"id": named and named[1], "messages": log.lstrip(": ") or "["}))
    return values if has_sound_log else None


def _values(text: str, name: str) -> Iterator[tuple[int, object]]:
    position, line = 0, 1
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        line += gap[0].count("\n")
        try:
            value, position = JSON.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            start = f", in the value that starts on line {line}" if line != error.lineno else ""
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON{start}: "
                f"{error.msg.removesuffix(' at')}. Check the quotes, commas and brackets there."
            ) from None
        except CellError as error:
            raise InputError(f"{name}, from line {line}: {error}") from None
        except RecursionError:
            raise InputError(
                f"{name}, line {line}: nested more than {MOST_DEPTH} levels deep. Flatten it."
            ) from None
        yield line, value
        line += text.count("\n", gap.end(), position)
