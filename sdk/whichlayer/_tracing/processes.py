"""The rules that an evaluation leaves for its child processes, and what they report back.

Both are files in a private folder, so that a pool's worker follows each run that it serves.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

import orjson

from whichlayer._tracing.origin import ORIGIN
from whichlayer._tracing.process_state import GUARDED_VARIABLE, ActiveRun, state
from whichlayer._tracing.rules import ToolRules
from whichlayer._tracing.trial import open_trials

Outcome = Literal["called", "blocked", "undeclared", "refused"]

_RULES = "rules.json"
_REPORTS = "reports.jsonl"


def run_as_row(run: ActiveRun) -> dict[str, Any]:
    return {
        "allow_writes": run.allow_writes,
        "replays": run.replays,
        "strict": run.strict,
        "declared": {each.name: getattr(run.declared, each.name) for each in fields(ToolRules)},
        "folder": run.folder,
    }


def run_from_row(row: dict[str, Any]) -> ActiveRun:
    declared = ToolRules(**row["declared"])
    return ActiveRun(row["allow_writes"], row["replays"], row["strict"], declared, row["folder"])


def publish(folder: Path, runs: Iterable[ActiveRun]) -> None:
    rows = list(map(run_as_row, runs))
    draft = folder / f"{_RULES}.new"
    draft.write_bytes(orjson.dumps(rows, default=list))
    draft.replace(folder / _RULES)


def inherited_runs() -> tuple[ActiveRun, ...]:
    """The runs in progress in the process that started this one."""
    if state.parent_folder is None:
        return ()
    try:
        rows = orjson.loads(Path(state.parent_folder, _RULES).read_bytes())
    except (OSError, ValueError):
        rows = []
    # Work that a trial started may outlive the run, and must not then be free to write.
    if not rows and state.born_guarded and ORIGIN.get() is None:
        return (ActiveRun(allow_writes=False),)
    return tuple(map(run_from_row, rows))


def report(outcome: Outcome, text: str) -> None:
    """Tell the evaluation. One short write in append mode is never mixed with another's."""
    if state.parent_folder is not None:
        with suppress(OSError), Path(state.parent_folder, _REPORTS).open("ab", 0) as file:
            file.write(orjson.dumps([outcome, text]) + b"\n")


def reports(folder: Path, offset: int) -> tuple[list[tuple[Outcome, str]], int]:
    """The whole lines from `offset` on, and the offset after them."""
    try:
        with (folder / _REPORTS).open("rb") as file:
            file.seek(offset)
            new = file.read()
    except FileNotFoundError:
        return [], offset
    whole = new[: new.rfind(b"\n") + 1]
    return [tuple(orjson.loads(line)) for line in whole.splitlines()], offset + len(whole)


def become_child(folder: Path) -> None:
    """After a fork. The copies of the parent's runs and trials would never change again."""
    state.parent_folder, state.born_guarded = str(folder), GUARDED_VARIABLE in os.environ
    state.runs, state.evaluating = (), True
    open_trials.clear()
