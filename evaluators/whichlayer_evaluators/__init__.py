"""Evaluate an agent, and load, compare and gate its runs: all that the commands do.

Example:
    >>> cases = load_cases("golden.xlsx")
    >>> run = evaluate(agent, cases)
    >>> base = load_run("nightly")
    >>> compare(base, run).to_pandas()
    >>> gate(run, rules=["recall >= 0.8"], baseline=base).exit_code
"""

from whichlayer_evaluators._cases.loading import load_cases
from whichlayer_evaluators._decisions import Comparison, Gate, compare, gate
from whichlayer_evaluators._evaluation import evaluate, evaluate_async, score
from whichlayer_evaluators._model import Bucket, Case, InputError, Layer, Result, Status, Trial
from whichlayer_evaluators._runs import Run, list_runs, load_run
from whichlayer_evaluators._runs.scores import save_report
from whichlayer_evaluators._runs.totals import Summary
from whichlayer_evaluators._scoring.judges import Judge, JudgeError

__all__ = [
    "Bucket",
    "Case",
    "Comparison",
    "Gate",
    "InputError",
    "Judge",
    "JudgeError",
    "Layer",
    "Result",
    "Run",
    "Status",
    "Summary",
    "Trial",
    "compare",
    "evaluate",
    "evaluate_async",
    "gate",
    "list_runs",
    "load_cases",
    "load_run",
    "save_report",
    "score",
]
