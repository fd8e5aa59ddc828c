"""What a run must meet to pass the gate."""

import math
from decimal import Decimal, InvalidOperation
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainValidator

from whichlayer_evaluators._settings.fields import SettingsSection


def _share(given: object) -> float:
    text = str(given).strip()
    try:
        share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except ArithmeticError:
        share = math.nan
    if not 0 <= share <= 1:
        raise ValueError(f'{given!r} is no share. Write it as in 0.05 or "5%"')
    return share


def _count_or_share(given: object) -> int | str:
    text = str(given).strip()
    if text.isdecimal():
        return int(text)
    try:
        if text.endswith("%") or Decimal(text) < 1:
            return f"{Decimal(str(_share(text))).scaleb(2):f}%"
    except (InvalidOperation, ValueError):
        pass
    raise ValueError(f'{given!r} is no number of trials or share. Write it as in 3 or "2%"')


_Share = Annotated[float, BeforeValidator(_share)]
_CountOrShare = Annotated[int | str, PlainValidator(_count_or_share)]


class GateSettings(SettingsSection):
    rules: tuple[str, ...] = ()
    baseline: str | None = Field(None, min_length=1)
    """A run, or the path of a JSON report."""
    margin: _Share | None = None
    """A significant drop no larger than this is let through."""
    max_drop: _Share | None = None
    """A larger drop fails, significant or not."""
    max_errors: _CountOrShare = 0
    """The trials in which a check may error: a number of them, or a share such as "2%"."""
    max_crashes: _CountOrShare = "3%"
    max_strays: int = Field(0, ge=0)
    """The steps that may run outside every trial."""
    max_unscored: _Share = 0.5
    """Of the trials that have a check's label, the share that a rule on it may leave out."""
    other_scenarios: tuple[str, ...] = ()
    """Those of other golden sets or of live traffic, which a constraint may be for."""
    max_missing: _Share = 0.1
    max_ungraded: _Share | None = None
    """If unset, a rule is decided by its range alone, and a baseline allows 5%."""
    min_kappa: float | None = Field(None, ge=0, le=1)

    def allowed_errors(self, trials: int) -> int:
        return _allowed(self.max_errors, trials)

    def allowed_crashes(self, trials: int) -> int:
        return _allowed(self.max_crashes, trials)


def _allowed(most: int | str, trials: int) -> int:
    return most if isinstance(most, int) else int(Decimal(most.removesuffix("%")) * trials / 100)
