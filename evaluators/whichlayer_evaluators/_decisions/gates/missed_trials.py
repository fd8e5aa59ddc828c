"""Which of a run's trials are behind a requirement that it missed."""

from whichlayer_evaluators._model import Bucket, InputError, Rule, parse_rule
from whichlayer_evaluators._model.metrics import FAILED, OUTCOME_COST
from whichlayer_evaluators._runs.totals import Summary

_REGRESSION = "no regression in "
_CASE_TEST = "case "
_BUCKETS = {
    "no violation": Bucket.VIOLATED,
    "no new violation": Bucket.VIOLATED,
    "crashes within the allowance": Bucket.CRASHED,
}


def trials_behind(requirement: str, summary: Summary) -> dict[str, str] | None:
    """Filters for `find_trials`, or one `case`. None where neither fits, as for a rule on cost."""
    if requirement.startswith(_CASE_TEST):
        return {"case": requirement.removeprefix(_CASE_TEST)}
    if bucket := _BUCKETS.get(requirement):
        return {"bucket": str(bucket)}
    if requirement.startswith(_REGRESSION):
        return _behind_a_regression(requirement.removeprefix(_REGRESSION), summary)
    try:
        rule = parse_rule(requirement)
    except InputError:
        return None
    if rule.case:
        return {"case": rule.case}
    filters = _behind_a_rule(rule, summary)
    return filters | {"scenario": rule.scenario} if filters and rule.scenario else filters


def _behind_a_regression(group: str, summary: Summary) -> dict[str, str] | None:
    if group == "pass_rate":
        return {"outcome": "failed"}
    checks = {name: check.failed for name, check in summary.checks.items() if check.layer == group}
    return _failures_of(max(checks, key=checks.__getitem__, default=""), summary)


def _behind_a_rule(rule: Rule, summary: Summary) -> dict[str, str] | None:
    metric, is_ceiling = rule.metric, ">" not in rule.sign
    for name in metric, metric.removeprefix(FAILED):
        if name in summary.checks:
            return _failures_of(name, summary)
    if metric.startswith("cause.") and is_ceiling:
        return {"cause": metric.removeprefix("cause.")}
    if metric in summary.buckets and is_ceiling:
        return {"bucket": metric}
    passes = summary.rates["pass_rate"]
    if passes.passed == passes.graded:
        only_luck = metric == "clean_rate" and Bucket.LUCKY in summary.buckets
        return {"bucket": str(Bucket.LUCKY)} if only_luck else None
    if metric in ("factuality", "uncertainty"):
        return {"outcome": "failed", "rate": metric}
    return {"outcome": "failed"} if metric in (*summary.rates, OUTCOME_COST, *Bucket) else None


def _failures_of(name: str, summary: Summary) -> dict[str, str] | None:
    """A ranking score can miss a rule with no trial failing it."""
    check = summary.checks.get(name)
    return {"check": f"{name}:fail"} if check and check.failed else None
