"""The vertical axis that all charts share."""

import math
from collections.abc import Callable

_TOP, _BOTTOM = 20, 146
"""In pixels. Horizontal positions are in percent, so that a chart stretches but not its text."""


def rounded_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1
    return next(step * unit for step in (1, 2, 4, 6, 8, 10, 20) if step * unit >= value)


def height(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)


def ticks(top: float, written: Callable[[float], str]) -> list[tuple[float, str]]:
    return [(height(share), written(share * top)) for share in (0, 0.5, 1)]
