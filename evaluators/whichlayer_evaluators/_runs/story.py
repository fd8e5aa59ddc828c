"""One trial with its case and trace, and where the needed evidence went."""

import difflib
from dataclasses import dataclass
from functools import cached_property

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Bucket, Case, InputError, Trial, is_conversation, listed
from whichlayer_evaluators._runs.run import Run, cases_of
from whichlayer_evaluators._runs.traces import stored_trace
from whichlayer_evaluators._scoring.checks import Need, needed_evidence
from whichlayer_evaluators._scoring.conversations import (
    labelled_turns,
    left_a_question,
    reached_max_turns,
)


@dataclass(frozen=True, kw_only=True)
class Story:
    case: Case
    trial: Trial
    others: tuple[Trial, ...]
    """The case's other trials."""
    trace: Trace | None
    needs: tuple[Need, ...]
    ending: str | None = None
    """Why a conversation ended, where neither its script nor a satisfied user ended it."""

    @cached_property
    def labelled_turns(self) -> dict[int, Case]:
        """By turn, the follow-ups that have labels of their own."""
        return labelled_turns(self.trace, self.case)[0] if self.trace else {}

    def is_needed(self, document: Document) -> bool:
        return any(need.met_by(document) for need in self.needs)

    @property
    def never_found(self) -> list[str]:
        """The needed evidence that nothing returned. Empty where the trace cannot tell."""
        trace = self.trace
        if trace is None or trace.gap or trace.content_hidden or not trace.lookups:
            return []
        if trace._refusal:
            return []
        found = (*trace.documents, *trace.context, *trace.given)
        return [need.label for need in self.needs if not any(map(need.met_by, found))]

    @property
    def cut(self) -> list[str]:
        """The needed evidence that came back, and did not go on to the model."""
        if self.trace is None:
            return []
        found, kept = self.trace.documents, (*self.trace.context, *self.trace.given)
        return [
            need.label
            for need in self.needs
            if any(map(need.met_by, found)) and not any(map(need.met_by, kept))
        ]


def story_of(run: Run, case_id: str, number: int | None = None) -> Story:
    """Trial `number` of a case; by default the first that failed, else one ungraded or lucky."""
    case = _find_case(run, case_id)
    trials = list(run.trials(case.id))
    if not trials:
        raise InputError(f"run '{run.name}' is unfinished, and has not reached case '{case.id}'.")
    if number is None:
        trial = min(trials, key=_interest)
    elif matching := [trial for trial in trials if trial.trial == number]:
        trial = matching[0]
    else:
        numbers = ", ".join(str(trial.trial) for trial in trials)
        raise InputError(f"case '{case.id}' has no trial {number}. It has {numbers}.")
    settings = run._details.settings
    trace = stored_trace(run._store, trial, case, settings.hints)
    was_run = not run._details.made_elsewhere
    return Story(
        case=case,
        trial=trial,
        others=tuple(other for other in trials if other is not trial),
        trace=trace,
        ending=_ending(trace, case, settings.limits.max_turns) if trace and was_run else None,
        needs=tuple(
            need
            for each in (case, *case.follow_ups)
            for need in needed_evidence(each, settings.id_key)
        ),
    )


def _ending(trace: Trace, case: Case, max_turns: int) -> str | None:
    return (
        (trace._refusal if is_conversation(case) else None)
        or reached_max_turns(trace, case, max_turns)
        or left_a_question(trace, case, max_turns)
    )


def _interest(trial: Trial) -> tuple[bool, bool]:
    return trial.passed is not False, trial.bucket not in (Bucket.UNGRADED, Bucket.LUCKY)


def _find_case(run: Run, case_id: str) -> Case:
    if (stored := run._store.runs.case(run.id, case_id)) is not None:
        return Case.model_validate(stored)
    ids = []
    for case in cases_of(run):
        if case.question == case_id:
            return case
        ids.append(case.id)
    close = difflib.get_close_matches(case_id, ids)
    remedy = f"The nearest ids are {listed(close)}." if close else f"It has {listed(ids)}."
    raise InputError(f"run '{run.name}' has no case '{case_id}'. {remedy}")
