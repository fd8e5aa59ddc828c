"""The labelled claims that the offline verifier's model is fitted on, and the fit."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from labelled.rows import Row, documents_of, group_of, read_rows
from labelled.support import always, checked
from labelled.talks import TALK_SETTINGS, successful
from whichlayer_evaluators._model.result import Verdict
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._scoring.verifier import (
    Labelled,
    Model,
    OfflineVerifier,
    fitted,
    to_be_checked,
)
from whichlayer_evaluators._scoring.verifier.model import shipped_model

FOLDS = 5
_WEIGHTS = {"ragtruth_qa": 1.0, "wice": 0.5, "ragtruth_data2txt": 0.3, "ragtruth_summary": 0.2}
"""Answers to questions are what agents write most."""
_TALK_WEIGHT = 0.2
"""Nobody labelled these claims. They are taken to be sound because their conversation succeeded."""
_FLAGGED = 0.085
"""The cutoff flags this share of RAGTruth QA's sound answers."""
_PULL = 1.0


@dataclass(frozen=True)
class Answer:
    set: str
    group: str
    sound: bool
    claims: list[Labelled]


def fold_of(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def labelled_answers(data: Path, every: int = 1) -> list[Answer]:
    verifier, found = OfflineVerifier(), []
    for name, weight in _WEIGHTS.items():
        rows = read_rows(data / "support" / f"{name}.jsonl.gz", every)
        done = checked(rows, always(verifier), cited=False)
        found += [
            Answer(name, group_of(row), row["supported"], list(_claims(row, r.verdicts, weight)))
            for row, r in zip(done.rows, done.results, strict=True)
        ]
    scorer = Scorer(TALK_SETTINGS)
    for group, trace, case in successful(data, every):
        verdicts = scorer.results(["faithfulness"], trace, case)["faithfulness"].verdicts
        claims = [Labelled.of([verdict], sound=True, weight=_TALK_WEIGHT) for verdict in verdicts]
        found.append(Answer("conversations", group, True, claims))
    return found


def fit(answers: Sequence[Answer]) -> Model:
    zero = Model((0.0,) * len(shipped_model().weights), 0.0, 0.5)
    model = fitted([claim for answer in answers for claim in answer.claims], zero, _PULL)
    risks = [
        max((claim.risk(model) for claim in answer.claims), default=0)
        for answer in answers
        if answer.set == "ragtruth_qa" and answer.sound
    ]
    return replace(model, cutoff=round(float(np.quantile(risks, 1 - _FLAGGED)), 3))


def held_out(answers: Sequence[Answer]) -> Callable[[str], Model]:
    """For any group, of any set, a model that was fitted without it."""
    models = [fit([a for a in answers if fold_of(a.group) != fold]) for fold in range(FOLDS)]
    return lambda group: models[fold_of(group)]


def _claims(row: Row, verdicts: Sequence[Verdict], weight: float) -> Iterator[Labelled]:
    """A claim is unsound if people marked some of it."""
    places = {claim.text: claim for claim in to_be_checked(row["answer"], documents_of(row))}
    for verdict in verdicts:
        at = places[verdict.claim]
        marked = (s["start"] < at.end and s["end"] > at.start for s in row.get("spans", ()))
        sound = not any(marked) if "spans" in row else row["supported"]
        yield Labelled.of([verdict], sound=sound, weight=weight)
