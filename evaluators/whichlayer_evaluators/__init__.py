"""Golden sets, checks, diagnosis and runs."""

from whichlayer_evaluators._evaluation import evaluate, evaluate_async
from whichlayer_evaluators._model import Bucket, Case, InputError, Layer, Result, Status
from whichlayer_evaluators._runs import Run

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
