"""Runs and trials a page at a time, and what a trial can be found by."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs.run import TRIAL, Run
from whichlayer_evaluators._runs.totals import patterns_of

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

FILTERS = ("outcome", "bucket", "cause", "scenario", "check", "pattern", "rate", "lacks", "text")
"""`check` is as in "recall:fail", `lacks` is "scenario" or "cause", and `text` holds words."""

_COLUMNS = ("bucket", "cause", "scenario")
_OUTCOMES = {True: "passed", False: "failed", None: "ungraded"}
_LONGEST_SEARCHED = 4000


def marks_of(trial: Trial) -> tuple[str, ...]:
    """Each filter that it matches, as `name=value`."""
    marks = [f"outcome={_OUTCOMES[trial.passed]}", f"bucket={trial.bucket}"]
    for name, value in ("cause", trial.cause), ("scenario", trial.scenario):
        marks.append(f"lacks={name}" if value is None else f"{name}={value}")
    if trial.cause is not None:
        marks += (f"pattern={pattern}" for pattern in patterns_of(trial))
    marks += (f"rate={name}" for name, passed in trial.rates().items() if passed is not None)
    marks += (f"check={name}:{result.status}" for name, result in trial.checks.items())
    return tuple(marks)


def text_of(trial: Trial) -> str:
    parts = trial.case, trial.question, trial.answer, trial.reason
    return " ".join(part[:_LONGEST_SEARCHED] for part in parts if part)


def find_trials(
    run: Run, filters: Mapping[str, str], skip: int, most: int
) -> tuple[int, list[Trial]]:
    """How many trials match all the filters, and a page of them in the golden set's order."""
    columns = {name: value for name, value in filters.items() if name in _COLUMNS}
    marks = [f"{name}={v}" for name, v in filters.items() if name not in (*_COLUMNS, "text")]
    words = filters.get("text", "").split()
    count, page = run._store.runs.search(run.id, marks, words, skip, most, **columns)
    return count, [TRIAL.validate_python(data) for data in page]


def newest_runs(store: "Store", skip: int, most: int) -> tuple[int, list[Run]]:
    """How many runs there are, and a page of them."""
    count, page = store.runs.newest(skip, most)
    return count, [Run(store, record) for record in page]
