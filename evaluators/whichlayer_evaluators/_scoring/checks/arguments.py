"""Holding the arguments of calls to those that a label names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Any

from whichlayer_collector import Step
from whichlayer_evaluators._model import ToolCall

ABSENT: Any = object()

_NAMES_IDS = re.compile(r"(?:(?:^|[_ -])(?:id|sku|code|number)|[a-z]I[dD])s?$")
_AN_ID = re.compile(r"(?!\d{4}-\d\d-\d\d|\d\d?:\d\d)\S*[\d@_]\S*")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")


@dataclass(frozen=True, slots=True)
class ArgumentDifference:
    """One value that is not as the label has it. Either side may be ABSENT."""

    argument: str
    path: str
    """Within the argument, as in "flights[1].date"."""
    given: object
    wanted: object


@dataclass(frozen=True, slots=True)
class Mismatch:
    """An expected call that was not made, a call that was not expected, or the two together."""

    wanted: ToolCall | None
    step: Step | None
    differences: tuple[ArgumentDifference, ...] = ()


def tool_key(name: str) -> str:
    """A spreadsheet's "Issue Refund" is `issue_refund`."""
    return re.sub(r"[\s_-]", "", name).casefold()


def fits(name: str, pattern: str) -> bool:
    """A `*` in the pattern stands for any letters, as it does under `[traces]`."""
    if "*" not in pattern:
        return is_same_tool(name, pattern)
    return fnmatchcase(name, pattern) or fnmatchcase(_spaced(name), _spaced(pattern))


def _spaced(name: str) -> str:
    return re.sub(r"[\s-]", "_", name).casefold()


def is_same_tool(one: str, other: str) -> bool:
    return one == other or tool_key(one) == tool_key(other)


def unparsed_arguments(step: Step) -> str | None:
    """The text of arguments that begin as a JSON object, and are none."""
    match step.arguments:
        case {"input": str(text), **others} if not others and text.lstrip().startswith("{"):
            return text
    return None


def is_call(call: ToolCall, step: Step) -> bool:
    if not fits(step.name, call.name):
        return False
    return next(differences(call.arguments, step.arguments or {}), None) is None


def mismatches(expected: Sequence[ToolCall], calls: Sequence[Step]) -> list[Mismatch]:
    """What is left over when as many as can be are matched, so that order cannot matter.

    A leftover call goes with the expected one of its tool that it comes closest to.
    """
    owner = _matching(expected, calls)
    matched = set(owner.values())
    spare = [step for index, step in enumerate(calls) if index not in owner]
    unmet = [call for number, call in enumerate(expected) if number not in matched]
    pairs = sorted(
        (_distance(call, step), at, index)
        for at, call in enumerate(unmet)
        for index, step in _nearby(spare, at, len(unmet))
        if is_same_tool(step.name, call.name)
    )
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for _, at, index in pairs:
        if at not in partner and index not in taken:
            partner[at] = index
            taken.add(index)
    found = [
        mismatch(c, spare[partner[at]] if at in partner else None) for at, c in enumerate(unmet)
    ]
    return [*found, *(Mismatch(None, s) for index, s in enumerate(spare) if index not in taken)]


def mismatch(call: ToolCall, step: Step | None) -> Mismatch:
    wrong = () if step is None else differences(call.arguments, step.arguments or {})
    return Mismatch(call, step, tuple(wrong))


def _nearby(spare: Sequence[Step], at: int, of: int) -> Iterator[tuple[int, Step]]:
    """All of a few leftovers. Of very many, those at about the same place in the order."""
    middle = at * len(spare) // of
    for index in range(max(0, middle - 20), min(len(spare), middle + 21)):
        yield index, spare[index]


def _distance(call: ToolCall, step: Step) -> tuple[bool, int]:
    """The first argument most often names what is acted on, so it counts before the others."""
    wrong = {each.argument for each in differences(call.arguments, step.arguments or {})}
    return next(iter(call.arguments), None) in wrong, len(wrong)


def _matching(expected: Sequence[ToolCall], calls: Sequence[Step]) -> dict[int, int]:
    """By a call's index, that of its label. Only calls that share a label's values are tried."""
    by_value: dict[tuple[str, ...], list[int]] = {}
    for index, step in enumerate(calls):
        for key in _keys(step.name, step.arguments or {}):
            by_value.setdefault(key, []).append(index)
    owner: dict[int, int] = {}

    def place(number: int, tried: set[int]) -> bool:
        call = expected[number]
        fewest = min((by_value.get(key, []) for key in _keys(call.name, call.arguments)), key=len)
        free = (i for i in fewest if i not in owner and is_call(call, calls[i]))
        if (index := next(free, None)) is not None:
            owner[index] = number
            return True
        for index in fewest:
            # To displace an equal label would only pass the search on to it.
            if index not in tried and is_call(call, calls[index]):
                tried.add(index)
                if expected[owner[index]] != call and place(owner[index], tried):
                    owner[index] = number
                    return True
        return False

    for number in range(len(expected)):
        place(number, set())
    return owner


