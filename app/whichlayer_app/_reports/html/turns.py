"""The turns of a conversation that a page shows, and the steps of each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whichlayer_app._reports.html.marking import Pieces, excerpt, with_bold
from whichlayer_app._reports.html.timeline import result_of
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._scoring.origins import ValueOrigin

_MOST_CALLS = 20
_MOST_OTHER_STEPS = 10
_SHORT_TURN = 400
_LONGEST_RESULT = 1000
_LONGEST_MESSAGE = 4000
_LOOKUPS = StepKind.RETRIEVAL, StepKind.TOOL


@dataclass(frozen=True, slots=True)
class ShownStep:
    number: int
    """Among the steps of its turn, from 1."""
    step: Step
    values: Sequence[str]
    """Those that a later call took, or should have taken, from its result."""

    @property
    def is_action(self) -> bool:
        return _is_action(self.step)

    @property
    def result(self) -> Pieces:
        """Empty where its documents say all."""
        texts = (hit.text or "" for hit in self.step.documents or () if self.values)
        text = result_of(self.step) or "\n\n".join(texts)
        return excerpt(text, self.values, _LONGEST_RESULT)


@dataclass(frozen=True, slots=True)
class ShownTurn:
    number: int
    trace: Trace
    left_out: int
    """How many turns just before it are not shown."""
    steps: list[ShownStep]
    """Its first steps, and however late they came, those that the page points at."""
    values: Sequence[str]
    """Those that a call took, or should have taken, from the user's message."""

    def history(self, most: int) -> list[tuple[str, Pieces]]:
        """The roles and texts of the last messages that came before it."""
        earlier = self.trace.history[-most:]
        return [(each.role, excerpt(each.content, (), _LONGEST_MESSAGE)) for each in earlier]

    def question(self, most: int) -> Pieces:
        return excerpt(self.trace.question or "", self.values, most)

    def reply(self, most: int) -> Pieces:
        return with_bold((self.trace.answer or "")[:most])

    @property
    def is_short(self) -> bool:
        return len(self.trace.question or "") + len(self.trace.answer or "") <= _SHORT_TURN

    @property
    def others(self) -> dict[str, int]:
        """How many of its steps are not shown, by what they are."""
        shown = {each.number for each in self.steps}
        rest = (step for number, step in enumerate(self.trace.steps, 1) if number not in shown)
        return Counter("model call" if s.kind is StepKind.MODEL else "more step" for s in rest)

    @property
    def called(self) -> list[tuple[str, bool, int]]:
        """Each tool or source, with whether it is an action and how often it was called."""
        calls = Counter((s.source or s.name, _is_action(s)) for s in self.trace.lookups)
        return [(*call, times) for call, times in sorted(calls.items(), key=lambda c: not c[0][1])]


def shown_turns(
    trace: Trace,
    most: int,
    turn: int | None = None,
    steps: Sequence[tuple[int, str | None]] = (),
    origins: Sequence[ValueOrigin] = (),
    first: int = 1,
) -> list[ShownTurn]:
    """About `most`. Of a longer conversation, its two ends and the turns around `turn`.

    `steps` are turns and span ids. They and the `origins` are shown wherever they lie. `first` is
    the number of the trace's first turn.
    """
    turns = dict(enumerate(trace.turns or (trace,), first))
    numbers = set(turns)
    if len(turns) > most:
        each = most // (3 if turn else 2)
        starts = [first, max(turns) - each + 1, *([turn - each // 2] if turn else [])]
        near = {start + offset for start in starts for offset in range(each)}
        numbers &= near | {at for at, _ in steps} | {origin.turn for origin in origins}
    shown, last = [], first - 1
    for number in sorted(numbers):
        own = [origin for origin in origins if origin.turn == number]
        wanted = {id for at, id in steps if at == number}
        said = [origin.value for origin in own if origin.source == "user"]
        listed = list(_shown_steps(turns[number], wanted, own))
        shown.append(ShownTurn(number, turns[number], number - last - 1, listed, said))
        last = number
    return shown


def _shown_steps(
    turn: Trace, wanted: set[str | None], origins: Sequence[ValueOrigin]
) -> Iterator[ShownStep]:
    room = {True: _MOST_CALLS, False: _MOST_OTHER_STEPS}
    for number, step in enumerate(turn.steps, 1):
        values = [origin.value for origin in origins if origin.step == step.span_id]
        # Between the calls of tools, a line for each call of the model says nothing.
        is_telling = step.kind is not StepKind.MODEL or bool(step.error) or not turn.lookups
        room[step.kind in _LOOKUPS] -= is_telling
        if (is_telling and room[step.kind in _LOOKUPS] >= 0) or values or step.span_id in wanted:
            yield ShownStep(number, step, values)


def _is_action(step: Step) -> bool:
    return step.read_only is False and not step._hands_off
