"""A call with wrong arguments: which value is wrong, and where it came from."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

import orjson

from whichlayer_collector import Step, Trace
from whichlayer_evaluators._model import Layer, listed
from whichlayer_evaluators._scoring.checks import (
    ABSENT,
    ArgumentDifference,
    Mismatch,
    spelled,
    unparsed_arguments,
)
from whichlayer_evaluators._scoring.diagnosis.findings import Blame
from whichlayer_evaluators._scoring.text import find
from whichlayer_evaluators._scoring.verifier import OWN_REPLY, SYSTEM_PROMPT, USER

_SHORTEST_ID = 4
_LARGEST_COUNT = 10
_SPEAKERS = (USER, OWN_REPLY, SYSTEM_PROMPT)


def wrong_arguments(wrong: Mismatch, trace: Trace) -> Blame:
    step, (first, *rest) = wrong.step, sorted(wrong.differences, key=_is_worked_out)
    assert step is not None
    sources = _Sources(trace, step)
    name = f"'{step.name}'"
    if first.given is ABSENT and (text := unparsed_arguments(step)):
        reason = f"{name} got arguments that are not JSON: {spelled(text)}"
        return Blame(Layer.TOOL, reason, step, patterns=(f"gave {name} malformed arguments",))
    if first.given is ABSENT:
        lacking = [
            spelled(d.wanted) for d in (first, *rest) if (d.path, d.given) == (first.path, ABSENT)
        ]
        reason = f"{name} lacks {first.path} {', '.join(lacking[:3])}{', …' if lacking[3:] else ''}"
    elif first.wanted is ABSENT:
        reason = f"{name} got one item too many in {first.path}: {spelled(first.given)}"
        reason += sources.origin(first)
    else:
        reason = f"{name} got {first.path}={spelled(first.given)}{sources.origin(first)}"
        reason += f"; expected {spelled(first.wanted)}"
    reason += sources.request(first)
    if others := [
        each for each in dict.fromkeys(d.argument for d in rest) if each != first.argument
    ]:
        reason += f". Also wrong: {listed(others)}"
    arguments = dict.fromkeys(each.argument for each in wrong.differences)
    return Blame(
        Layer.TOOL, reason, step, patterns=tuple(f"gave {name} the wrong '{a}'" for a in arguments)
    )


def _is_worked_out(wrong: ArgumentDifference) -> tuple[bool, bool]:
    """An amount is most often wrong because a choice or a count is, so those are named first."""
    values = [each for each in (wrong.given, wrong.wanted) if isinstance(each, int | float)]
    return bool(values), any(abs(value) > _LARGEST_COUNT for value in values)


class _Sources:
    """What the model had been told when it made the call."""

    def __init__(self, trace: Trace, step: Step) -> None:
        self._trace, self._step = trace, step

    def origin(self, wrong: ArgumentDifference) -> str:
        """Nothing for a count or a common word, which may stand anywhere by chance."""
        value, key = _telling(wrong.given, wrong.path)
        if value is None or (_is_number(value) and abs(float(value)) <= _LARGEST_COUNT):
            return ""
        said, tools = self._said(value), self._returned(value, key)
        # A user who repeats an id that a tool gave has chosen a row.
        if said and not (tools and _is_id(value) and self._was_offered(value)):
            return f", which the user gave{said}"
        if tools:
            right, _ = _telling(wrong.wanted, wrong.path)
            with_both = [t for t in tools if right and t in self._returned(right, key)]
            where = f"another row of what '{with_both[0]}'" if with_both else f"what '{tools[0]}'"
            return f", which is in {where} returned{f' (the user chose it{said})' if said else ''}"
        if not (_is_id(value) or _is_number(value)):
            return ""
        if _is_id(value) and any(_holds(text, value) for text in self._trace.instructions):
            return ", which is in the system prompt"
        return ", which came from nowhere: no user and no tool gave it"

    def _was_offered(self, value: str) -> bool:
        """Whether the agent said it before the user did."""
        for turn in self._trace.turns:
            if _holds(turn.question or "", value):
                return False
            if _holds(turn.answer or "", value):
                return True
        return False

    def request(self, wrong: ArgumentDifference) -> str:
        """Where the user asked for the right value: as it is, or by the words of its id."""
        value, _ = _telling(wrong.wanted, wrong.path)
        if value is None or (_is_number(value) and not _is_id(value)):
            return ""
        if said := self._said(value):
            return f", which the user asked for{said}"
        kind, other = (_words_of(str(each)) for each in (value, wrong.given))
        if len(kind) >= _SHORTEST_ID and kind != other and (said := self._said(kind)):
            return f", and the user asked for '{kind}'{said}"
        return ""

    def _said(self, value: str) -> str | None:
        """The last time that the user did, as the end of a sentence."""
        found = (number for number, message in reversed(self._messages) if _holds(message, value))
        if (number := next(found, None)) is None:
            return None
        if not number:
            return " in the history"
        return f" in turn {number}" if self._trace.turns else " in the question"

    @cached_property
    def _messages(self) -> list[tuple[int, str]]:
        trace = self._trace
        turns = enumerate((trace.turns or (trace,))[: self._step.turn], 1)
        given = [(0, turn.content) for turn in trace.history if turn.role == "user"]
        return [*given, *((number, turn.question or "") for number, turn in turns)]

    def _returned(self, value: str, key: str) -> list[str]:
        """The tools whose results have it, latest first. All but an id must be under that name."""
        found = (
            tool
            for tool, text in reversed(self._results)
            if value.casefold() in text.casefold()
            and (
                text.strip().removesuffix(".0") == value
                or (_holds(text, value) if _is_id(value) else (key, value) in _fields(text))
            )
        )
        return list(dict.fromkeys(found))

    @cached_property
    def _results(self) -> list[tuple[str, str]]:
        trace, step = self._trace, self._step
        earlier = trace._earlier.documents if trace._earlier else ()
        results = [(t.name or "a tool", t.content) for t in trace.history if t.role == "tool"]
        results += [
            (d.source, d.text) for d in earlier if d.text and d.source not in _SPEAKERS and d.source
        ]
        for call in trace.lookups:
            if (call.turn, call.end_ns) <= (step.turn, step.start_ns) and call is not step:
                texts = [call.output] if call.output else [d.text for d in call.documents or ()]
                results += ((call.name, text) for text in texts if text and not call.error)
        return results


def _telling(value: object, path: str) -> tuple[str | None, str]:
    """The value as text, with its name. An object is known by its first field."""
    key = path.rpartition(".")[2]
    if isinstance(value, Mapping) and value:
        key, value = next(iter(value.items()))
    is_plain = type(value) in (str, int, float) and str(value).strip()
    return (str(value).removesuffix(".0") if is_plain else None), key


def _holds(text: str, value: str) -> bool:
    return any(find(text, value)) or (
        not _is_id(value) and any(find(text, value.replace("_", " ")))
    )


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(?:\.\d+)?", value))


def _is_id(value: str) -> bool:
    """Distinct enough that finding it somewhere says where it came from."""
    is_code = value.isupper() and len(value) > _SHORTEST_ID
    return is_code or (len(value) >= _SHORTEST_ID and any(map(str.isdigit, value)))


def _words_of(id: str) -> str:
    """ "gift card" of gift_card_7504069."""
    named = re.fullmatch(r"([A-Za-z_ -]+)[_-]\w*\d\w*", id)
    return re.sub(r"[_-]", " ", named[1]).casefold() if named else ""


def _fields(text: str) -> Iterator[tuple[str, str]]:
    try:
        waiting = [orjson.loads(text)]
    except orjson.JSONDecodeError:
        return
    for value in waiting:
        if isinstance(value, dict):
            yield from ((key, str(item).removesuffix(".0")) for key, item in value.items())
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
