"""People's review of trials and traces: queues, blind labels, and the cases made from them."""

from whichlayer_evaluators._curation.labelling.blind import Reviewer, reviewer_name
from whichlayer_evaluators._curation.labelling.grading import Written, write_grades
from whichlayer_evaluators._curation.labelling.new_case import Edits, edited, hits_of, starting_case
from whichlayer_evaluators._curation.labelling.queues import (
    MOST_ITEMS,
    TRACE_CHECKS,
    Queue,
    RunQueue,
    Subject,
    TraceQueue,
    pick,
)
from whichlayer_evaluators._curation.labelling.review_cases import (
    FORMATS,
    cases_file,
    drop_case,
    keep_case,
    kept_case,
    kept_cases,
)
from whichlayer_evaluators._curation.labelling.sheet_grades import keep_sheet_grades

__all__ = [
    "FORMATS",
    "MOST_ITEMS",
    "TRACE_CHECKS",
    "Edits",
    "Queue",
    "Reviewer",
    "RunQueue",
    "Subject",
    "TraceQueue",
    "Written",
    "cases_file",
    "drop_case",
    "edited",
    "hits_of",
    "keep_case",
    "keep_sheet_grades",
    "kept_case",
    "kept_cases",
    "pick",
    "reviewer_name",
    "starting_case",
    "write_grades",
]
