"""Making runs, keeping them, and totalling them."""

from whichlayer_evaluators._runs._agent import Agent, load_agent, resume, run_agent, unfinished_run
from whichlayer_evaluators._runs._browsing import (
    FILTERS,
    find_trials,
    marks_of,
    newest_runs,
    text_of,
)
from whichlayer_evaluators._runs._collected import estimate_traces, score_traces
from whichlayer_evaluators._runs._column import Column
from whichlayer_evaluators._runs._errors_again import estimate_errors, score_errors
from whichlayer_evaluators._runs._estimate import (
    ASSUMED_DOCUMENTS,
    ASSUMED_WORDS,
    Estimate,
    estimate_answers,
    estimate_run,
)
from whichlayer_evaluators._runs._evaluate import evaluate, evaluate_async
from whichlayer_evaluators._runs._finishing import as_last_totalled, finish_run, revise_totals
from whichlayer_evaluators._runs._git import current_commit
from whichlayer_evaluators._runs._overrides import overridden, with_corpus, with_judges
from whichlayer_evaluators._runs._recorded import estimate_again, score_again, score_answers
from whichlayer_evaluators._runs._reliability import Reliability
from whichlayer_evaluators._runs._remembered import Remembered
from whichlayer_evaluators._runs._run import (
    Run,
    all_runs,
    cases_of,
    documents_of,
    find_run,
    reference_of,
)
from whichlayer_evaluators._runs._saved_report import REPORT_FORMAT
from whichlayer_evaluators._runs._scenarios import in_scenarios
from whichlayer_evaluators._runs._scorecard import Scorecard
from whichlayer_evaluators._runs._scores import CAUSES, Scores, is_report, read_scores, scorecard_of
from whichlayer_evaluators._runs._stages import stages_of
from whichlayer_evaluators._runs._story import Story, story_of
from whichlayer_evaluators._runs._summary import (
    Amount,
    CheckTotal,
    Example,
    OutcomeCost,
    Rate,
    Summary,
)
from whichlayer_evaluators._runs._table import Cell, columns, row
from whichlayer_evaluators._runs._totals import summarize
from whichlayer_evaluators._runs._traces import stored_trace
from whichlayer_evaluators._runs._trial import Trial
from whichlayer_evaluators._runs._trial_scores import CheckScore, TrialScores, worst_novelty
from whichlayer_evaluators._runs._writer import choose_name, replace_trial

__all__ = [
    "ASSUMED_DOCUMENTS",
    "ASSUMED_WORDS",
    "CAUSES",
    "FILTERS",
    "REPORT_FORMAT",
    "Agent",
    "Amount",
    "Cell",
    "CheckScore",
    "CheckTotal",
    "Column",
    "Estimate",
    "Example",
    "OutcomeCost",
    "Rate",
    "Reliability",
    "Remembered",
    "Run",
    "Scorecard",
    "Scores",
    "Story",
    "Summary",
    "Trial",
    "TrialScores",
    "all_runs",
    "as_last_totalled",
    "cases_of",
    "choose_name",
    "columns",
    "current_commit",
    "documents_of",
    "estimate_again",
    "estimate_answers",
    "estimate_errors",
    "estimate_run",
    "estimate_traces",
    "evaluate",
    "evaluate_async",
    "find_run",
    "find_trials",
    "finish_run",
    "in_scenarios",
    "is_report",
    "load_agent",
    "marks_of",
    "newest_runs",
    "overridden",
    "read_scores",
    "reference_of",
    "replace_trial",
    "resume",
    "revise_totals",
    "row",
    "run_agent",
    "score_again",
    "score_answers",
    "score_errors",
    "score_traces",
    "scorecard_of",
    "stages_of",
    "stored_trace",
    "story_of",
    "summarize",
    "text_of",
    "unfinished_run",
    "with_corpus",
    "with_judges",
    "worst_novelty",
]
