"""Drawing live conversations into the store, as cases that wait for review."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import default_id, golden_set
from whichlayer_evaluators._curation.new_cases.drafts import CaseDraft, draft_of_trace
from whichlayer_evaluators._curation.new_cases.kept import (
    KIND,
    Versions,
    cases_in,
    fields_of,
    kept_cases,
    request_key,
)
from whichlayer_evaluators._curation.sampling import draw, live_questions
from whichlayer_evaluators._live.topics import Topics
from whichlayer_evaluators._model import Case, InputError
from whichlayer_evaluators._settings import Settings, golden_of

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store

MOST_DRAWN = 200
# A person waits for these to be read.
_MOST_QUESTIONS = 2_000
_MOST_TRACES = 20_000


def draw_unreviewed(store: "Store", settings: Settings, size: int, reviewer: str) -> int:
    """Up to half have a user's thumb down, and the rest are drawn as `cases sample` draws.

    None is in the golden set, or was drawn before. Their labels are suggested when each is
    opened, since a complaint may come later. Returns how many there are.
    """
    if not 1 <= size <= MOST_DRAWN:
        raise InputError(f"draw 1 to {MOST_DRAWN} conversations at a time.")
    golden, kept = golden_of(settings), kept_cases(store)
    known = [*(golden.cases if golden else ()), *(each.case for each in kept)]
    used = {each.target for each in kept}
    requests = {request_key(fields_of(case)) for case in known}
    topics = Topics.of(settings, golden)
    drafts: list[CaseDraft] = []

    def add(trace_id: str, span_id: str | None = None) -> None:
        # A user's thumb may arrive before its trace.
        with suppress(InputError):
            draft = draft_of_trace(store, settings, trace_id, span_id)
            request = request_key(fields_of(draft.case))
            if draft.case.question and draft.target not in used and request not in requests:
                requests.add(request)
                drafts.append(draft)

    for queued in store.queue.newest("thumbs_down", MOST_DRAWN):
        if len(drafts) < (size + 1) // 2:
            add(queued.trace_id)
    taken = {each.trace_id for each in used if not each.trial}
    recent = live_questions(store, settings, None, most=_MOST_QUESTIONS, most_traces=_MOST_TRACES)
    if (questions := [each for each in recent if each.origin not in taken]) and len(drafts) < size:
        others = golden_set([*known, *(draft.case for draft in drafts)])
        # It is raised when every question has a case.
        with suppress(InputError):
            for drawn in draw(questions, topics, others, size=size - len(drafts)).drawn:
                add(drawn.asked.origin, drawn.asked.span_id)
    if not drafts:
        raise InputError(
            "every recent live conversation has a case already."
            if recent
            else "the store has no recent live conversation. Call wl.init() in your agent."
        )

    def decide(labels: Sequence["Label"]) -> Iterator["Label"]:
        versions, meanwhile = Versions(labels, reviewer), {each.target for each in cases_in(labels)}
        for draft in drafts:
            if draft.target not in meanwhile:
                yield versions.first(draft.target, _unreviewed(draft.case, topics))

    store.labels.update(KIND, decide)
    return len(drafts)


def _unreviewed(case: Case, topics: Topics) -> Case:
    named = {"id": default_id(case), "scenario": topics.of_case(case), "reviewed": False}
    return case.model_copy(update=named)
