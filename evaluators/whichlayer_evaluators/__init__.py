"""Golden sets, checks, diagnosis and runs."""

from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._outcome import Bucket
from whichlayer_evaluators._result import Layer, Result, Status
from whichlayer_evaluators._runs import Run, evaluate, evaluate_async

__all__ = [
    "Bucket",
    "Case",
    "InputError",
    "Layer",
    "Result",
    "Run",
    "Status",
    "evaluate",
    "evaluate_async",
]
