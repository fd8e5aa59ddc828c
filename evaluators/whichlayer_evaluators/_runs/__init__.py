"""A stored run and its totals. Runs are made in `_evaluation`."""

from whichlayer_evaluators._runs.actions import ComparedAction, compared_actions
from whichlayer_evaluators._runs.baselines import (
    clear_baseline,
    find_baseline,
    held_by_its_gate,
    is_usable_mark,
    mark_baseline,
    require_usable_mark,
)
from whichlayer_evaluators._runs.browsing import (
    FILTERS,
    find_trials,
    marks_of,
    newest_runs,
    text_of,
)
from whichlayer_evaluators._runs.calibrations import (
    KeptCalibration,
    calibrations_of,
)
from whichlayer_evaluators._runs.commands import judge_options, score_again_command
from whichlayer_evaluators._runs.details import Details
from whichlayer_evaluators._runs.endpoint_traces import joined, wait_for_spans
from whichlayer_evaluators._runs.flat_rows import Cell, columns, row
from whichlayer_evaluators._runs.git import current_commit
from whichlayer_evaluators._runs.graders import Graded, Grader, Item, grade_of, graded, result_names
from whichlayer_evaluators._runs.judge_warnings import judge_warnings
from whichlayer_evaluators._runs.loading import (
    RunOrName,
    list_runs,
    load_run,
    resolve_run,
    scores_of_run,
    store_for,
)
from whichlayer_evaluators._runs.peoples_grades import FROM_A_SHEET, given_grades, grades_in_store
from whichlayer_evaluators._runs.process import RunProcess, live_process
from whichlayer_evaluators._runs.remembered import Remembered
from whichlayer_evaluators._runs.run import (
    SUMMARY,
    TRIAL,
    Run,
    all_runs,
    ask_to_stop,
    cases_asked,
    cases_of,
    documents_of,
    find_run,
    is_marked,
    marked_baseline,
    reference_of,
    saved_trials,
)
from whichlayer_evaluators._runs.secrets import (
    give_again,
    masked_case,
    masked_trial,
    masked_values,
    remember,
    true_case,
    true_cases,
    true_values,
)
from whichlayer_evaluators._runs.story import Story, story_of
from whichlayer_evaluators._runs.traces import doubted, reported_trace, stored_trace, trace_of_turns
from whichlayer_evaluators._runs.trial_sets import (
    SCORECARD_FILTERS,
    TrialSet,
    find_among,
    places_of,
    rows_matching,
    trial_set,
)
from whichlayer_evaluators._runs.verdicts import (
    KeptFinding,
    KeptVerdict,
    places_behind,
    put_verdict,
    verdict_of,
    verdicts_of,
    why_outdated,
)

__all__ = [
    "FILTERS",
    "FROM_A_SHEET",
    "SCORECARD_FILTERS",
    "SUMMARY",
    "TRIAL",
    "Cell",
    "ComparedAction",
    "Details",
    "Graded",
    "Grader",
    "Item",
    "KeptCalibration",
    "KeptFinding",
    "KeptVerdict",
    "Remembered",
    "Run",
    "RunOrName",
    "RunProcess",
    "Story",
    "TrialSet",
    "all_runs",
    "ask_to_stop",
    "calibrations_of",
    "cases_asked",
    "cases_of",
    "clear_baseline",
    "columns",
    "compared_actions",
    "current_commit",
    "documents_of",
    "doubted",
    "find_among",
    "find_baseline",
    "find_run",
    "find_trials",
    "give_again",
    "given_grades",
    "grade_of",
    "graded",
    "grades_in_store",
    "held_by_its_gate",
    "is_marked",
    "is_usable_mark",
    "joined",
    "judge_options",
    "judge_warnings",
    "list_runs",
    "live_process",
    "load_run",
    "mark_baseline",
    "marked_baseline",
    "marks_of",
    "masked_case",
    "masked_trial",
    "masked_values",
    "newest_runs",
    "places_behind",
    "places_of",
    "put_verdict",
    "reference_of",
    "remember",
    "reported_trace",
    "require_usable_mark",
    "resolve_run",
    "result_names",
    "row",
    "rows_matching",
    "saved_trials",
    "score_again_command",
    "scores_of_run",
    "store_for",
    "stored_trace",
    "story_of",
    "text_of",
    "trace_of_turns",
    "trial_set",
    "true_case",
    "true_cases",
    "true_values",
    "verdict_of",
    "verdicts_of",
    "wait_for_spans",
    "why_outdated",
]
