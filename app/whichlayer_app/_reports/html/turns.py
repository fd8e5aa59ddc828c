"""The turns of a conversation that a page shows."""

from dataclasses import dataclass

from whichlayer_collector import Step, Trace

_MOST_CALLS = 20


@dataclass(frozen=True, slots=True)
class ShownTurn:
    number: int
    trace: Trace
    left_out: int
    """How many turns just before it are not shown."""
    calls: list[Step]
    """Its first searches and tool calls, and the step at fault however late it came."""


def shown_turns(
    trace: Trace, most: int, turn: int | None = None, step: str | None = None
) -> list[ShownTurn]:
    """At most `most`. Of a longer conversation, its two ends and the turns around `turn`."""
    count = len(trace.turns)
    numbers = set(range(1, count + 1))
    if count > most:
        each = most // (3 if turn else 2)
        starts = [1, count - each + 1, *([turn - each // 2] if turn else [])]
        numbers &= {start + offset for start in starts for offset in range(each)}
    shown, last = [], 0
    for number in sorted(numbers):
        own = trace.turns[number - 1]
        at_fault = step if number == turn else None
        calls = [c for n, c in enumerate(own.lookups) if n < _MOST_CALLS or c.span_id == at_fault]
        shown.append(ShownTurn(number, own, number - last - 1, calls))
        last = number
    return shown
