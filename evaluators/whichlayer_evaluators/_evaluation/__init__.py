"""Making runs: from an agent, an answers file, collected traces or an earlier run."""

from whichlayer_evaluators._evaluation.again import estimate_again, score_again
from whichlayer_evaluators._evaluation.agent import (
    Agent,
    load_agent,
    resume,
    run_agent,
    unfinished_run,
)
from whichlayer_evaluators._evaluation.answers import score_answers
from whichlayer_evaluators._evaluation.collected import estimate_traces, score_traces
from whichlayer_evaluators._evaluation.errors_again import estimate_errors, score_errors
from whichlayer_evaluators._evaluation.estimate import (
    ASSUMED_DOCUMENTS,
    ASSUMED_WORDS,
    Estimate,
    estimate_answers,
    estimate_run,
)
from whichlayer_evaluators._evaluation.finishing import as_last_totalled
from whichlayer_evaluators._evaluation.from_python import evaluate, evaluate_async
from whichlayer_evaluators._evaluation.overrides import overridden, with_corpus, with_judges
from whichlayer_evaluators._evaluation.scenarios import in_scenarios
from whichlayer_evaluators._evaluation.starting import choose_name

__all__ = [
    "ASSUMED_DOCUMENTS",
    "ASSUMED_WORDS",
    "Agent",
    "Estimate",
    "as_last_totalled",
    "choose_name",
    "estimate_again",
    "estimate_answers",
    "estimate_errors",
    "estimate_run",
    "estimate_traces",
    "evaluate",
    "evaluate_async",
    "in_scenarios",
    "load_agent",
    "overridden",
    "resume",
    "run_agent",
    "score_again",
    "score_answers",
    "score_errors",
    "score_traces",
    "unfinished_run",
    "with_corpus",
    "with_judges",
]
