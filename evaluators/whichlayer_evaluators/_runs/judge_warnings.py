"""Reasons to doubt the judges of a run, or to want one."""

from whichlayer_evaluators._runs.run import Run
from whichlayer_evaluators._scoring.judges import own_model_warning


def judge_warnings(run: Run) -> list[str]:
    """Those of the results. A value given with --set declares the agent's model too."""
    found = [warning for check in run.summary.checks.values() for warning in check.warnings]
    given = own_model_warning(
        (judge.model for judge in run._details.settings.judges),
        (value for value in run._details.values.values() if isinstance(value, str)),
    )
    return list(dict.fromkeys(filter(None, [*found, given])))
