"""The offline verifier's model, fitted again to people's labels of faithfulness."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from whichlayer_evaluators._curation.calibration.records import Refit
from whichlayer_evaluators._scoring.verifier import Labelled, Model, OfflineVerifier, fitted
from whichlayer_evaluators._statistics import kappa

FEWEST_OF_EACH = 5
_CUTOFFS = [round(0.02 * step, 2) for step in range(1, 50)]
_FOLDS = 5
_PULL = 2.0
"""Toward the weights in use, so that a few labels move them only a little."""
_LEAST_GAIN = 0.02


class RefitExample(NamedTuple):
    case: str
    answer: Labelled


def refit(examples: Sequence[RefitExample], verifier: OfflineVerifier) -> Refit | None:
    """None with too few labels. New weights are given only if they win on cases held out."""
    answers = [example.answer for example in examples]
    sound = sum(answer.sound for answer in answers)
    if min(sound, len(answers) - sound) < FEWEST_OF_EACH:
        return None
    in_use = replace(verifier.model, cutoff=verifier.cutoff)
    cases = sorted({example.case for example in examples})
    fold_of = {case: place % _FOLDS for place, case in enumerate(cases)}
    held_out: list[tuple[int, int]] = []
    for fold in range(_FOLDS):
        model = _best([e.answer for e in examples if fold_of[e.case] != fold], in_use)
        held_out += _pairs([e.answer for e in examples if fold_of[e.case] == fold], model)
    now = _pairs(answers, in_use)
    before, after = kappa(now, 2) or 0.0, kappa(held_out, 2) or 0.0
    return Refit(
        weights=_best(answers, in_use).named if after >= before + _LEAST_GAIN else None,
        current_kappa=before,
        refitted_kappa=after,
        current_wrong_passes=now.count((1, 0)),
        refitted_wrong_passes=held_out.count((1, 0)),
        current_false_alarms=now.count((0, 1)),
        refitted_false_alarms=held_out.count((0, 1)),
    )


def _pairs(answers: Sequence[Labelled], model: Model) -> list[tuple[int, int]]:
    return [(int(answer.risk(model) <= model.cutoff), int(answer.sound)) for answer in answers]


def _best(answers: Sequence[Labelled], start: Model) -> Model:
    """Of equally good cutoffs, the nearest to the one in use."""
    model = fitted(answers, start, _PULL)
    risks = [(answer.risk(model), int(answer.sound)) for answer in answers]

    def merit(cutoff: float) -> tuple[float, float]:
        agreement = kappa([(int(risk <= cutoff), sound) for risk, sound in risks], 2)
        return agreement or 0.0, -abs(cutoff - start.cutoff)

    return replace(model, cutoff=max(_CUTOFFS, key=merit))
