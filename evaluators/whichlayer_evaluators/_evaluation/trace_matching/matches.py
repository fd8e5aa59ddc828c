"""Reading each trace once, to learn its case and its conversation."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from whichlayer._attributes import TAGS
from whichlayer_collector._dialects import assemble
from whichlayer_collector._span import Span
from whichlayer_evaluators._evaluation.trace_matching.cases import Matcher, Unmatched
from whichlayer_evaluators._evaluation.trace_matching.conversations import (
    Place,
    Sighting,
    conversations,
)
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import Case, counted, shortened
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MATCHED_AT_ONCE = 400


@dataclass
class Matches:
    by_case: defaultdict[str, list[tuple[Place, ...]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """Each case's conversations, as the places of their turns."""
    unmatched: Counter[str] = field(default_factory=Counter)
    """By the reason, how many traces match no case."""
    unmatched_question: str | None = None
    content_switch: str | None = None
    """What would have recorded the question of a trace that matches no case."""
    searching_agents: set[str] = field(default_factory=set)

    def why_none(self) -> str:
        if not (unmatched := self.unmatched):
            return "there are no traces to score, or none that the filters let through."
        reasons = ", ".join(f"{count:,} {why}" for why, count in unmatched.most_common())
        question = self.unmatched_question
        example = f" One asks '{shortened(question, 80)}'." if question else ""
        remedy = (
            "Give each trace a case_id attribute, or ask the questions as the golden set words them"
        )
        if self.content_switch and not question:
            remedy = f"To record text, {self.content_switch}"
        total = counted(unmatched.total(), "trace")
        return f"of {total}, none matches a case: {reasons}.{example} {remedy}."


def match_traces(
    trace_ids: Sequence[str],
    cases: Sequence[Case],
    settings: Settings,
    workers: Workers,
    *,
    leave_out_runs: bool,
) -> Matches:
    job = partial(_matching, cases, settings, leave_out_runs)
    shares = workers.spread(job, trace_ids, count=len(trace_ids), largest_share=_MATCHED_AT_ONCE)
    found = Matches()
    for each in conversations(chain.from_iterable(shares), {case.id: case for case in cases}):
        if isinstance(each.match, Unmatched):
            found.unmatched[each.match.value] += len(each.turns)
            found.unmatched_question = found.unmatched_question or each.turns[0].question
            found.content_switch = found.content_switch or each.turns[0].content_switch
        else:
            found.searching_agents.update(
                t.searching for t in each.turns if t.searching is not None
            )
            found.by_case[each.match].append(tuple(turn.place for turn in each.turns))
    return found


def _matching(
    cases: Sequence[Case], settings: Settings, leave_out_runs: bool, store: "Store"
) -> Callable[[Sequence[str]], list[Sighting]]:
    hints = settings.hints
    matcher = Matcher(cases, settings.traces.case_key)

    def sightings(spans: Sequence[Span]) -> Iterator[Sighting]:
        is_ours = any(TAGS in span.attributes for span in spans)
        for trace in assemble(spans, hints):
            from_a_run = leave_out_runs and is_ours and {"case", "trial"} <= trace.tags.keys()
            ids = matcher.ids_on(trace, spans)
            match = Unmatched.FROM_A_RUN if from_a_run else matcher.match(trace, ids)
            yield Sighting.of(trace, next(iter(ids), None), match)

    def match_share(trace_ids: Sequence[str]) -> list[Sighting]:
        spans = store.spans_of(trace_ids)
        return [each for id in trace_ids for each in sightings(spans.get(id, []))]

    return match_share
