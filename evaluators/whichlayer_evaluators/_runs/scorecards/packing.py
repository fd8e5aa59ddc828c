"""A scorecard as the store keeps it. It is a copy, which the trials can always give again."""

from functools import cache
from typing import Any, get_type_hints

import orjson
from pydantic import TypeAdapter

from whichlayer_evaluators._runs.scorecards.column import CodedColumn
from whichlayer_evaluators._runs.scorecards.scorecard import COLUMNS, Scorecard
from whichlayer_evaluators._runs.scorecards.trial_scores import CheckScore, TrialScores

_FORMAT = 3
"""Raise it when the columns change. A card of another format is built again from the trials."""
_CODE = "<i4"


def packed(card: Scorecard) -> bytes:
    """A line of JSON with each column's values, and then each column's codes."""
    columns = {name: getattr(card, name) for name in COLUMNS}
    head = {
        "format": _FORMAT,
        "columns": {name: column.values for name, column in columns.items()},
        "checks": {name: column.values for name, column in card.checks.items()},
    }
    codes = (c.codes.astype(_CODE).tobytes() for c in (*columns.values(), *card.checks.values()))
    return b"".join([orjson.dumps(head), b"\n", *codes])


def unpacked(data: bytes) -> Scorecard | None:
    import numpy as np

    line = data[: data.index(b"\n") + 1] if b"\n" in data else data
    if (head := orjson.loads(line))["format"] != _FORMAT:
        return None
    count = len(head["columns"]) + len(head["checks"])
    codes = iter(np.split(np.frombuffer(data, _CODE, offset=len(line)), count))

    def column(field: str, values: object) -> CodedColumn[Any]:
        return CodedColumn(_list_of(field).validate_python(values), next(codes))

    return Scorecard(
        **{name: column(name, values) for name, values in head["columns"].items()},
        checks={name: column("checks", values) for name, values in head["checks"].items()},
    )


@cache
def _list_of(field: str) -> TypeAdapter[list[Any]]:
    kinds = {"checks": CheckScore | None, "errored": tuple[str, ...]}
    kind: Any = kinds.get(field) or get_type_hints(TrialScores)[field]
    return TypeAdapter(list[kind])
