"""Reading a golden set from Python."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whichlayer_evaluators._cases.golden import read_cases
from whichlayer_evaluators._model import Case

if TYPE_CHECKING:
    import pandas


def load_cases(
    source: "str | PathLike[str] | Iterable[Case | Mapping[str, Any]] | pandas.DataFrame",
) -> list[Case]:
    """Read a golden set, as `--cases` does.

    Args:
        source: The path or URL of a CSV, Excel, JSON, JSON Lines or YAML file, a data frame, or
            `Case` objects or dicts.

    Returns:
        Its cases in order, each with an id. A doubt about the file, such as a misspelt column,
        is a Python warning.

    Raises:
        InputError: It cannot be read. The message names the row and the remedy.

    Example:
        >>> cases = load_cases("golden.xlsx")
        >>> run = evaluate(agent, [case for case in cases if case.scenario == "payouts"])
    """
    golden = read_cases(Path(source) if isinstance(source, PathLike) else source)
    for warning in golden.warnings:
        warnings.warn(warning, stacklevel=2)
    return list(golden.cases)