def _keys(tool: str, arguments: Mapping[str, object]) -> Iterator[tuple[str, ...]]:
    yield (name := tool_key(tool),)
    for argument, value in arguments.items():
        if not isinstance(value, Mapping | list | tuple):
            yield name, argument, _plain(value)


def differences(
    wanted: Mapping[str, object], given: Mapping[str, object]
) -> Iterator[ArgumentDifference]:
    """An object may hold more than was named. The order of a list of ids does not count."""
    given = _in_the_order_of(wanted, given)
    for name, value in wanted.items():
        for path, has, lacks in _unequal(name, given.get(name, ABSENT), value):
            yield ArgumentDifference(name, path, has, lacks)


def _unequal(path: str, given: object, wanted: object) -> Iterator[tuple[str, object, object]]:
    if isinstance(wanted, Mapping) and isinstance(given, Mapping):
        yield from ((f"{path}.{d.path}", d.given, d.wanted) for d in differences(wanted, given))
    elif isinstance(wanted, list) and isinstance(given, list | tuple):
        if len(wanted) == len(given):
            for index, (has, lacks) in enumerate(zip(given, wanted, strict=True)):
                inner = f"{path}[{index}]" if isinstance(lacks, Mapping) else path
                yield from _unequal(inner, has, lacks)
        else:
            yield from _of_other_length(path, list(given), wanted)
    elif isinstance(wanted, Mapping | list) or given is ABSENT or _plain(wanted) != _plain(given):
        yield path, given, wanted


def _of_other_length(
    path: str, extra: list[object], wanted: list[object]
) -> Iterator[tuple[str, object, object]]:
    """The items that only one side has, each in the place of one that the other has."""
    lacking = []
    for item in wanted:
        same = (at for at, has in enumerate(extra) if not any(_unequal(path, has, item)))
        if (at := next(same, None)) is None:
            lacking.append(item)
        else:
            del extra[at]
    yield from ((path, *pair) for pair in zip_longest(extra, lacking, fillvalue=ABSENT))


def _plain(value: object) -> str:
    """42 is "42" and 42.0, as a spreadsheet cannot tell. True is not "True"."""
    if isinstance(value, bool | None):
        return f"\0{value}"
    text = str(value)
    if (
        _NUMBER.fullmatch(text)
        and "." in text
        and (not isinstance(value, str) or text[-3:-2] == ".")
    ):
        return text.rstrip("0").removesuffix(".")
    return text


def _in_the_order_of(wanted: Mapping[str, Any], given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Lists as long as a list of ids are parallel to it, so they are put in order together."""
    columns: dict[int, dict[str, list[object]]] = {}
    for name, value in wanted.items():
        other = given.get(name, ())
        is_column = isinstance(value, list) and _is_flat(value) and _is_flat(other)
        if is_column and len(value) == len(other) > 1:
            columns.setdefault(len(value), {})[name] = value
    for lists in columns.values():
        if any(_are_ids(name, items) for name, items in lists.items()):
            rows = list(zip(*(given[name] for name in lists), strict=True))
            rows = _lined_up(rows, list(zip(*lists.values(), strict=True)))
            given = {**given, **dict(zip(lists, map(list, zip(*rows, strict=True)), strict=True))}
    return given


def _lined_up(rows: list[tuple[Any, ...]], wanted: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Each row opposite its equal, or else opposite one with the same first value."""
    placed: dict[int, tuple[Any, ...]] = {}
    for width in len(wanted[0]), 1, 0:
        open_places: dict[tuple[str, ...], list[int]] = {}
        for at in reversed([at for at in range(len(wanted)) if at not in placed]):
            open_places.setdefault(tuple(map(_plain, wanted[at][:width])), []).append(at)
        left = []
        for row in rows:
            if places := open_places.get(tuple(map(_plain, row[:width]))):
                placed[places.pop()] = row
            else:
                left.append(row)
        rows = left
    return [placed[at] for at in range(len(wanted))]


def _is_flat(value: object) -> bool:
    return isinstance(value, list | tuple) and not any(isinstance(i, Mapping | list) for i in value)


def _are_ids(name: str, items: list[object]) -> bool:
    looks_so = all(isinstance(item, str) and _AN_ID.fullmatch(item) for item in items)
    return looks_so or bool(_NAMES_IDS.search(name))
