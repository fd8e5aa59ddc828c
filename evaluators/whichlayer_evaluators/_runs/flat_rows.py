"""A trial as one flat row, for data frames and spreadsheets."""

from collections.abc import Iterable

from whichlayer_evaluators._model import Trial

_AGENT_COLUMNS = ("outcome_cost", "seconds", "input_tokens", "output_tokens", "cost")
_JUDGE_COLUMNS = ("judge_input_tokens", "judge_output_tokens", "judge_cost")
NUMBER_COLUMNS = (*_AGENT_COLUMNS, *_JUDGE_COLUMNS)
_OWN = (
    *("case", "trial", "scenario", "question", "answer"),
    *("bucket", "passed", "cause", "also", "reason"),
    *NUMBER_COLUMNS,
    "trace_id",
)

Cell = str | float | bool | None


def score_column(check: str) -> str:
    return f"{check}_score" if check in _OWN else check


def columns(checks: Iterable[str]) -> list[str]:
    """Each check has three columns: its score, its status and its reason."""
    names = list(_OWN)
    for check in checks:
        names += score_column(check), f"{check}_status", f"{check}_reason"
    return names


def row(trial: Trial, checks: Iterable[str]) -> list[Cell]:
    used = trial.judge_usage
    words: dict[str, Cell] = {
        "bucket": str(trial.bucket),
        "cause": trial.cause and str(trial.cause),
        "also": "; ".join(trial.also),
        **{name: getattr(used, name.removeprefix("judge_")) for name in _JUDGE_COLUMNS},
    }
    cells: list[Cell] = [words[name] if name in words else getattr(trial, name) for name in _OWN]
    for check in checks:
        result = trial.checks[check]
        cells += result.score, str(result.status), result.reason
    return cells
