"""Finding the text of the documents that a case needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from whichlayer import Document
from whichlayer._content import has_mark
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._runs import Run, all_runs, cases_of, stored_trace
from whichlayer_evaluators._scoring.checks import Need, document_names, dropped, needed_evidence

_MOST_TRACES = 5000
_MOST_CHUNKS = 3


class Texts:
    """The corpus is asked first, then the traces of this run and of the others, newest first."""

    def __init__(self, run: Run, corpus: Sequence[Document]) -> None:
        self._run, self._corpus = run, corpus
        self._id_key = run._details.settings.id_key
        self._unread = islice(self._traces(), _MOST_TRACES)
        self._seen: dict[str, dict[str | None, Document]] = {}

    def needed(self, case: Case) -> tuple[list[Document], list[str]]:
        """The documents, and the labels of those whose text is nowhere."""
        documents: list[Document] = []
        unknown = []
        for need in needed_evidence(case, self._id_key):
            if need.among(documents):
                continue
            chunks = self._in_corpus(need) or self._in_traces(need)
            chunks.sort(key=lambda chunk: len(dropped(case.must_include, [chunk.text or ""])))
            documents += [_placed(chunk, need, case) for chunk in chunks[:_MOST_CHUNKS]]
            if not chunks:
                unknown.append(need.label)
        return documents, unknown

    @cached_property
    def _by_name(self) -> dict[str, list[Document]]:
        index: dict[str, list[Document]] = {}
        for document in self._corpus:
            for name in document_names(document, self._id_key) if document.text else ():
                index.setdefault(name, []).append(document)
        return index

    def _in_corpus(self, need: Need) -> list[Document]:
        if need.passage is not None:
            return [Document(None, need.passage)]
        # A corpus need not say which source holds a document that is labelled `source:id`.
        names = [*sorted(need.ids), *(name.partition(":")[2] for name in sorted(need.ids))]
        return next((list(self._by_name[name]) for name in names if name in self._by_name), [])

    def _in_traces(self, need: Need) -> list[Document]:
        while need.ids.isdisjoint(self._seen) and (trace := next(self._unread, None)):
            whole = (step for step in trace.lookups if not step.truncated)
            for document in (document for step in whole for document in step.documents or ()):
                if document.text and not has_mark(document.text):
                    for name in document_names(document, self._id_key):
                        self._seen.setdefault(name, {}).setdefault(document.id, document)
        return next((list(self._seen[n].values()) for n in sorted(need.ids) if n in self._seen), [])

    def _traces(self) -> Iterator[Trace]:
        store = self._run._store
        for run in [self._run, *(run for run in all_runs(store) if run.id != self._run.id)]:
            for case in cases_of(run):
                for trial in list(run.trials(case.id)):
                    if trace := stored_trace(store, trial, case, run._details.settings.hints):
                        yield trace


def _placed(document: Document, need: Need, case: Case) -> Document:
    """With its source, where only the labels tell it."""
    if document.source is not None:
        return document
    if not need.met_by(document):
        return replace(document, source=min(need.ids).partition(":")[0])
    sole = case.expected_sources[0] if len(case.expected_sources) == 1 else None
    return replace(document, source=sole)
