"""The names that a rule may use."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from whichlayer_evaluators._model import InputError, Rule, listed, shortened
from whichlayer_evaluators._model.metrics import run_metrics


def check_names(
    rules: Iterable[Rule],
    checks: Collection[str],
    scenarios: Collection[str] | None = None,
    cases: Collection[str] | None = None,
) -> None:
    """Refuse a rule that names what is not there. What is None is not known yet."""
    metrics = run_metrics(checks)
    for rule in rules:
        _require(rule, "metric", rule.metric, metrics)
        if metrics[rule.metric].kind == "amount" and rule.is_percentage:
            raise InputError(
                f"cannot read the rule '{shortened(rule.text)}': {rule.metric} is not a share."
                " Leave out the %."
            )
        _require(rule, "scenario", rule.scenario, scenarios)
        _require(rule, "case", rule.case, cases)


def _require(rule: Rule, kind: str, name: str | None, known: Collection[str] | None) -> None:
    if name is None or known is None or name in known:
        return
    if kind == "metric" and "@" in name and name.rpartition("@")[2].isdecimal():
        remedy = "Check its spelling, and add its k to cutoffs in the settings."
    elif f"cause.{name}" in known:
        remedy = f"For the trials that this layer caused to fail, write 'cause.{name}'."
    elif near := get_close_matches(name.lower(), known, 1):
        remedy = f"Did you mean '{near[0]}'?"
    else:
        remedy = f"There are {listed(known, most=12)}." if known else "There are none."
    raise InputError(
        f"the rule '{shortened(rule.text)}' names no {kind}: '{shortened(name)}'. {remedy}"
    )
