"""What a stored run has to give a replay."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from whichlayer import Document
from whichlayer._content import has_mark
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_collector._dialects import assemble, conversation_of
from whichlayer_evaluators._agents.recordings import RecordedCall, read_recording
from whichlayer_evaluators._agents.runner import (
    about_unsafe,
    ancestors,
    unintercepted,
    unsafe_tools,
)
from whichlayer_evaluators._agents.users import Said
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_evaluators._model import Trial
    from whichlayer_evaluators._runs import Run

Recordings = Mapping[str, Sequence[RecordedCall]]
"""By key, in the order of the calls."""


@dataclass(frozen=True, slots=True)
class Original:
    """A stored trial."""

    trace: Trace = field(default_factory=Trace)
    by_key: Recordings = field(default_factory=dict)
    trial: int = 0
    said: Sequence[Said] = ()


class Archive:
    """It reads every trial once: a tool that one case called, a replay of another may call."""

    def __init__(self, run: "Run", settings: Settings) -> None:
        self._run = run
        self.hints = settings.hints
        self.sources: set[str] = set()
        """All that the run consulted, in lower case."""
        self._samples: dict[tuple[str, str | None], RecordedCall] = {}
        self._holding: dict[tuple[str, str | None], dict[tuple[str, int], RecordedCall]] = {}
        self.finders: set[str] = set()
        """The steps that returned a document at least once."""
        self.refusal = self._survey()
        """Why none of its trials may be replayed."""

    def original(self, trial: "Trial") -> Original | str:
        """The trial, or why it cannot be replayed."""
        if self.refusal is not None:
            return self.refusal
        if (read := self._read(trial)) is None:
            return "its spans are not in the store"
        turns, recordings = read
        by_key = defaultdict(list)
        for _, recorded in recordings:
            if recorded.key is not None:
                by_key[recorded.key].append(recorded)
        questions = [trial.question, *(turn.question or "" for turn in trial.later_turns)]
        said = [Said(question, t.answer) for question, t in zip(questions, turns, strict=True)]
        exact = {key: _unambiguous(each) for key, each in by_key.items()}
        # A conversation that was cut short has no recorded end to serve, nor has a masked one.
        said = [] if has_mark(questions[1:]) else said
        return Original(conversation_of(turns), exact, trial.trial, () if trial.cut_short else said)

    def of_case(self, case: str, number: int) -> Iterator[Original]:
        """The case's trials, from the one that trial `number` of a replay stands for."""
        trials = list(self._run.trials(case))
        first = number % len(trials) if trials else 0
        for trial in trials[first:] + trials[:first]:
            if isinstance(original := self.original(trial), Original):
                yield original

    def sample(self, name: str, source: str) -> RecordedCall | None:
        """A result of this step with documents in it, which shows the types that it gives."""
        return self._samples.get((name, source)) or self._samples.get((name, None))

    def holding(self, name: str, source: str, document: Document) -> list[RecordedCall]:
        """Results of this step with a hit of that id, or with none, of that text."""
        found = self._holding.get((name, document.id or document.text), {})
        return [found[key] for key in sorted(found, key=lambda key: key[0] != source)]

    def _survey(self) -> str | None:
        run, details = self._run, self._run._details
        if details.made_elsewhere or details.settings.endpoint(details.target):
            return f"the agent of '{run.name}' ran elsewhere, so its calls were not recorded."
        unsafe: set[str] = set()
        traced = False
        for turns, recordings in filter(None, map(self._read, run.trials())):
            traced, trace = True, conversation_of(turns)
            unsafe |= unsafe_tools(trace, self.hints)
            self.sources.update(source.casefold() for source in trace.sources)
            self.finders.update(step.name for step in trace.lookups if step.documents)
            for step, recorded in recordings:
                if step.documents and not recorded.why and recorded.error is None:
                    self._samples.setdefault((step.name, step.source), recorded)
                    self._samples.setdefault((step.name, None), recorded)
                    for hit in step.documents:
                        chunks = self._holding.setdefault((step.name, hit.id or hit.text), {})
                        chunks.setdefault((step.source or "", hash(hit.text)), recorded)
        if not traced:
            return f"the store has no spans of '{run.name}'. Make the run again."
        if not unsafe:
            return None
        return f"the traces of '{run.name}' show {about_unsafe(unsafe)} Then make the run again."

    def _read(self, trial: "Trial") -> tuple[list[Trace], list[tuple[Step, RecordedCall]]] | None:
        spans = self._run._store.spans(trial.trace_id or "")
        traces = assemble(spans, self.hints, priced=False) if spans else []
        agents = {trace.span_id: trace for trace in traces}
        wanted = [trial.span_id, *(turn.span_id for turn in trial.later_turns)]
        if not agents.keys() >= set(wanted):
            return None
        turns = [agents[span_id or ""] for span_id in wanted]
        trace = conversation_of(turns)
        attributes = {span.span_id: span.attributes for span in spans}
        holding = {
            above.span_id: step.name
            for step in unintercepted(trace)
            for above in ancestors(trace, step)
            if above.kind is StepKind.TOOL
        }
        recordings = []
        for step in trace.lookups:
            if (recorded := read_recording(attributes.get(step.span_id, {}))) is None:
                continue
            if inner := holding.get(step.span_id):
                why = f"it calls {inner}, which the checks must see"
                recorded = RecordedCall(key=recorded.key, why=why)
            recordings.append((step, recorded))
        return turns, recordings


def _unambiguous(calls: list[RecordedCall]) -> list[RecordedCall]:
    exact = [call for call in calls if call.why is None]
    if len({call.holders for call in exact}) > 1 and len({call.outcome for call in exact}) > 1:
        why = "objects that look alike gave different results for these arguments"
        return [RecordedCall(key=calls[0].key, why=why)]
    return calls
