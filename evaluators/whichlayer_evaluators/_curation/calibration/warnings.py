"""When the figures are too low, or too thin, to trust."""

from collections.abc import Iterator, Sequence

from whichlayer_evaluators._curation.calibration.records import JudgeAgreement
from whichlayer_evaluators._model import counted
from whichlayer_evaluators._statistics import Agreement

LEAST_KAPPA = 0.7
LEAST_R = 0.8
_FEW = 30


def warnings_for(judges: Sequence[JudgeAgreement], people: Sequence[Agreement]) -> Iterator[str]:
    for judge in judges:
        if faults := _faults(judge.agreement):
            yield f"{judge.judge}: {faults}. Do not rely on its verdicts yet."
        elif judge.agreement.items < _FEW:
            count = counted(judge.agreement.items, "label")
            yield f"{judge.judge}: measured on only {count}. Label {_FEW} or more."
    for pair in people:
        if faults := _faults(pair):
            yield f"{pair.first} and {pair.second}: {faults}. Agree on what each grade means."


def _faults(found: Agreement) -> str:
    if found.kappa is None:
        return "kappa is undefined, since both gave one grade throughout; label good and bad items"
    faults = []
    if found.kappa < LEAST_KAPPA:
        faults.append(f"kappa is {_under(found.kappa, LEAST_KAPPA)}")
    if found.pearson_r is not None and found.pearson_r < LEAST_R:
        faults.append(f"r is {_under(found.pearson_r, LEAST_R)}")
    elif found.pearson_r is None and found.linear_kappa is not None:
        faults.append("r is undefined, since one of the two gave one grade throughout")
    return "; ".join(faults)


def _under(figure: float, least: float) -> str:
    shown = f"{figure:.2f}" if round(figure, 2) < least else f"{figure:.4f}"
    return f"{shown}, under {least}"
