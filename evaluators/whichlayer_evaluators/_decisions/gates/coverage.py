"""Whether a check scored enough of the trials that have its label to speak for them."""

from collections.abc import Sequence

from whichlayer_evaluators._model import Bucket, Status, counted, exceeds, names_a_label, shortened
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores

_OF_ANY_CASE = frozenset({"routing", "tools", "actions", "escalation"})
_OF_ANSWERABLE_CASES = frozenset(
    {"correctness", "recall", "precision", "mrr", "ndcg", "average_precision", "context"}
)
_OF_SOME_CASES = frozenset({"constraints", "reference_coverage"})
"""These also skip a case that they are not for, and then name nothing that they need."""
_OF_ANY_ANSWER = frozenset({"faithfulness", "citations"})
"""These have no label of their own, so that of the answer stands in."""


def too_unscored(check: str, trials: Sequence[TrialScores], most: float) -> str | None:
    """Errors are left out of the count, since they have an allowance of their own."""
    scored = sum(check in t.checks and t.checks[check].score is not None for t in trials)
    unscored = [trial for trial in trials if _is_unscored(check, trial)]
    labelled = scored + len(unscored)
    if not unscored or not exceeds(len(unscored) / labelled, most):
        return None
    first = unscored[0]
    needs = first.checks[check].needs
    example = f"it needs {needs}" if needs else shortened(first.reason, 160).rstrip(".")
    return (
        f"{check} scored {scored:,} of the {counted(labelled, 'trial')} that it is for, and"
        f" max_unscored lets it skip {most * 100:g}% (case {shortened(first.case, 60)}: {example})"
    )


def limits_unseen(scores: Scores, trials: Sequence[TrialScores], most: float) -> str | None:
    """Where calls are forbidden and no trial's calls were traced, no violation could show."""
    rules = scores.settings.get("constraints")
    limited = isinstance(rules, list) and any(
        isinstance(rule, dict) and (rule.get("never_call") or rule.get("at_most")) for rule in rules
    )
    if not limited or len(scores.values("constraints")):
        return None
    return too_unscored("constraints", trials, most)


def _is_unscored(check: str, trial: TrialScores) -> bool:
    """Whether it was skipped for what the agent did or what was recorded, and not for its case."""
    result = trial.checks.get(check)
    if result is None or result.status is not Status.SKIP or names_a_label(result.needs):
        return False
    kind = check.partition("@")[0]
    if kind in _OF_ANY_ANSWER:
        handed_off = _is_unscored("correctness", trial) and not trial.checks["correctness"].needs
        return handed_off or trial.bucket is Bucket.MISSED
    if kind in _OF_SOME_CASES:
        return result.needs is not None
    return kind in _OF_ANY_CASE or (kind in _OF_ANSWERABLE_CASES and not trial.should_escalate)
