"""People's review of trials and traces: queues, blind labels, and grades that settle trials."""

from whichlayer_evaluators._curation.labelling.grading import Written, write_grades
from whichlayer_evaluators._curation.labelling.queues import (
    MOST_ITEMS,
    LabelTarget,
    Queue,
    RunQueue,
)
from whichlayer_evaluators._curation.labelling.regrading import total_again
from whichlayer_evaluators._curation.labelling.reviewer import Reviewer, reviewer_name
from whichlayer_evaluators._curation.labelling.sheet_grades import keep_sheet_grades
from whichlayer_evaluators._curation.labelling.trace_queue import (
    TRACE_CHECKS,
    TraceQueue,
    find_agent,
    pick,
)
from whichlayer_evaluators._curation.labelling.ungraded_queue import UngradedQueue

__all__ = [
    "MOST_ITEMS",
    "TRACE_CHECKS",
    "LabelTarget",
    "Queue",
    "Reviewer",
    "RunQueue",
    "TraceQueue",
    "UngradedQueue",
    "Written",
    "find_agent",
    "keep_sheet_grades",
    "pick",
    "reviewer_name",
    "total_again",
    "write_grades",
]
