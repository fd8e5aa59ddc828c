"""Making runs: from an agent, an answers file, collected traces or an earlier run."""

from whichlayer_evaluators._runs._making._again import estimate_again, score_again
from whichlayer_evaluators._runs._making._agent import (
    Agent,
    load_agent,
    resume,
    run_agent,
    unfinished_run,
)
from whichlayer_evaluators._runs._making._answers import score_answers
from whichlayer_evaluators._runs._making._collected import estimate_traces, score_traces
from whichlayer_evaluators._runs._making._errors_again import estimate_errors, score_errors
from whichlayer_evaluators._runs._making._estimate import (
    ASSUMED_DOCUMENTS,
    ASSUMED_WORDS,
    Estimate,
    estimate_answers,
    estimate_run,
)
from whichlayer_evaluators._runs._making._evaluate import evaluate, evaluate_async
from whichlayer_evaluators._runs._making._finishing import (
    as_last_totalled,
    finish_run,
    revise_totals,
)
from whichlayer_evaluators._runs._making._overrides import overridden, with_corpus, with_judges
from whichlayer_evaluators._runs._making._scenarios import in_scenarios
from whichlayer_evaluators._runs._making._starting import choose_name
from whichlayer_evaluators._runs._making._writer import replace_trial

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
    "finish_run",
    "in_scenarios",
    "load_agent",
    "overridden",
    "replace_trial",
    "resume",
    "revise_totals",
    "run_agent",
    "score_again",
    "score_answers",
    "score_errors",
    "score_traces",
    "unfinished_run",
    "with_corpus",
    "with_judges",
]
