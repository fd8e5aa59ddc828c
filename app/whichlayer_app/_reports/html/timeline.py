"""A trace's steps, laid out as nested rows on one axis of time."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whichlayer_app._reports.html.prompts import Message, Prompts
from whichlayer_collector import Ending, Step, StepKind, Trace

_STEPS_A_PAGE = 100
_DEEPEST = 8
_HITS_A_STEP = 50
_HITS_A_PAGE = 500
_FEWEST_HITS = 5
_SHORTEST_PROMPT = 4000
_NOTHING = ("", "[]", "{}", "null")


@dataclass(frozen=True, slots=True)
class TimelineRow:
    number: int
    step: Step
    depth: int
    start: float
    share: float
    """With `start`, its place on the axis, which runs from 0 to 1."""
    prompt: list[Message]

    @property
    def result(self) -> str | None:
        return result_of(self.step)

    @property
    def arguments(self) -> str:
        return json.dumps(self.step.arguments, ensure_ascii=False, default=str)


@dataclass(frozen=True, slots=True)
class Timeline:
    rows: list[TimelineRow]
    seconds: float
    most_hits: int
    """How many of one step's documents are shown."""
    first_error: int | None
    """The number of the first step that failed, on any page."""
    page_size: int = _STEPS_A_PAGE


def timeline_of(trace: Trace, first: int = 1, characters: int = 0) -> Timeline:
    """One page of rows, from the step with the number `first`. Its prompts share `characters`."""
    nested = list(_nested(trace.steps))
    timed = [step for step in trace.steps if step.start_ns]
    starts = [step.start_ns for step in timed]
    ends = [step.end_ns for step in timed]
    if trace.start_ns:
        starts.append(trace.start_ns)
        ends.append(trace.start_ns + round((trace.seconds or 0) * 1e9))
    zero = min(starts, default=0)
    length = max(starts + ends, default=0) - zero
    page, prompts, rows = nested[first - 1 : first - 1 + _STEPS_A_PAGE], Prompts(trace), []
    asked = sum(bool(step.prompt) for step, _ in page)
    longest = max(_SHORTEST_PROMPT, characters // max(asked, 1))
    for number, (step, depth) in enumerate(page, first):
        start = share = 0.0
        if step.start_ns and length:
            start = (step.start_ns - zero) / length
            share = max(step.end_ns - step.start_ns, 1) / length
        prompt = prompts.messages(step.prompt, longest) if step.prompt else []
        rows.append(TimelineRow(number, step, min(depth, _DEEPEST), start, share, prompt))
    searches = sum(bool(row.step.documents) for row in rows)
    most_hits = min(_HITS_A_STEP, max(_FEWEST_HITS, _HITS_A_PAGE // max(searches, 1)))
    failed = (n for n, (step, _) in enumerate(nested, 1) if step.ending is Ending.ERROR)
    return Timeline(rows, length / 1e9, most_hits, next(failed, None))


def result_of(step: Step) -> str | None:
    """What a step returned, unless its hits, queries or sources say it better, or it is nothing."""
    if step.rewrites or step.chosen:
        return None
    if step.documents is None:
        return step.output
    is_listed = step.documents and step.kind is not StepKind.TOOL
    return None if is_listed or (step.output or "").strip() in _NOTHING else step.output


def _nested(steps: Sequence[Step]) -> Iterator[tuple[Step, int]]:
    """Each step once, with its depth, after its parent. Senders' ids may repeat or form a ring."""
    known = {step.span_id for step in steps if step.span_id}
    below: defaultdict[str | None, list[int]] = defaultdict(list)
    for index, step in enumerate(steps):
        below[step.parent_id if step.parent_id in known else None].append(index)
    seen = set()
    for root in [*below[None], *range(len(steps))]:
        stack = [(root, 0)]
        while stack:
            index, depth = stack.pop()
            if index not in seen:
                seen.add(index)
                yield steps[index], depth
                children = below.pop(steps[index].span_id, [])
                stack += [(child, depth + 1) for child in reversed(children)]
