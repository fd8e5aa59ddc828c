"""Cases as a golden set's file holds them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from whichlayer_evaluators._cases import read_cases, write_cases
from whichlayer_evaluators._model import Case, InputError, listed, shortened

FORMATS = ("csv", "xlsx", "tsv", "json", "jsonl", "yaml")


def as_read_back(case: Case) -> Case:
    """As a golden set would give it back, with an id. One that it could not hold is refused."""
    return _written([case], "json")[1][0]


def cases_file(cases: Sequence[Case], format: str) -> bytes:
    """Refuses a format that would not read back as the same cases."""
    if format not in FORMATS:
        raise InputError(
            f"there is no format '{shortened(format)}'. Choose {listed(FORMATS, most=9)}."
        )
    if not cases:
        raise InputError("no golden case has been reviewed yet.")
    data, read = _written(cases, format)
    back = {case.id: case for case in read}
    if lost := [case.id for case in cases if back.get(case.id) != case]:
        raise InputError(f"{format} cannot hold all the text of case {listed(lost)}. Choose json.")
    return data


def _written(cases: Sequence[Case], format: str) -> tuple[bytes, tuple[Case, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"cases.{format}")
        try:
            write_cases(cases, path)
            return path.read_bytes(), read_cases(path).cases
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from None
