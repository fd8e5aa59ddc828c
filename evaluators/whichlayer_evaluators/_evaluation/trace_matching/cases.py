"""Which case a trace answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import orjson

from whichlayer_collector import Trace, Turn
from whichlayer_collector._span import Span
from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._model import Case

_CASE_KEYS = ("whichlayer.case", "case_id", "case.id", "caseId", "case")
# Libraries put a prefix of their own on the user's labels, or keep them in one JSON object.
_PREFIXES = (
    "",
    "traceloop.association.properties.",
    "langfuse.trace.metadata.",
    "langfuse.observation.metadata.",
    "ai.telemetry.metadata.",
    "ai.settings.context.",
    "mlflow.traceTag.",
)
_OBJECTS = ("metadata", "langfuse.trace.metadata", "langfuse.observation.metadata")


class Unmatched(StrEnum):
    """Each finishes the sentence "3 traces were left out: 2 ..."."""

    EMPTY = "with no question, answer or step"
    NO_QUESTION = "with no case id and no question"
    UNKNOWN = "with an id or question that no case has"
    AMBIGUOUS = "with a question that several cases ask"
    CONFLICT = "with the id of one case and the question of another"
    FROM_A_RUN = "made by `whichlayer run`"


class Matcher:
    def __init__(self, cases: Sequence[Case], case_key: str | None) -> None:
        self._keys = (case_key,) if case_key else _CASE_KEYS
        self._by_id = {case.id: case for case in cases}
        self._by_question: defaultdict[str, list[Case]] = defaultdict(list)
        for case in cases:
            self._by_question[question_key(case.question)].append(case)

    def ids_on(self, trace: Trace, spans: Sequence[Span]) -> list[str]:
        """What its spans give as a case id. `spans` are all those with the trace's id."""
        ids = [*self._ids_in(trace.tags)]
        for span in _nearest_first(trace, spans):
            ids += (*self._ids_in(span.attributes), *self._ids_in(span.resource))
        return sorted(ids, key=lambda id: id not in self._by_id)

    def match(self, trace: Trace, ids: Sequence[str]) -> Case | Unmatched:
        # A case id set for a whole process is also on the spans of its start-up.
        if not (trace.question or trace.answer or trace.steps or trace.error or trace.gap):
            return Unmatched.EMPTY
        asked = self._by_question.get(question_key(trace.question or ""), [])
        if named := next((self._by_id[id] for id in ids if id in self._by_id), None):
            return Unmatched.CONFLICT if asked and named not in asked else named
        if not ids and not trace.question:
            return Unmatched.NO_QUESTION
        said = _said(trace.history)
        same = [case for case in asked if _said(case.history) == said]
        # Many libraries record no history, and many agents keep one that the case does not.
        same = same or [case for case in asked if not (said and case.history)]
        if len(same) == 1:
            return same[0]
        return Unmatched.AMBIGUOUS if same else Unmatched.UNKNOWN

    def _ids_in(self, labels: Mapping[str, Any]) -> Iterator[str]:
        objects = [o for key in _OBJECTS if isinstance(o := _decoded(labels.get(key)), dict)]
        for key in self._keys:
            values = (*(labels.get(p + key) for p in _PREFIXES), *(o.get(key) for o in objects))
            for value in values:
                if type(value) in (str, int):
                    yield str(value)
                    # MLflow and Langfuse send a string as JSON, in quotes.
                    if isinstance(unquoted := _decoded(value), str):
                        yield unquoted


def _nearest_first(trace: Trace, spans: Sequence[Span]) -> Iterator[Span]:
    """The trace's top span, those above it, then its steps. Never those of another agent."""
    left = {span.span_id: span for span in spans}
    at = left.pop(trace.span_id, None)
    while at is not None:
        yield at
        at = left.pop(at.parent_id or "", None)
    yield from (left[step.span_id] for step in trace.steps if step.span_id in left)


def _said(history: Iterable[Turn]) -> list[str]:
    return [question_key(turn.content) for turn in history if turn.role == "user"]


def _decoded(value: object) -> object:
    try:
        return orjson.loads(value) if isinstance(value, str) else value
    except orjson.JSONDecodeError:
        return None
