"""Making a run: one pipeline takes trials from a source, and scores, saves and totals them.

Start at `pipeline.py`. Each source of trials is a file in `sources/`.
"""

from whichlayer_evaluators._evaluation.agent import Agent, Target, load_agent
from whichlayer_evaluators._evaluation.estimate import ASSUMED_DOCUMENTS, ASSUMED_WORDS, Estimate
from whichlayer_evaluators._evaluation.finishing import as_last_totalled
from whichlayer_evaluators._evaluation.options import Progress, RunOptions
from whichlayer_evaluators._evaluation.overrides import overridden, with_corpus, with_judges
from whichlayer_evaluators._evaluation.pipeline import make_run
from whichlayer_evaluators._evaluation.python_api import evaluate, evaluate_async, score
from whichlayer_evaluators._evaluation.scenarios import in_scenarios
from whichlayer_evaluators._evaluation.starting import choose_name

__all__ = [
    "ASSUMED_DOCUMENTS",
    "ASSUMED_WORDS",
    "Agent",
    "Estimate",
    "Progress",
    "RunOptions",
    "Target",
    "as_last_totalled",
    "choose_name",
    "evaluate",
    "evaluate_async",
    "in_scenarios",
    "load_agent",
    "make_run",
    "overridden",
    "score",
    "with_corpus",
    "with_judges",
]
