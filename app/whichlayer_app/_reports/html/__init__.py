"""A run as HTML: the parts that the report file and the pages share."""

from whichlayer_app._reports.html.paging import page_of, paged
from whichlayer_app._reports.html.render import (
    moment,
    rendered,
    run_url,
    templates,
    trace_url,
    trial_url,
    url,
)
from whichlayer_app._reports.html.run_view import LONGEST_SEARCH, run_values
from whichlayer_app._reports.html.single_file import report_file
from whichlayer_app._reports.html.trial_view import STORY_VALUES, view_of

__all__ = [
    "LONGEST_SEARCH",
    "STORY_VALUES",
    "moment",
    "page_of",
    "paged",
    "rendered",
    "report_file",
    "run_url",
    "run_values",
    "templates",
    "trace_url",
    "trial_url",
    "url",
    "view_of",
]
