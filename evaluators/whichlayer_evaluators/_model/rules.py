"""The rule language. It knows nothing of runs, so it serves any numbers."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from whichlayer_evaluators._model.errors import InputError
from whichlayer_evaluators._model.metrics import OUTCOME_COST, is_amount, mean_of
from whichlayer_evaluators._model.wording import shortened

_LONGEST = 1000

_SIGNS = {"≥": ">=", "≤": "<=", "==": "="}
_NUMBER = r"(?P<dollar>\$)?(?P<number>[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+)\s*(?P<percent>%)?"
_COMPARISON = re.compile(
    rf"(?P<metric>[^<>=≥≤!]+)(?P<sign>>=|<=|==|[<>=≥≤])\s*{_NUMBER}(?:\s+(?P<scope>\S.*))?", re.S
)
_TRIALS = re.compile(
    r"(?P<need>[0-9]{1,6})\s+(?:trials?\s+)?of\s+(?P<of>[0-9]{1,6})(?:\s+trials?)?(?:\s+pass)?"
    r"(?:\s+(?P<scope>\S.*))?",
    re.I | re.S,
)
_SCOPE = re.compile(
    r"in\s+(?:every|each)\s+(?P<each>scenario|case)|in\s+case\s+(?P<case>\S.*)"
    r"|(?P<cases_of>in\s+(?:every|each)\s+case\s+)?(?:in|of)\s+scenario\s+(?P<scenario>\S.*)",
    re.I | re.S,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    text: str
    metric: str
    sign: str
    bound: float
    scenario: str | None = None
    case: str | None = None
    each: Literal["case", "scenario"] | None = None
    """Tested on each of these apart, and not on the mean of all."""
    trials: int = 1
    """The fewest trials of a case that can settle the rule."""
    is_percentage: bool = field(default=False, compare=False)

    def covers(self, scenario: str | None, case: str) -> bool:
        """Whether it is about a trial of this scenario and case."""
        return self.scenario in (None, scenario) and self.case in (None, case)

    def holds(self, value: float) -> bool:
        """A value that differs from the bound only by float rounding is equal to it."""
        if exceeds(value, self.bound):
            return ">" in self.sign
        if exceeds(self.bound, value):
            return "<" in self.sign
        return "=" in self.sign and not math.isnan(value)

    def holds_between(self, low: float, high: float) -> bool | None:
        """True if it holds of every value from low to high, False if of none, and else None."""
        if self.holds(low) and self.holds(high):
            return True
        return None if self.holds(low) or self.holds(high) or low < self.bound < high else False

    def test(self, values: Collection[float]) -> bool | None:
        """Whether it holds of the values' mean. None when there are none."""
        return self.holds(mean_of(values)) if values else None


def exceeds(value: float, bound: float) -> bool:
    """Whether it is greater by more than float rounding."""
    return value > bound and not math.isclose(value, bound, rel_tol=1e-12, abs_tol=1e-15)


def parse_rule(text: str) -> Rule:
    text = text.strip()
    if len(text) > _LONGEST:
        raise _refusal(text, f"it is over {_LONGEST:,} characters long")
    if found := _COMPARISON.fullmatch(text):
        metric = _unquoted(found["metric"])
        sign = _SIGNS.get(found["sign"], found["sign"])
        bound, trials = _number(found), 1
        if found["dollar"] and metric.rpartition(".")[2] != "cost":
            raise _refusal(text, "only a cost is in dollars. Leave out the $")
        if metric == OUTCOME_COST and found["percent"]:
            raise _refusal(text, f"{OUTCOME_COST} is not a share. Leave out the %")
        if metric != OUTCOME_COST and not is_amount(metric) and bound > 1:
            raise _refusal(
                text,
                "a share runs from 0 to 1. Write it as in 0.8 or 80%. Amounts are written as in"
                " 'cost <= 2', 'tokens <= 4000' and 'p95.seconds <= 10'",
            )
    elif found := _TRIALS.fullmatch(text):
        need, trials = int(found["need"]), int(found["of"])
        if not 1 <= need <= trials:
            raise _refusal(text, "the first number runs from 1 to the second")
        metric, sign, bound = "pass_rate", ">=", need / trials
    else:
        raise _refusal(
            text,
            "write it as in 'recall >= 0.8', 'guessed <= 2%' or '4 of 5 trials',"
            " and in a shell put it in quotes",
        )
    scope = _SCOPE.fullmatch(found["scope"]) if found["scope"] else None
    if found["scope"] and scope is None:
        raise _refusal(
            text,
            "a rule holds one comparison, and may end with 'in scenario NAME', 'in case ID',"
            " 'in every scenario' or 'in every case'",
        )
    parts = scope.groupdict() if scope else {}
    each = (parts.get("each") or "").lower()
    by_case = each == "case" or parts.get("case") or parts.get("cases_of") or found.re is _TRIALS
    return Rule(
        text=text,
        metric=metric,
        sign=sign,
        bound=bound,
        scenario=_unquoted(name) if (name := parts.get("scenario")) else None,
        case=_unquoted(name) if (name := parts.get("case")) else None,
        each="case" if by_case else "scenario" if each else None,
        trials=trials,
        is_percentage=bool(found.groupdict().get("percent")),
    )


def _number(found: re.Match[str]) -> float:
    return float(Decimal(found["number"]) / (100 if found["percent"] else 1))


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"" else name


def _refusal(text: str, why: str) -> InputError:
    return InputError(f"cannot read the rule '{shortened(text)}': {why}.")


def figure(rule: Rule, value: float) -> str:
    """The value, with enough digits to show which side of the bound it is on."""
    scale, unit = (100, "%") if rule.is_percentage else (1, "")
    for digits in range(1 if unit else 2, 14):
        text = f"{value * scale:.{digits}f}"
        if rule.holds(float(text) / scale) == rule.holds(value):
            break
    return text + unit
