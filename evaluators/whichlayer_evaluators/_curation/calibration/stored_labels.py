"""People's labels of a run, from the store's labels table."""

from collections import defaultdict
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import Cell
from whichlayer_evaluators._cases.tables import CellError
from whichlayer_evaluators._curation.calibration.label_files import known_check
from whichlayer_evaluators._curation.calibration.records import Labels, PersonsLabel
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import Item, Run
from whichlayer_evaluators._scoring.grades import scale_of

if TYPE_CHECKING:
    from whichlayer_collector._store import Label


def blind_kind(check: str) -> str:
    """Holds a reviewer's first label, since one given after the verdicts flatters the agreement."""
    return f"{check} (blind)"


def labels_in_store(run: Run, check: str | None = None) -> Labels:
    """Those on its trials or traces, and on any run that it scored again. The newest counts."""
    by_trace: defaultdict[str | None, list[tuple[str, int]]] = defaultdict(list)
    for trial in run.trials():
        by_trace[trial.trace_id].append((trial.case, trial.trial))
    known = {key for keys in by_trace.values() for key in keys}
    lineage = lineage_of(run)
    checks = list(dict(run._details.layers))
    kinds = [known_check(check, checks)] if check else checks
    labels = [label for kind in kinds for label in run._store.labels.list(kind=kind)]
    marks: dict[tuple[str, Item, str], PersonsLabel] = {}
    faults = []
    first = {
        (kind, *_about(label)): label.value
        for kind in kinds
        for label in run._store.labels.list(kind=blind_kind(kind))
    }
    changed: dict[tuple[str, Item, str], bool] = {}
    for label in sorted(labels, key=lambda label: label.created_at):
        if label.run_id in lineage and label.case_id is not None:
            keys = list({(label.case_id, label.trial or 0)} & known)
        else:
            on_trace = by_trace.get(label.trace_id, []) if label.trace_id else []
            keys = [key for key in on_trace if label.case_id in (None, key[0])]
        if not keys:
            continue
        where = f"{shortened(label.reviewer)}'s {label.kind} of case {shortened(keys[0][0])}"
        of_result = label.kind == "relevance"
        if len(keys) > 1 or (of_result and label.document_id is None):
            faults.append(f"{where} does not say which {'trial' if keys[1:] else 'document'}.")
            continue
        item = Item(*keys[0], label.document_id if of_result else None)
        marks.pop((label.kind, item, label.reviewer), None)
        # To withdraw a label that disagreed raises the agreement, as changing it does.
        before = first.get((label.kind, *_about(label)), label.value)
        changed[label.kind, item, label.reviewer] = before != label.value
        if label.value is None:
            continue
        try:
            grade = scale_of(label.kind, run._details.settings).read(
                Cell(label.value, faults.append)
            )
        except CellError as error:
            faults.append(f"{where}: {error}")
            continue
        if grade is not None:
            mark = PersonsLabel(label.kind, item, label.reviewer, grade, label.note)
            marks[label.kind, item, label.reviewer] = mark
    warnings = [f"{counted(len(faults), 'stored label')} left out. {f}" for f in faults[:1]]
    if count := sum(changed.values()):
        warnings.append(
            f"{counted(count, 'label')} changed or withdrawn after the reviewer had seen the "
            "verdicts, which may flatter the agreement."
        )
    return Labels(tuple(marks.values()), tuple(warnings))


def _about(label: "Label") -> tuple[object, ...]:
    trial = label.run_id, label.case_id, label.trial
    return label.trace_id, *trial, label.document_id, label.reviewer


def lineage_of(run: Run) -> set[str]:
    """Scoring again changes no answer, so the labels still hold."""
    ids, earlier = {run.id}, run._details.scored_from
    while earlier is not None and earlier not in ids:
        ids.add(earlier)
        record = run._store.runs.find(earlier)
        earlier = None if record is None else Run(run._store, record)._details.scored_from
    return ids
