"""The case that a person starts from, with the conversation that it is made of."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from whichlayer_collector import Trace
from whichlayer_evaluators._curation.labelling import LabelTarget, find_agent
from whichlayer_evaluators._curation.new_cases.kept import KeptCase
from whichlayer_evaluators._curation.suggesting import (
    Suggestion,
    agents_in,
    case_of_conversation,
    doubts_about,
    filled,
    suggest,
    whole_conversation,
    with_later_turns,
)
from whichlayer_evaluators._model import Case, InputError, Trial
from whichlayer_evaluators._runs import Run, find_run, story_of
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


@dataclass(frozen=True, kw_only=True)
class CaseDraft:
    store: "Store"
    settings: Settings
    target: LabelTarget
    """A live conversation goes by its first turn."""
    case: Case
    """With no suggested label."""
    trace: Trace | None
    trial: Trial | None = None
    kept: KeptCase | None = None

    @property
    def is_reviewed(self) -> bool:
        return self.kept is not None and self.kept.reviewed

    @cached_property
    def doubts(self) -> list[str]:
        return doubts_about(self.store, self.trace, self.trial) if self.trace else []

    @cached_property
    def suggestion(self) -> Suggestion:
        if self.trace is None:
            return Suggestion()
        scored = self.trial.checks.get("faithfulness") if self.trial else None
        return suggest(self.trace, self.case, self.settings, scored.verdicts if scored else None)

    @cached_property
    def prefilled(self) -> Case:
        """What the agent did is filled in only where nothing says that it was wrong."""
        if self.is_reviewed or self.doubts or self.trace is None:
            return self.case
        return filled(self.case, self.suggestion)

    def continuing(self, kept: KeptCase | None) -> "CaseDraft":
        """An unreviewed case takes its turns afresh, unless some have been pruned since."""
        if kept is None:
            return self
        if kept.reviewed:
            return replace(self, kept=kept, case=kept.case)
        if len(self.case.follow_ups) < len(kept.case.follow_ups):
            return replace(self, kept=kept, case=kept.case, trace=None)
        case = kept.case.model_copy(update={"follow_ups": self.case.follow_ups})
        return replace(self, kept=kept, case=case)


def draft_of_trace(
    store: "Store", settings: Settings, trace_id: str, span_id: str | None = None
) -> CaseDraft:
    """Of the whole conversation that this agent call is a turn of."""
    _, turn = find_agent(store, trace_id, span_id, settings)
    trace = whole_conversation(store, turn, settings.hints)
    place, _ = find_agent(store, trace.id, trace.span_id, settings)
    return CaseDraft(
        store=store,
        settings=settings,
        target=LabelTarget(trace.id, trial=place or None),
        case=case_of_conversation(trace).model_copy(update={"metadata": {"origin": trace.id}}),
        trace=trace,
    )


def draft_of_trial(run: Run, case_id: str, number: int | None) -> CaseDraft:
    """It keeps the id and the labels of the trial's case."""
    story = story_of(run, case_id, number)
    return CaseDraft(
        store=run._store,
        settings=run._details.settings,
        target=LabelTarget(story.trial.trace_id, run.id, story.case.id, story.trial.trial),
        case=with_later_turns(story.case, story.trace) if story.trace else story.case,
        trace=story.trace,
        trial=story.trial,
    )


def draft_of_kept(store: "Store", settings: Settings, kept: KeptCase) -> CaseDraft:
    """A case can be edited when its conversation is gone, too."""
    target = kept.target
    draft = CaseDraft(store=store, settings=settings, target=target, case=kept.case, trace=None)
    with suppress(InputError):
        if target.run_id is not None:
            run = find_run(store, target.run_id)
            draft = draft_of_trial(run, target.case_id or "", target.trial)
        elif calls := agents_in(store, target.trace_id or "", settings.hints)[target.trial or 0 :]:
            draft = draft_of_trace(store, settings, calls[0].id, calls[0].span_id)
    return draft.continuing(kept)
