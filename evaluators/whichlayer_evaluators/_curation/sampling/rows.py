"""Writing a sample as a golden set to review."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import default_id, write_cases
from whichlayer_evaluators._cases.tables import require_new_sheet
from whichlayer_evaluators._curation.sampling.drawing import DrawnQuestion, QuestionSample
from whichlayer_evaluators._curation.sampling.user_question import UserQuestion
from whichlayer_evaluators._curation.suggesting import (
    agents_in,
    case_of_conversation,
    doubts_about,
    filled,
    suggest,
    whole_conversation,
)
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


@dataclass(frozen=True, slots=True)
class SampledCase:
    case: Case
    from_the_agent: bool = False
    """Its labels are what the agent did."""
    doubts: tuple[str, ...] = ()
    """Why they are not."""
    undeclared_tools: tuple[str, ...] = ()


def case_of_question(asked: UserQuestion) -> SampledCase:
    case = Case(
        question=asked.question,
        history=asked.history,
        follow_ups=tuple(Case(question=text) for text in asked.follow_ups),
        expected_answer=(asked.accepted_answer,) if asked.accepted_answer else (),
    )
    return SampledCase(case)


def case_of_live(store: "Store", settings: Settings, asked: UserQuestion) -> SampledCase:
    calls = agents_in(store, asked.origin, settings.hints)
    if (turn := next((each for each in calls if each.span_id == asked.span_id), None)) is None:
        return case_of_question(asked)
    trace = whole_conversation(store, turn, settings.hints)
    case = case_of_conversation(trace)
    if doubts := doubts_about(store, trace):
        return SampledCase(case, doubts=tuple(doubts))
    suggestion = suggest(trace, case, settings)
    return SampledCase(filled(case, suggestion), True, (), suggestion.undeclared_tools)


def write_sample(
    sample: QuestionSample,
    path: Path,
    make: Callable[[UserQuestion], SampledCase] = case_of_question,
) -> list[SampledCase]:
    """A new file. A new topic is no scenario until somebody makes it one."""
    require_new_sheet(path)
    by_id: dict[str, tuple[SampledCase, DrawnQuestion]] = {}
    for drawn in sample.drawn:
        made = make(drawn.asked)
        by_id.setdefault(default_id(made.case), (made, drawn))
    cases, beside = [], []
    for id, (made, drawn) in by_id.items():
        named = {"id": id, "scenario": None if drawn.new else drawn.topic, "reviewed": False}
        cases.append(made.case.model_copy(update=named))
        cells: dict[str, object] = {"topic": drawn.topic, "times_asked": drawn.times}
        cells["origin"] = drawn.asked.origin
        if made.from_the_agent:
            cells["labels_from"] = "agent"
        else:
            # Left blank, it follows from the labels that a person writes.
            cells["should_escalate"] = None
        if made.doubts:
            cells["doubts"] = "\n".join(made.doubts)
        beside.append(cells)
    write_cases(cases, path, blank=("expected_answer", "must_include", "scenario"), beside=beside)
    return [made for made, _ in by_id.values()]
