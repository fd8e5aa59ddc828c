"""A chat log in OpenAI's form, as the Trace of each of its turns."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from whichlayer_collector._dialects.conversations.turns import MOST_TURNS, TOO_MANY_TURNS
from whichlayer_collector._dialects.reading import arguments_of, mapping, string
from whichlayer_collector._dialects.steps import Hints, completed_call, with_declared_tools
from whichlayer_collector._trace import Ending, Step, StepKind, Trace, Turn


class LogError(ValueError):
    """The messages are no conversation. The text says why, and names the message."""


def check_log(messages: Sequence[Turn]) -> None:
    """Raise what `turns_of_log` would."""
    _starts(messages)
    _calls(messages)


def turns_of_log(messages: Sequence[Turn], hints: Hints, *, skip: int = 0) -> list[Trace]:
    """A turn begins where the user speaks. The first `skip` of those are history.

    Words beside a tool call are no reply, since the user may never have seen them.
    """
    starts, calls = _starts(messages), _calls(messages)
    starts = starts[skip:] or starts
    before = messages[: starts[0]]
    turns: list[Trace] = []
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
        own, opening = messages[start:end], () if turns else before
        replies = [m.content for m in own if m.role == "assistant" and not m.tool_calls]
        steps = (
            completed_call(step, hints) for at in range(start, end) for step in calls.get(at, ())
        )
        turn = Trace(
            question="\n\n".join(m.content for m in own if m.role == "user"),
            history=tuple(m for m in opening if m.role != "system"),
            instructions=tuple(m.content for m in (*opening, *own) if m.role == "system"),
            answer="\n\n".join(filter(None, replies)) or None,
            steps=tuple(steps),
            _shows_calls=True,
        )
        turns.append(with_declared_tools(turn, hints))
    return turns


def _starts(messages: Sequence[Turn]) -> list[int]:
    starts = [
        at
        for at, message in enumerate(messages)
        if message.role == "user" and (not at or messages[at - 1].role != "user")
    ]
    if not starts:
        raise LogError("the log has no message from the user")
    if len(starts) > MOST_TURNS:
        raise LogError(TOO_MANY_TURNS)
    return starts


def _calls(messages: Sequence[Turn]) -> dict[int, list[Step]]:
    """By a message's index, its calls with their results. Models use an id more than once."""
    steps: dict[int, list[Step]] = defaultdict(list)
    waiting: dict[str | None, deque[tuple[int, int]]] = defaultdict(deque)
    times: dict[str, int] = defaultdict(int)
    for at, message in enumerate(messages):
        for call in message.tool_calls:
            function = mapping(call.get("function")) or call
            if not (name := string(function.get("name"))):
                raise LogError(f"message {at + 1} has a tool call with no name")
            id = None if call.get("id") is None else str(call["id"])
            label = id or name
            times[label] += 1
            waiting[id].append((at, len(steps[at])))
            step = Step(
                kind=StepKind.TOOL,
                name=name,
                span_id=label if times[label] == 1 else f"{label}#{times[label]}",
                start_ns=at,
                end_ns=at,
                arguments=arguments_of(function.get("arguments") or {}),
                ending=Ending.CLOSED_EARLY,
                error="the log holds no result",
            )
            steps[at].append(step)
        if message.role == "tool":
            asked, index = _answered(message, at, waiting)
            steps[asked][index] = replace(
                steps[asked][index], end_ns=at, output=message.content, ending=Ending.OK, error=None
            )
    return steps


def _answered(
    result: Turn, at: int, waiting: dict[str | None, deque[tuple[int, int]]]
) -> tuple[int, int]:
    """The call that a result is for. With no id, it is the one that has waited longest."""
    id = result.tool_call_id
    if id is None:
        id = next(iter(waiting), None)
    if id not in waiting:
        named = "" if id is None else f" (tool_call_id '{id[:60]}')"
        raise LogError(
            f"message {at + 1} is a tool's result with no call before it{named} left to answer"
        )
    place = waiting[id].popleft()
    if not waiting[id]:
        del waiting[id]
    return place
