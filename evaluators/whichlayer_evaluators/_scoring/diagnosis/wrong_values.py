"""A call with wrong arguments: which value is wrong, and where it came from."""

import re

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Layer, listed
from whichlayer_evaluators._scoring.checks import (
    ABSENT,
    ArgumentDifference,
    Mismatch,
    spelled,
    unparsed_arguments,
)
from whichlayer_evaluators._scoring.diagnosis.findings import Blame
from whichlayer_evaluators._scoring.origins import (
    LARGEST_COUNT,
    SHORTEST_ID,
    Origins,
    is_id,
    is_number,
    telling,
)


def wrong_arguments(wrong: Mismatch, trace: Trace) -> Blame:
    step, (first, *rest) = wrong.step, sorted(wrong.differences, key=_is_worked_out)
    assert step is not None
    origins = Origins(trace, step)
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
        reason += _origin(first, origins, trace)
    else:
        reason = f"{name} got {first.path}={spelled(first.given)}{_origin(first, origins, trace)}"
        reason += f"; expected {spelled(first.wanted)}"
    reason += _request(first, origins, trace)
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
    return bool(values), any(abs(value) > LARGEST_COUNT for value in values)


def _origin(wrong: ArgumentDifference, origins: Origins, trace: Trace) -> str:
    if (found := origins.of(wrong.given, wrong.path, wrong.wanted)) is None:
        return ""
    if found.source == "user":
        return f", which the user gave{_when(found.turn, trace)}"
    if found.source == "system prompt":
        return ", which is in the system prompt"
    if found.source == "nowhere":
        return ", which came from nowhere: no user and no tool gave it"
    where = "in another row of what" if found.beside_the_right_one else "in what"
    if found.field is not None:
        where = f"the {listed([found.field])} that"
    chosen = (
        "" if found.chosen_in is None else f" (the user chose it{_when(found.chosen_in, trace)})"
    )
    return f", which is {where} '{found.tool}' returned{chosen}"


def _request(wrong: ArgumentDifference, origins: Origins, trace: Trace) -> str:
    """Where the user asked for the right value: as it is, or by the words of its id."""
    value, _ = telling(wrong.wanted, wrong.path)
    if value is None or (is_number(value) and not is_id(value)):
        return ""
    if (turn := origins.turn_that_said(value)) is not None:
        return f", which the user asked for{_when(turn, trace)}"
    kind, other = (_words_of(str(each)) for each in (value, wrong.given))
    turn = origins.turn_that_said(kind) if len(kind) >= SHORTEST_ID and kind != other else None
    return "" if turn is None else f", and the user asked for '{kind}'{_when(turn, trace)}"


def _when(turn: int | None, trace: Trace) -> str:
    if not turn:
        return " in the history"
    return f" in turn {turn}" if trace.turns else " in the question"


def _words_of(id: str) -> str:
    """ "gift card" of gift_card_7504069."""
    named = re.fullmatch(r"([A-Za-z_ -]+)[_-]\w*\d\w*", id)
    return re.sub(r"[_-]", " ", named[1]).casefold() if named else ""
