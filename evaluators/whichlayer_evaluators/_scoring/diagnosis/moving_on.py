"""The turn in which an agent had all that an action needs, and moved on without it."""

import re
from collections.abc import Sequence

from whichlayer_collector import Step, Trace
from whichlayer_evaluators._model import ToolCall, shortened
from whichlayer_evaluators._scoring.checks import leaves
from whichlayer_evaluators._scoring.diagnosis.deeds import ClaimedAction
from whichlayer_evaluators._scoring.text import find, sentences
from whichlayer_evaluators._scoring.verifier import awaits_an_answer

_SHORTEST_VALUE = 3
_MOST_VALUES = 20
_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s:]+")
_LEAVE_TAKING = re.compile(r"\b(?:thank|thx|cheers|(?:good)?bye|that['’]s all)", re.IGNORECASE)
_CONSENT = re.compile(r"\b(?:yes|yeah|please|go ahead|confirm)\b", re.IGNORECASE)


def let_go(call: ToolCall, turns: Sequence[Trace]) -> tuple[int, str]:
    """The turn, and what the agent did there, as the end of a sentence.

    The action is due once its values are known and it has been spoken of for the last time.
    From then on, an agent is still at work for as long as it waits for an answer.
    """
    values = [v for v in leaves(call.arguments) if len(v) >= _SHORTEST_VALUE][:_MOST_VALUES]
    known = _known_from(values, turns)
    ready = max(known.values(), default=0)
    lacks_an_id = any(_ID.fullmatch(value) for value, turn in known.items() if not turn)
    last = len(turns)
    while last > max(ready, 1) and _is_a_goodbye(turns[last - 1]):
        last -= 1
    spoken, is_offered = _last_spoken_of(ClaimedAction.of(call), turns[:last])
    due = max(ready, spoken) or last
    for number in range(due, last + 1):
        turn = turns[number - 1]
        if writes_made(turn) and not (is_offered and number == spoken):
            # It passed the action over there only if it could have made it too.
            return (number if is_offered or all(known.values()) else due), ""
        if not _asks(turn):
            if lacks_an_id and number > due and not _CONSENT.match(turn.question or ""):
                # It never got what it asked for, so it did not move on: it was stuck.
                return _stuck(turns, number - 1)
            return number, f"; it moved on with '{shortened(turn.answer)}'" if turn.answer else ""
    return _stuck(turns, last)


def _stuck(turns: Sequence[Trace], number: int) -> tuple[int, str]:
    return number, f"; it got no further than '{shortened(_asks(turns[number - 1])[0])}'"


def writes_made(trace: Trace) -> list[Step]:
    writes = (step for step in trace.lookups if step.read_only is not True and not step._hands_off)
    return [step for step in writes if not step.ending._is_failure]


def _known_from(values: Sequence[str], turns: Sequence[Trace]) -> dict[str, int]:
    """The turn that brought each value, or 0. A user who names one has only then chosen it."""
    said = [turn.question or "" for turn in turns]
    results = ["\n".join(step.output or "" for step in turn.lookups) for turn in turns]
    return {value: _first(value, said) or _first(value, results) for value in values}


def _first(value: str, texts: Sequence[str]) -> int:
    folded = value.casefold()
    likely = ((n, text) for n, text in enumerate(texts, 1) if folded in text.casefold())
    return next((number for number, text in likely if any(find(text, value))), 0)


def _is_a_goodbye(turn: Trace) -> bool:
    said = turn.question or ""
    asks_for_more = turn.lookups or "?" in said or _CONSENT.search(said)
    return not asks_for_more and bool(_LEAVE_TAKING.search(said))


def _last_spoken_of(deed: ClaimedAction, turns: Sequence[Trace]) -> tuple[int, bool]:
    """The last turn in which it was asked for or offered, or 0, and whether it was offered."""
    for number in range(len(turns), 0, -1):
        turn = turns[number - 1]
        said = (sentence.text for sentence in sentences(turn.answer or ""))
        is_offered = bool(_asks(turn)) and any(map(deed.is_in, said))
        if is_offered or deed.is_in(turn.question or ""):
            return number, is_offered
    return 0, False


def _asks(turn: Trace) -> list[str]:
    return [each.text for each in sentences(turn.answer or "") if awaits_an_answer(each.text)]
