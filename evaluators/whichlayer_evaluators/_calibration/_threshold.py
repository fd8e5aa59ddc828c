"""The offline verifier's threshold that best fits people's labels of faithfulness."""

from collections.abc import Sequence
from typing import NamedTuple

from whichlayer_evaluators._calibration._records import Threshold
from whichlayer_evaluators._calibration._statistics import kappa

FEWEST_OF_EACH = 5
_CANDIDATES = [round(0.1 * step, 1) for step in range(1, 61)]
_FOLDS = 5


class Example(NamedTuple):
    case: str
    novelty: float
    supported: int


def suggest_threshold(examples: Sequence[Example], current: float) -> Threshold | None:
    """None with too few labels. Another is suggested only if it wins on cases held out."""
    supported = sum(example.supported for example in examples)
    if min(supported, len(examples) - supported) < FEWEST_OF_EACH:
        return None
    cases = sorted({example.case for example in examples})
    fold_of = {case: place % _FOLDS for place, case in enumerate(cases)}
    held_out: list[tuple[int, int]] = []
    for fold in range(_FOLDS):
        fitted = _best([each for each in examples if fold_of[each.case] != fold], current)
        held_out += _pairs([each for each in examples if fold_of[each.case] == fold], fitted)
    now, then = kappa(_pairs(examples, current), 2) or 0.0, kappa(held_out, 2) or 0.0
    suggested = _best(examples, current) if then > now else current
    return Threshold(
        current=current,
        suggested=suggested,
        current_kappa=now,
        suggested_kappa=now if suggested == current else then,
        current_wrong_passes=_pairs(examples, current).count((1, 0)),
        suggested_wrong_passes=_pairs(examples, suggested).count((1, 0)),
    )


def _pairs(examples: Sequence[Example], threshold: float) -> list[tuple[int, int]]:
    return [(int(example.novelty <= threshold), example.supported) for example in examples]


def _best(examples: Sequence[Example], current: float) -> float:
    """Of equally good thresholds, the nearest to the current one."""
    return max(
        [current, *_CANDIDATES],
        key=lambda each: (kappa(_pairs(examples, each), 2) or 0, -abs(each - current)),
    )
