"""JSON, for programs. The evaluators write a run's, since they read it back too."""

from collections.abc import Iterator
from dataclasses import asdict

import orjson

from whichlayer_evaluators._decisions.comparison import Comparison
from whichlayer_evaluators._runs.scores import json_report

__all__ = ["comparison_json", "json_report"]

_COMPARISON_FORMAT = 1


def comparison_json(comparison: Comparison) -> Iterator[str]:
    whole = {"format": _COMPARISON_FORMAT, **asdict(comparison)}
    yield orjson.dumps(whole, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
