"""The report for spreadsheets: one row a trial."""

import csv
import io
from collections.abc import Iterable, Iterator

from whichlayer_app._reports.formats.terminal import harmless
from whichlayer_evaluators._runs import Cell, Run, columns, row

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_report(run: Run) -> Iterator[str]:
    checks = list(run.summary.checks)
    yield _line([*columns(checks), "run_finished"])
    for trial in run.trials():
        yield _line([*row(trial, checks), run.finished])


def _line(cells: Iterable[Cell]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    cell = harmless(cell)
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
