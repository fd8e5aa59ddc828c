"""Relevant ids that name no document anywhere, and so are likely mistakes in the golden set."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from whichlayer import Document
from whichlayer_evaluators._cases import read_corpus
from whichlayer_evaluators._model import Case, InputError, Status, Trial
from whichlayer_evaluators._runs import Run, all_runs, documents_of
from whichlayer_evaluators._runs.totals import UnknownId
from whichlayer_evaluators._scoring.checks import needed_evidence

_MOST_RUNS = 50
_MOST_KEPT = 100


class NeverFound:
    """By case, the labels of the evidence that none of its trials found."""

    def __init__(self) -> None:
        self.labels: dict[str, tuple[str, ...]] = {}

    def add(self, trial: Trial) -> None:
        recall = trial.checks["recall"]
        if recall.status is not Status.SKIP and recall.status is not Status.ERROR:
            before = self.labels.get(trial.case, recall.evidence)
            self.labels[trial.case] = tuple(set(before).intersection(recall.evidence))


def unknown_ids(run: Run, cases: Iterable[Case], never_found: NeverFound) -> tuple[UnknownId, ...]:
    """Without a corpus, an id that never came back may only be hard to find.

    It is then reported only if it is another spelling of one that did.
    """
    missed = never_found.labels
    if not any(missed.values()):
        return ()
    seen, corpus = set(_seen(run)), _corpus(run)
    by_spelling = {_spelling(name): name for name in sorted(seen)}
    id_key = run._details.settings.id_key
    found: dict[str, UnknownId] = {}
    for case in cases:
        for need in needed_evidence(case, id_key) if missed.get(case.id) else ():
            if not need.ids or need.label not in missed[case.id] or not seen.isdisjoint(need.ids):
                continue
            near = by_spelling.get(_spelling(need.label))
            if need.label not in found and (near if corpus is None else not need.among(corpus)):
                found[need.label] = UnknownId(id=need.label, case=case.id, near=near)
            if len(found) == _MOST_KEPT:
                return tuple(found.values())
    return tuple(found.values())


def _corpus(run: Run) -> Sequence[Document] | None:
    named = run._details.settings.corpus
    try:
        return read_corpus(run._details.settings_folder / named) if named else None
    except InputError as error:
        # The trials are made and saved, so this is no reason to leave the run unfinished.
        logging.getLogger("whichlayer").warning("warning: %s", error)
        return None


def _seen(run: Run) -> Iterator[str]:
    """The documents that this and other recent runs came upon, with and without their source."""
    for each in [run, *all_runs(run._store)[:_MOST_RUNS]]:
        for name in documents_of(each):
            yield from (name, name.partition(":")[2] or name)


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold().lstrip("0")
